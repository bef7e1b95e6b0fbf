package starter

import (
	"sigs.k8s.io/controller-runtime/pkg/event"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/record"
)

var triggers = map[record.Due]string{
	record.DueLost:       "the last run was lost",
	record.DueSuperseded: "the last run was superseded",
	record.DueStatusLost: "the status was lost",
	record.DueWindow:     "the maintenance window opened",
	record.DueBackOff:    "another try after a failure",
	record.DuePower:      "the power schedule",
	record.DueCredential: "the credential changed",
}

// trigger says for people why a run is due.
func trigger(c *configs.Config, due record.Due) string {
	if due == record.DueChanged {
		return whatChanged(c)
	}
	return triggers[due]
}

// isNews filters out a run's own progress, which would cost a call to Temporal for each step.
func isNews(e event.UpdateEvent) bool {
	open := func(object any) *configs.Config {
		if config, ok := object.(*api.AKSClusterConfig); ok {
			if c, err := configs.Open(config); err == nil && c.Record.Attempt.Outcome == api.OutcomeRunning {
				return c
			}
		}
		return nil
	}
	before, after := open(e.ObjectOld), open(e.ObjectNew)
	return before == nil || after == nil || before.Fingerprint != after.Fingerprint || before.Record.Attempt.RunID != after.Record.Attempt.RunID
}

package starter

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/event"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
)

// trigger returns why a run is due, given that none is open, or "" if none is.
func (w watcher) trigger(ctx context.Context, c *configs.Config) (string, error) {
	attempt := &c.Record.Attempt
	switch {
	case !c.Current():
		return whatChanged(c), nil
	case attempt.Outcome == api.OutcomeRunning:
		return "the last run was lost", nil
	case attempt.Outcome == api.OutcomeSuperseded:
		return "the last run was superseded", nil
	case attempt.Outcome == api.OutcomeSettled && (c.Status.Phase != api.PhaseActive || c.Deleting()):
		return "the status was lost", nil
	case attempt.Outcome != api.OutcomeBlocked && attempt.Outcome != api.OutcomeWaiting:
		return "", nil
	case attempt.NotBefore.IsZero() || time.Now().Before(attempt.NotBefore):
	case attempt.Outcome == api.OutcomeWaiting:
		return "the maintenance window opened", nil
	default:
		return "another try after a failure", nil
	}
	version, err := w.store.CredentialVersion(ctx, c.Spec.AzureCredentialSecret)
	// If only one of starter and worker may read it, their versions would differ for ever.
	if err != nil || version == attempt.SecretVersion || version == "" || attempt.SecretVersion == "" {
		return "", err
	}
	return "the credential changed", nil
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

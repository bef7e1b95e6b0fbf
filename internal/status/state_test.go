package status_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/status"
)

func TestTheStateOfAClusterFollowsFromItsConfig(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		phase  api.Phase
		last   api.Attempt
		edited bool
		want   api.Outcome
		says   string
	}{
		"settled": {
			phase: api.PhaseActive, last: api.Attempt{Outcome: api.OutcomeSettled}, want: api.OutcomeSettled,
		},
		"settled, but not yet active": {
			phase: api.PhaseUpdating, last: api.Attempt{Outcome: api.OutcomeSettled}, want: api.OutcomeRunning,
		},
		"refused": {
			last: api.Attempt{Outcome: api.OutcomeRefused, Failure: "no"}, want: api.OutcomeRefused, says: "no",
		},
		"edited after a refusal": {
			last:   api.Attempt{Outcome: api.OutcomeRefused, Failure: "no"},
			edited: true, want: status.Queued, says: "plan its update",
		},
		"edited while a step is running": {
			last:   api.Attempt{Outcome: api.OutcomeRunning, Message: "scaling"},
			edited: true, want: api.OutcomeRunning, says: "scaling",
		},
		"ended by a newer release": {
			last: api.Attempt{Outcome: "aborted"}, want: api.OutcomeRefused, says: "a newer aksflow",
		},
	} {
		config := &api.AKSClusterConfig{Spec: api.Spec{ClusterName: "shop"}, Status: api.Status{Phase: c.phase}}
		config.Namespace, config.Name = "ns", "c-1"
		c.last.Fingerprint = plan.Fingerprint(config, nil)
		stored, err := json.Marshal(api.Record{
			Version: api.RecordVersion, Config: "ns/c-1",
			RunRecord: api.RunRecord{Attempt: c.last},
		})
		if err != nil {
			t.Fatal(err)
		}
		if config.Annotations = map[string]string{api.AnnotationRecord: string(stored)}; c.edited {
			config.Spec.KubernetesVersion = "1.34"
		}
		if got := configs.StatusOf(config); got.State != c.want ||
			!strings.HasSuffix(got.Message, c.says) && !strings.HasPrefix(got.Failure, c.says) {
			t.Errorf("%s: got %+v, want %s with %q", name, got, c.want, c.says)
		}
	}
}

package starter

import (
	"encoding/json"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/plan"
)

func TestOnlyWhatMayNeedARunIsLookedAtAtOnce(t *testing.T) {
	t.Parallel()
	const recheck = time.Minute
	for name, test := range map[string]struct {
		outcome api.Outcome
		change  func(*api.AKSClusterConfig)
		want    time.Duration
	}{
		"a run's own progress":  {outcome: api.OutcomeRunning, want: recheck},
		"a run that settles":    {outcome: api.OutcomeSettled, want: workerFirst},
		"a run that makes way":  {outcome: api.OutcomeSuperseded},
		"a run that is blocked": {outcome: api.OutcomeBlocked},
		"an edit": {outcome: api.OutcomeSettled, change: func(c *api.AKSClusterConfig) {
			c.Spec.KubernetesVersion = "1.33"
		}},
		"an abort during a run": {outcome: api.OutcomeRunning, change: func(c *api.AKSClusterConfig) {
			c.Annotations[api.AnnotationAbort] = "1"
		}},
		"a deletion during one": {outcome: api.OutcomeRunning, change: func(c *api.AKSClusterConfig) {
			c.DeletionTimestamp = new(metav1.Now())
		}},
		"a damaged record": {outcome: api.OutcomeSettled, change: func(c *api.AKSClusterConfig) {
			c.Annotations[api.AnnotationRecord] = "{"
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := &api.AKSClusterConfig{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "c-1"}}
			record, err := json.Marshal(api.Record{
				Version: api.RecordVersion, Config: "ns/c-1",
				RunRecord: api.RunRecord{
					Attempt: api.Attempt{Fingerprint: plan.Fingerprint(config, nil), Outcome: test.outcome},
				},
			})
			if err != nil {
				t.Fatal(err)
			}
			if config.Annotations = map[string]string{api.AnnotationRecord: string(record)}; test.change != nil {
				test.change(config)
			}
			if got := patience(config, recheck); got != test.want {
				t.Errorf("the look comes after %s, want %s", got, test.want)
			}
		})
	}
}

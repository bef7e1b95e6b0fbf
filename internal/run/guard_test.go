package run

import (
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/plan"
)

func TestAStepMayWriteOnlyWhileItsPlanHolds(t *testing.T) {
	t.Parallel()
	closes := time.Date(2030, 1, 6, 4, 0, 0, 0, time.UTC)
	harmless, deletion := scaling, plan.Step{
		Kind: plan.DeletePool, Action: "delete node pool [old]", Risk: api.RiskDeletes,
	}
	harmless.Risk = api.RiskHarmless
	altered := harmless
	altered.Pool.Name = "other"
	for name, test := range map[string]struct {
		step   plan.Step
		late   time.Duration
		edited bool
		want   string
	}{
		"a planned step":                   {step: deletion},
		"a harmless step after the window": {step: harmless, late: time.Second},
		"a deletion after the window": {
			step: deletion, late: time.Second, want: "the maintenance window has closed",
		},
		"a step that differs from what is planned": {step: altered, want: "the step is not in the config's current plan"},
		"a planned step after a newer edit":        {step: harmless, edited: true, want: "the config has changed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := running(t)
			planned := &plan.Plan{Stages: [][]plan.Step{{harmless}, {deletion}}, WindowEnd: closes}
			if err := permit(c, planned); err != nil {
				t.Fatal(err)
			}
			if test.edited {
				c.Fingerprint = "newer"
			}
			if got := supersededBecause(t, checkStep(c, &test.step, closes.Add(test.late))); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

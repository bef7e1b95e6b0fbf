package workflows

import (
	"fmt"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/status"
)

func TestTheMessageNamesTheRunningStepsUpToASaneLength(t *testing.T) {
	t.Parallel()
	var p Progress
	for i := range 8 {
		p.Steps = append(p.Steps, StepProgress{Action: fmt.Sprintf("add %d", i+1), State: status.StepRunning})
	}
	p.Steps[0].State, p.Steps[3].Cause = status.StepDone, "Azure is busy\x1b[2J"
	want := `Waiting for cluster [c] to add 2, add 3, add 4, add 5, add 6 and 2 more (steps 2-8 of 8): Azure is busy\x1b[2J`
	if got := p.running("c"); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestTheChecklistKeepsForeignTextInCodeSpans(t *testing.T) {
	t.Parallel()
	p := Progress{
		Outcome: api.OutcomeRefused, Message: "<b>no</b>\n# never",
		Steps: []StepProgress{
			{
				Action: "update tags", State: status.StepFailed, Risk: api.RiskHarmless,
				Changes: []plan.Change{{Field: "tags[a]", To: "`[x](y)`"}},
			},
		},
		Hold: &plan.Hold{Steps: []plan.Step{{Action: "delete node pool [np2]", Risk: api.RiskDeletes}}},
	}
	want := "**Refused**\n\n` <b>no</b> # never `\n\n" +
		"1. ✗ **Update tags** (failed, harmless)\n     - `` tags[a]: `[x](y)` ``\n" +
		"2. ○ **Delete node pool [np2]** (held, deletes)\n" +
		"\nTo try again, run ` aksflow retry c-1 `. Resetting this run does the same, but it ends any newer run of " +
		"the cluster.\n"
	if got := p.checklist("c-1"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

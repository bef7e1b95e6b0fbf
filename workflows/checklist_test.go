package workflows

import (
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/text"
)

func TestTheChecklistKeepsForeignTextInCodeSpans(t *testing.T) {
	t.Parallel()
	p := run.Progress{
		Outcome: api.OutcomeRefused, Message: "<b>no</b>\n# never",
		Steps: []status.Step{
			{
				Action: "update tags", State: status.StepFailed, Risk: api.RiskHarmless,
				Changes: []api.Change{{Field: "tags[a]", To: "`[x](y)`"}},
			},
		},
		Hold: &plan.Hold{Steps: []plan.Step{{Action: "delete node pool [np2]", Risk: api.RiskDeletes}}},
	}
	want := "**Refused**\n\n` <b>no</b> # never `\n\n" +
		"1. ✗ **Update tags** (failed, harmless)\n     - `` tags[a]: `[x](y)` ``\n" +
		"2. ○ **Delete node pool [np2]** (held, deletes)\n" +
		"\nTo try again, run ` aksflow retry c-1 `. Resetting this run does the same, but it ends any newer run of " +
		"the cluster.\n"
	if got := checklist(&p, "c-1"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestOnlyARealUndoIsShownAsACommand(t *testing.T) {
	t.Parallel()
	const forged = "the taint x" + api.UndoLead + "echo hi # is not valid."
	var p run.Progress
	p.ShowEnd(run.FinishOutput{Outcome: api.OutcomeRefused, Message: forged, Undo: "kubectl patch"})
	want := text.Markdown(forged) + "\n\n\nTo undo the edit:\n\n" + text.MarkdownCommand("kubectl patch") + "\n"
	if got := checklist(&p, "c-1"); !strings.Contains(got, want) {
		t.Errorf("got\n%s\nwant in it\n%s", got, want)
	}
}

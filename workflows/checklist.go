package workflows

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/aksflow/aksflow/internal/plan"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/text"
)

// checklist renders the run as Markdown for the web UI. All that a user or Azure
// wrote goes in code spans.
func checklist(p *run.Progress, name string) string {
	var parts []string
	if p.Outcome != "" {
		parts = append(parts, fmt.Sprintf("**%s**\n\n", capitalize(outcomeOf(p.Outcome, p.Hold))))
	}
	if message := cmp.Or(p.Failure, p.Message); message != "" {
		parts = append(parts, fmt.Sprintf("%s\n\n", text.Markdown(message)))
	}
	item := func(number int, mark, action, note string, changes []api.Change) {
		parts = append(parts, fmt.Sprintf("%d. %s **%s** (%s)\n", number, mark, capitalize(action), note))
		for _, change := range changes {
			parts = append(parts, fmt.Sprintf("     - %s\n", text.Markdown(change.String())))
		}
	}
	for i, step := range p.Steps {
		item(i+1, step.State.Mark(), step.Action, fmt.Sprintf("%s, %s", step.State, step.Risk), step.Changes)
	}
	if p.Hold != nil {
		for i, step := range p.Hold.Steps {
			item(len(p.Steps)+i+1, status.StepPending.Mark(), step.Action, fmt.Sprintf("held, %s", step.Risk), step.Changes)
		}
	}
	for _, pool := range p.Report.ForeignPools {
		parts = append(parts, fmt.Sprintf("\nForeign pool, left alone: %s\n", text.Markdown(pool)))
	}
	for _, drift := range p.Report.Drift {
		parts = append(parts, fmt.Sprintf("\nDrift: %s\n", text.Markdown(drift)))
	}
	if p.Undo != "" {
		parts = append(parts, fmt.Sprintf("\nTo undo the edit:\n\n%s\n", text.MarkdownCommand(p.Undo)))
	}
	if p.Outcome.Failed() {
		parts = append(parts,
			fmt.Sprintf(
				"\nTo try again, run %s. Resetting this run does the same, but it ends any newer run of the cluster.\n",
				text.Markdown("aksflow retry "+name)))
	}
	if p.Note != "" {
		parts = append(parts, fmt.Sprintf("\n%s.\n", p.Note))
	}
	return strings.Join(parts, "")
}

// outcomeOf says what a waiting run waits for, since Temporal shows all of those as Completed.
func outcomeOf(outcome api.Outcome, hold *plan.Hold) string {
	switch {
	case outcome != api.OutcomeWaiting || hold == nil:
		return string(outcome)
	case hold.Paused:
		return "waiting for the end of a pause"
	case hold.Unapproved:
		return "waiting for an approval"
	case hold.Stopped != "":
		return "waiting for a start"
	case hold.Frozen:
		return "waiting for the end of a freeze"
	}
	return "waiting for the maintenance window"
}

// capitalize is for our own phrases, which begin with an ASCII letter.
func capitalize(s string) string { return strings.ToUpper(s[:min(len(s), 1)]) + s[min(len(s), 1):] }

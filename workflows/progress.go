package workflows

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/course"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/text"
)

// Progress is the answer to the progress query, and a run's result.
type Progress struct {
	// Message is the current step or, at the end, the failure or the wait.
	Message string `json:"message"`
	// Outcome is empty while the run is open.
	Outcome api.Outcome    `json:"outcome,omitempty"`
	Steps   []StepProgress `json:"steps"`
	// Hold is the steps that may not start yet, or nil.
	Hold    *plan.Hold  `json:"hold,omitempty"`
	Report  api.Report  `json:"report,omitzero"`
	Authors api.Authors `json:"authors,omitzero"`
	// Note says how old the answer of an open or a terminated run is.
	Note string `json:"note,omitempty"`
}

// StepProgress is one step of a run.
type StepProgress struct {
	Kind    plan.Kind     `json:"kind"`
	Action  string        `json:"action"`
	Risk    api.Risk      `json:"risk"`
	Changes []plan.Change `json:"changes,omitempty"`

	State status.StepState `json:"state"`
	// Cause is why the step is held up, failed or was abandoned.
	Cause   string    `json:"cause,omitempty"`
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
	// RequestIDs are Azure's, for the step's writes.
	RequestIDs []string `json:"requestIds,omitempty"`
}

func (s *StepProgress) fail(ending course.Ending) {
	s.State, s.Cause = status.StepAbandoned, ending.Message
	if ending.Outcome == api.OutcomeBlocked || ending.Outcome == api.OutcomeRefused {
		s.State = status.StepFailed
	}
}

// add appends pending steps, and returns the index of the first.
func (p *Progress) add(steps []plan.Step) int {
	first := len(p.Steps)
	for _, step := range steps {
		p.Steps = append(p.Steps, StepProgress{
			Kind: step.Kind, Action: step.Action, Risk: step.Risk, Changes: step.Changes, State: status.StepPending,
		})
	}
	return first
}

// running returns the message for the steps that are running, or "".
func (p *Progress) running(name string) string {
	var actions []string
	var first, last int
	var cause string
	for i, step := range p.Steps {
		if step.State == status.StepRunning {
			actions, first, last, cause = append(actions, step.Action), cmp.Or(first, i+1), i+1, cmp.Or(cause, step.Cause)
		}
	}
	if actions == nil {
		return ""
	}
	message := plan.AtSteps(actions, first, last, len(p.Steps)).Message(name)
	if cause != "" {
		message += ": " + text.Plain(cause)
	}
	return message
}

// checklist renders the run as Markdown for the web UI. All that a user or Azure
// wrote goes in code spans.
func (p *Progress) checklist(name string) string {
	var parts []string
	if p.Outcome != "" {
		parts = append(parts, fmt.Sprintf("**%s**\n\n", capitalize(string(p.Outcome))))
	}
	message, undo, undoable := strings.Cut(p.Message, api.UndoLead)
	if message != "" {
		parts = append(parts, fmt.Sprintf("%s\n\n", text.Markdown(message)))
	}
	item := func(number int, mark, action, note string, changes []plan.Change) {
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
	if undoable {
		parts = append(parts, fmt.Sprintf("\nTo undo the edit:\n\n%s\n", text.MarkdownCommand(undo)))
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

// capitalize is for our own phrases, which begin with an ASCII letter.
func capitalize(s string) string { return strings.ToUpper(s[:min(len(s), 1)]) + s[min(len(s), 1):] }

package run

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/text"
)

// Progress is the answer to the progress query, and a run's result.
type Progress struct {
	// Message is the current step or, at the end, the wait or the failure with its undo.
	Message string `json:"message"`
	// Failure and Undo are the two parts of a failed run's message. A run of an earlier release has neither.
	Failure string `json:"failure,omitempty"`
	Undo    string `json:"undo,omitempty"`
	// Outcome is empty while the run is open.
	Outcome api.Outcome   `json:"outcome,omitempty"`
	Steps   []status.Step `json:"steps"`
	// Hold is the steps that may not start yet, or nil.
	Hold    *plan.Hold  `json:"hold,omitempty"`
	Report  api.Report  `json:"report,omitzero"`
	Authors api.Authors `json:"authors,omitzero"`
	// NewerEdit says what of a newer edit waits for the running steps, or why it cannot be made.
	NewerEdit string `json:"newerEdit,omitempty"`
	// Note says how old the answer of an open or a terminated run is.
	Note string `json:"note,omitempty"`
}

func endStep(s *status.Step, out StepOutput, now time.Time) {
	s.Ended, s.RequestIDs = now, out.RequestIDs
	switch {
	case out.Failure == nil:
		s.State, s.Cause = status.StepDone, ""
	case out.Failure.Outcome == api.OutcomeBlocked || out.Failure.Outcome == api.OutcomeRefused:
		s.State, s.Cause = status.StepFailed, Sentence(out.Failure)
	default:
		s.State, s.Cause = status.StepAbandoned, Sentence(out.Failure)
	}
}

// ShowEnd takes over the ending that the config has recorded.
func (p *Progress) ShowEnd(ended FinishOutput) {
	p.Outcome, p.Message, p.Undo = ended.Outcome, api.WithUndo(ended.Message, ended.Undo), ended.Undo
	if ended.Outcome.Failed() {
		p.Failure = ended.Message
	}
	if ended.Outcome == api.OutcomeSettled {
		p.Hold = nil // The answer of the plan that found so may have been lost.
	}
}

// Running returns what the running steps do, or nothing if none runs.
func (p *Progress) Running() api.Progress {
	var actions []string
	var first, last int
	var cause string
	for i, step := range p.Steps {
		if step.State == status.StepRunning {
			actions = append(actions, step.Action)
			first, last = cmp.Or(first, i+1), i+1
			cause = cmp.Or(cause, step.Cause)
		}
	}
	if actions == nil {
		return api.Progress{}
	}
	running := plan.AtSteps(actions, first, last, len(p.Steps))
	running.Cause = text.Plain(strings.Trim(cause+"; "+p.NewerEdit, "; "))
	return running
}

// noteNewerEdit is given the actions that wait, or the failure of their plan. It leaves out those that the run lists.
func (p *Progress) noteNewerEdit(later []string, failed *failure.Failure) {
	later = collect.Filter(later, func(action string) bool {
		return !slices.ContainsFunc(p.Steps,
			func(s status.Step) bool { return s.Action == action && s.State != status.StepDone })
	})
	switch {
	case failed != nil && (failed.Outcome == api.OutcomeRefused || failed.Outcome == api.OutcomeBlocked):
		p.NewerEdit = "a newer edit cannot be made: " + text.Clip(Sentence(failed), 300)
	case len(later) > 0:
		p.NewerEdit = "a newer edit waits for that, and will then " + text.List(later, 5)
	default:
		p.NewerEdit = ""
	}
}

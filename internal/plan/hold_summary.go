package plan

import (
	"fmt"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/text"
)

// Progress says what the named config waits for, and how to end the wait.
func (h *Hold) Progress(name string) api.Progress {
	var why string
	switch {
	case h.Paused && h.PauseReason != "":
		why = fmt.Sprintf("it is paused (%s); run aksflow resume %s", text.Clip(text.Plain(h.PauseReason), 200), name)
	case h.Paused:
		why = "it is paused; run aksflow resume " + name
	case h.OnlySoaks:
		why = fmt.Sprintf("its soak ends %s; to end that now, run aksflow approve %s", policy.When(h.SoakEnds), name)
	case h.Unapproved && h.Unapprovable != "":
		why = h.Unapprovable
	case h.Unapproved && len(h.NotBy) > 0:
		why = fmt.Sprintf("this needs approval by somebody other than %s; run aksflow approve %s",
			text.Plain(text.List(h.NotBy, 3)), name)
	case h.Unapproved:
		why = "this needs approval; run aksflow approve " + name
	case h.Stopped != "":
		why = h.Stopped
	case h.Frozen:
		why = "there is a freeze, so it starts " + h.OpensText
	default:
		why = "the maintenance window opens " + h.OpensText
	}
	if h.Unapproved && !h.Paused && !h.OnlySoaks && len(h.Why) > 0 {
		why += ". It waits because " + text.Plain(text.List(h.Why, 3))
		if h.HowInRancher != "" {
			why += ". To approve without the command, " + h.HowInRancher
		}
	}
	return api.Progress{Action: text.List(Actions(h.Steps), maxActions), Cause: why}
}

// maxActions is how many steps a message names.
const maxActions = 5

// AtSteps is the progress while steps run. First and last count from one.
func AtSteps(actions []string, first, last, total int) api.Progress {
	position := fmt.Sprintf("step %d", first)
	if last > first {
		position = fmt.Sprintf("steps %d-%d", first, last)
	}
	return api.Progress{Action: fmt.Sprintf("%s (%s of %d)", text.List(actions, maxActions), position, total)}
}

// FirstProgress is that of a run which begins with this plan. The plan must have a stage.
func (p *Plan) FirstProgress() api.Progress {
	return AtSteps(Actions(p.Stages[0]), 1, len(p.Stages[0]), len(p.Steps()))
}

// The record keeps this much of each held step, since it shares 256 KiB with all other annotations.
const maxHeldChanges, maxHeldValue = 30, 200

// Summary returns the plan's hold as the record keeps it.
func (p *Plan) Summary() *api.Hold {
	h := p.Hold
	summary := &api.Hold{
		Size: p.Size, Checks: p.Checks,
		Held:          api.Held{Hash: h.Hash},
		NeedsApproval: h.Unapproved, NeedsRetry: h.Halted, Approved: h.Approved,
		Why: h.Why, NotBy: h.NotBy, Unapprovable: h.Unapprovable,
		Opens: h.OpensText, Frozen: h.Frozen,
	}
	for _, s := range h.Steps {
		step := api.HeldStep{ID: s.ID, Needs: s.Needs, Kind: string(s.Kind), Action: s.Action, Risk: s.ShownRisk()}
		for _, c := range s.Changes[:min(len(s.Changes), maxHeldChanges)] {
			step.Changes = append(step.Changes,
				changed(c.Field, text.Clip(c.From, maxHeldValue), text.Clip(c.To, maxHeldValue)))
		}
		if more := len(s.Changes) - maxHeldChanges; more > 0 {
			step.Changes = append(step.Changes, added("not shown", text.Count(more, "more change")))
		}
		summary.Steps = append(summary.Steps, step)
	}
	return summary
}

// ForApprover returns the summary if an approval could free the steps, and otherwise nil.
func (p *Plan) ForApprover() *api.Hold {
	if h := p.Hold; h == nil || !h.Unapproved && h.Opens.IsZero() {
		return nil
	}
	return p.Summary()
}

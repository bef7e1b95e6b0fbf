package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/text"
)

// Hold is the steps that may not start yet, and why.
type Hold struct {
	Steps []Step `json:"steps"`
	// Hash names the steps in an approval.
	Hash   string `json:"hash,omitempty"`
	Paused bool   `json:"paused,omitempty"`
	// Unapproved says that the steps wait for a person.
	Unapproved bool `json:"unapproved,omitempty"`
	// Why has each reason for that other than the policy.
	// HowInRancher says how to approve without a command, where that counts.
	Why          []string `json:"why,omitempty"`
	HowInRancher string   `json:"howInRancher,omitempty"`
	// OthersWait says that some of the steps need no approval, and start when the window opens.
	OthersWait bool `json:"othersWait,omitempty"`
	// NotBy names the editors, if that must be another person. Unapprovable says why nobody can be that.
	NotBy        []string `json:"notBy,omitempty"`
	Unapprovable string   `json:"unapprovable,omitempty"`
	// Opens is the start of the next maintenance window or the end of a freeze, if they wait for it.
	Opens time.Time `json:"opens,omitzero"`
	// OpensText is Opens in the window's own zone.
	OpensText string `json:"opensText,omitempty"`
	// Frozen says that a freeze is in force.
	Frozen bool `json:"frozen,omitempty"`
	// Stopped says what must run again before the steps can start, or is empty.
	Stopped string `json:"stopped,omitempty"`
	// PauseReason is what the person who paused gave.
	PauseReason string `json:"pauseReason,omitempty"`

	// Halted says that some of the steps wait for a retry.
	Halted bool `json:"halted,omitempty"`
	// Failure is an earlier failure or an abort that is still in the way.
	// The run then ends with Outcome, and does not wait.
	Failure string      `json:"failure,omitempty"`
	Outcome api.Outcome `json:"outcome,omitempty"`
}

// Progress says what the named config waits for, and how to end the wait.
func (h *Hold) Progress(name string) api.Progress {
	var why string
	switch {
	case h.Paused && h.PauseReason != "":
		why = fmt.Sprintf("it is paused (%s); run aksflow resume %s", text.Clip(text.Plain(h.PauseReason), 200), name)
	case h.Paused:
		why = "it is paused; run aksflow resume " + name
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
	if h.Unapproved && !h.Paused && len(h.Why) > 0 {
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

// hold is the one filter between the finished plan and Azure: it takes out what an earlier failure,
// a pause, an approval, a window or a stop does not allow yet. Stops and starts come first, and alone.
func (p *planner) hold(power []Step) Plan {
	var plan Plan
	hold, stages := &Hold{}, slices.Concat([][]Step{power}, p.stages)
	p.markForPerson(stages)
	guarded := keep(slices.Concat(stages...), func(s Step) bool { return s.HeldBy(&p.Policy) || s.needsPerson != "" })
	if p.Policy.Paused {
		hold.Paused, hold.PauseReason = true, p.Policy.PauseReason
	} else if len(guarded) > 0 {
		hold, plan.WindowEnd = p.safeguards(guarded)
	}
	waits := hold.Unapproved && p.Policy.NeedsApproval || !hold.Opens.IsZero()
	goes := func(s Step) bool {
		return !hold.Paused && !s.asleep && !p.halts(s) && (!waits || p.free(s)) &&
			(!hold.Unapproved || !s.waitsForPerson())
	}
	if slices.ContainsFunc(power, goes) {
		plan.Stages, hold.Steps = split(stages, func(s Step) bool { return s.Kind.SwitchesPower() && goes(s) })
		hold.Stopped = "they are planned again after the stop or the start"
	} else {
		plan.Stages, hold.Steps = split(stages, goes)
		p.explainSleep(hold)
	}
	if len(hold.Steps) == 0 {
		return plan
	}
	plan.Hold, hold.Halted = hold, slices.ContainsFunc(hold.Steps, p.halts)
	// A rollback that waits for the window must be woken by it.
	if !slices.ContainsFunc(hold.Steps, func(s Step) bool { return s.rollsBack }) {
		p.explainHalt(hold)
	}
	return plan
}

// safeguards says whether the steps wait for an approval or a window, and when an open window closes.
func (p *planner) safeguards(guarded []Step) (_ *Hold, windowEnd time.Time) {
	required := guarded
	if !p.Policy.NeedsApproval {
		required = keep(guarded, func(s Step) bool { return s.waitsForPerson() })
	}
	open := p.Policy.Next(p.Now)
	closed := open.Start.After(p.Now) && slices.ContainsFunc(guarded, func(s Step) bool { return s.HeldBy(&p.Policy) })
	// The hash names the steps that an approval would let start, which are those that its author is shown.
	named := required
	if closed || len(required) == 0 {
		named = guarded
	}
	hold, approval := p.approve(named, required, guarded)
	if hold.Unapproved = len(required) > 0 && approval == ""; hold.Unapproved {
		hold.Why, hold.OthersWait = reasonsForPerson(required), len(required) < len(guarded)
		if hold.Why != nil && p.Policy.TakesApprovalsInRancher() && !p.deleting {
			hold.HowInRancher = policy.HowToSetInRancher(api.AnnotationApprove, hold.Hash)
		}
	}

	switch {
	case strings.HasSuffix(approval, policy.NowSuffix):
	case closed:
		hold.Opens, hold.OpensText, hold.Frozen = open.Start, open.Start.Format(policy.TimeLayout), p.Policy.Frozen(p.Now)
	default:
		windowEnd = open.End
	}
	return hold, windowEnd
}

// split returns the stages with only the steps that may go, and the other steps.
func split(stages [][]Step, goes func(Step) bool) (going [][]Step, others []Step) {
	for _, stage := range stages {
		if steps := keep(stage, goes); len(steps) > 0 {
			going = append(going, steps)
		}
		others = append(others, keep(stage, func(s Step) bool { return !goes(s) })...)
	}
	return going, others
}

// free reports whether the step may go ahead while disruptive ones are held.
func (p *planner) free(s Step) bool { return !s.HeldBy(&p.Policy) && !s.dependent }

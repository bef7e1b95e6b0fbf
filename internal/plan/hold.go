package plan

import (
	"slices"
	"strings"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/policy"
)

// Hold is the steps that may not start yet, and why.
type Hold struct {
	Steps []Step `json:"steps"`
	// Hash names the steps in an approval.
	Hash   string `json:"hash,omitempty"`
	Paused bool   `json:"paused,omitempty"`
	// Unapproved says that the steps wait for a person.
	Unapproved bool `json:"unapproved,omitempty"`
	// Approved is the annotation that approves single steps, if one counts.
	Approved string `json:"approved,omitempty"`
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
	// SoakEnds is when a replaced pool no longer waits for a person. OnlySoaks says that no other step does.
	SoakEnds  time.Time `json:"soakEnds,omitzero"`
	OnlySoaks bool      `json:"onlySoaks,omitempty"`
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

// schedule is the steps that may start now, and the others with the reasons.
type schedule struct {
	going     stages
	held      []*Step
	why       Hold
	windowEnd time.Time
}

func (s schedule) plan() Plan {
	plan := Plan{Stages: collect.Map(s.going, copies), WindowEnd: s.windowEnd}
	if len(s.held) > 0 {
		s.why.Steps = copies(s.held)
		plan.Hold = &s.why
	}
	return plan
}

func copies(steps []*Step) []Step { return collect.Map(steps, func(s *Step) Step { return *s }) }

// holder decides which steps wait. It notes in the record the approval that it accepts.
type holder struct {
	*classification
	schedule
	// forPerson has the steps that wait for a person whatever the policy, and those that follow them.
	forPerson []*Step
	// earlier is the approval that the last plan accepted, and approver who gave it.
	earlier  api.Approval
	approver api.Person
	// single has the steps that are approved by themselves.
	single policy.StepApprovals
}

// hold is the one filter between the ordered steps and Azure. Stops and starts come first, and alone.
func hold(c *classification, all stages) schedule {
	h := &holder{classification: c, earlier: c.Record.Approval, approver: c.Record.Authors.Approver}
	h.acceptSingleSteps(slices.Concat(all...))
	h.findStepsForPerson(all)
	guarded := keep(slices.Concat(all...), func(s *Step) bool { return s.HeldBy(&h.Policy) || s.needsPerson != "" })
	if h.Policy.Paused {
		h.why.Paused, h.why.PauseReason = true, h.Policy.PauseReason
	} else if len(guarded) > 0 {
		h.applySafeguards(all, guarded)
	}

	h.going, h.held = all.split(func(s *Step) bool { return s.Kind.SwitchesPower() && !h.holds(s) && !h.yields(s, all) })
	if len(h.going) > 0 {
		h.why.Stopped = "they are planned again after the stop or the start"
	} else {
		h.going, h.held = all.split(func(s *Step) bool { return !h.holds(s) && !s.Kind.SwitchesPower() })
		h.explainStop()
	}
	h.explainHalt()
	h.nameSteps(guarded)
	if len(h.held) == 0 {
		h.why = Hold{}
	}
	return h.schedule
}

// holds has every reason for which a step waits, but that a step which it needs does.
func (h *holder) holds(s *Step) bool {
	return h.why.Paused ||
		s.awaitedStart() != nil || // Its pool or the cluster is stopped.
		h.awaitsSoak(s) || // A replaced pool is kept for a while.
		h.halts(s) || // An earlier failure, an abort or a rollback is in the way.
		h.why.Unapproved && h.Policy.NeedsApproval && !h.clear(s, h.approvedAlone) || // The policy asks for an approval.
		!h.why.Opens.IsZero() && !h.clear(s, h.approvedNow) || // The window is closed.
		h.why.Unapproved && h.waitsForPerson(s) // It is likely to be a mistake.
}

// applySafeguards notes whether the steps wait for an approval or a window, and when an open window closes.
func (h *holder) applySafeguards(all stages, guarded []*Step) {
	guarded = keep(guarded, func(s *Step) bool { return !h.approvedNow(s) })
	required := keep(guarded, func(s *Step) bool {
		return (h.Policy.NeedsApproval || h.waitsForPerson(s)) && !h.approvedAlone(s)
	})
	open := h.Policy.Next(h.Now)
	closed := open.Start.After(h.Now) && slices.ContainsFunc(guarded, func(s *Step) bool { return s.HeldBy(&h.Policy) })
	// The hash names the steps that an approval would let start, which are those that its author is shown.
	named := required
	if closed {
		named = guarded
	} else if len(required) == 0 {
		_, waiting := all.split(func(s *Step) bool { return !h.holds(s) })
		named = keep(guarded, func(s *Step) bool { return slices.Contains(waiting, s) })
	}
	approval := h.approve(named, required, guarded)
	if len(required) > 0 && approval == "" {
		h.why.Unapproved, h.why.OthersWait = true, len(required) < len(guarded)
		h.explainPerson(required)
		h.explainSoak(required)
	}

	switch {
	case strings.HasSuffix(approval, policy.NowSuffix):
	case closed:
		h.why.Opens, h.why.OpensText = open.Start, policy.When(open.Start)
		h.why.Frozen = h.Policy.Frozen(h.Now)
	default:
		h.windowEnd = open.End
	}
}

// free reports whether the step may go ahead while disruptive ones are held.
func (sit *situation) free(s *Step) bool { return sit.clear(s, func(*Step) bool { return false }) }

// clear is free where some of the disruptive steps are exempt.
func (sit *situation) clear(s *Step, exempt func(*Step) bool) bool {
	return (!s.HeldBy(&sit.Policy) || exempt(s)) && (s.prepares == nil || exempt(s.prepares)) &&
		!slices.ContainsFunc(s.needs, func(need *Step) bool { return !sit.clear(need, exempt) })
}

package rollout

import (
	"slices"

	"github.com/aksflow/aksflow/api/v1alpha1"
)

// A rollout may leave members behind: those that failed in a stage which passed, and those that were
// updating at an abort. It goes on following them, so that what it says of them stays true.

// Unfinished returns the members of all stages that are awaited, updating or failed.
func Unfinished(r *v1alpha1.Rollout) (members []v1alpha1.Member) {
	for _, s := range r.Status.Stages {
		members = append(members, s.Members...)
	}
	return members
}

// Over reports whether the rollout has ended, and only a person can still change what has become of a member.
func Over(r *v1alpha1.Rollout) bool {
	c := ControlsOf(r)
	moves := func(m v1alpha1.Member) bool {
		asked := c.asksRetry(&m) && !c.Paused || slices.Contains(c.Skipped, m.Name)
		return m.State != v1alpha1.MemberFailed || asked && r.Status.Phase == v1alpha1.Completed
	}
	return r.Status.Phase.Ended() && !slices.ContainsFunc(Unfinished(r), moves)
}

// followPassed follows, skips and retries the failed members of the stages that have passed.
func followPassed(r *v1alpha1.Rollout, seen Observation) {
	for i := range r.Status.Stages {
		s := stageAt(r, i)
		if s.Passed == nil || len(s.Members)+len(s.Partial) == 0 {
			continue
		}
		s.skip()
		s.follow(seen)
		if !s.controls.Paused {
			s.startRetries()
		}
	}
}

// afterEnd is [Next] for a rollout that has ended. It keeps its phase.
func afterEnd(r *v1alpha1.Rollout, seen Observation) {
	if r.Status.Phase == v1alpha1.Completed {
		followPassed(r, seen)
	} else {
		for i := range r.Status.Stages {
			stageAt(r, i).takeBackTurns(seen)
			stageAt(r, i).follow(seen)
		}
	}
	Report(r, r.Status.Phase, "", seen.Now)
}

// takeBackTurns ends the wait of the members that an aborted rollout will not edit after all.
func (s stage) takeBackTurns(seen Observation) {
	var left []v1alpha1.Member
	for _, m := range s.Members {
		status := seen.Members[m.Name]
		unused := m.State == v1alpha1.MemberStarting && status.Condition != Unknown && !status.TurnTaken
		switch {
		case unused && m.Failed:
			m.State = v1alpha1.MemberFailed
		case unused && status.Edited: // The edit was cut short, so an undo must see to it.
			Fail(&m, "the rollout was aborted while it was being edited")
		case unused || m.State == v1alpha1.MemberAwaited:
			s.Pending = append(s.Pending, m.Name)
			continue
		}
		left = append(left, m)
	}
	s.Members = left
}

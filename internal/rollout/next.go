package rollout

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/text"
)

// stage is the current stage while its next status is worked out.
type stage struct {
	*v1alpha1.StageStatus
	spec     *v1alpha1.Stage
	rollout  *v1alpha1.Rollout
	controls Controls
}

func stageAt(r *v1alpha1.Rollout, i int) stage {
	return stage{&r.Status.Stages[i], &r.Spec.Stages[i], r, ControlsOf(r)}
}

// Wanted returns the members to look at first for [Next].
// Those that are done are among them if thorough, or if the stage could pass.
func Wanted(r *v1alpha1.Rollout, thorough bool) (names []string, query string) {
	s := stageAt(r, Current(r))
	if s.Began == nil {
		return nil, ""
	}
	names = taken(s.StageStatus)
	if s.finished() {
		return append(names, s.Done...), s.spec.HealthQuery
	} else if thorough {
		names = append(names, s.Done...)
	}
	return names, ""
}

// Candidates returns the members to look at next: those that could get a turn which is free, or about to be.
func Candidates(r *v1alpha1.Rollout, look Look) []string {
	s := stageAt(r, Current(r))
	if s.Began == nil || s.halted() || s.controls.Paused {
		return nil
	}
	turns := s.maxParallel()
	for _, m := range s.Members {
		if done := advance(&m, look.Members[m.Name]); !done && m.State != v1alpha1.MemberAwaited &&
			m.State != v1alpha1.MemberFailed {
			turns--
		}
	}
	return s.Pending[:min(len(s.Pending), 2*max(turns, 0), maxTaken)] // Some may turn out to be busy.
}

// Next advances the status of a rollout that has started.
// Members that it leaves starting are to be edited once the status is stored.
func Next(r *v1alpha1.Rollout, look Look) {
	i := Current(r)
	for j := i; j < len(r.Status.Stages); j++ {
		stageAt(r, j).skip()
		stageAt(r, j).noteApproval()
	}
	s := stageAt(r, i)
	if s.Began == nil && s.approved() && !s.controls.Paused {
		s.Began = &metav1.Time{Time: look.Now}
	}
	s.follow(look)
	s.watchDone(look)
	if s.Began != nil && !s.controls.Paused {
		s.start(look)
	}
	phase, message := s.judge(i, look)
	Report(r, phase, message, look.Now)
}

func (s stage) approved() bool {
	return !s.spec.Approval || slices.Contains(s.controls.Approved, s.Name)
}

// maxSignature is in characters, for the name and for the reason.
const maxSignature = 200

func (s stage) noteApproval() {
	if given := s.rollout.Annotations; s.spec.Approval && s.approved() && s.Approval == nil {
		s.Approval = &v1alpha1.StageApproval{
			By:     text.Clip(given[api.AnnotationApprovedBy], maxSignature),
			Reason: text.Clip(given[api.AnnotationReason], maxSignature),
		}
	}
}

func (s stage) maxParallel() int { return MaxParallel(s.spec, Size(s.StageStatus)) }

func (s stage) halted() bool {
	failures := len(Failures(s.StageStatus))
	return failures > maxFailures(s.spec, Size(s.StageStatus)) || failures > 0 && s.room() <= 0
}

func (s stage) room() int {
	room := maxTaken
	for _, other := range s.rollout.Status.Stages {
		room -= len(other.Members)
	}
	return room
}

// finished reports whether every member is done, skipped, or has failed for good.
func (s stage) finished() bool {
	return len(s.Pending) == 0 && s.count(v1alpha1.MemberFailed) == len(s.Members)
}

func (s stage) count(states ...v1alpha1.MemberState) (n int) {
	for _, m := range s.Members {
		if slices.Contains(states, m.State) {
			n++
		}
	}
	return n
}

func (s stage) skip() {
	asked := sets.New(s.controls.Skipped...)
	leaves := func(name string) bool {
		if asked.Has(name) {
			s.Skipped = append(s.Skipped, name)
		}
		return asked.Has(name)
	}
	s.Pending, s.Done = slices.DeleteFunc(s.Pending, leaves), slices.DeleteFunc(s.Done, leaves)
	s.Members = slices.DeleteFunc(s.Members, func(m v1alpha1.Member) bool { return leaves(m.Name) })
}

// follow brings the members that have been edited up to date.
func (s stage) follow(look Look) {
	var left []v1alpha1.Member
	for _, m := range s.Members {
		if advance(&m, look.Members[m.Name]) {
			s.Done = append(s.Done, m.Name)
		} else {
			left = append(left, m)
		}
	}
	s.Members = left
}

func advance(m *v1alpha1.Member, seen Sight) (done bool) {
	switch {
	case m.State == v1alpha1.MemberAwaited, seen.Condition == Unknown:
	case m.State == v1alpha1.MemberStarting && !seen.LastHandled:
	case m.State == v1alpha1.MemberFailed && (!seen.Edited || seen.Overwritten != ""): // Its reason stands.
	case seen.Overwritten != "":
		Fail(m, seen.Overwritten)
	case seen.Condition == Broken:
		Fail(m, seen.Reason)
	case seen.Condition == Blocked:
		Fail(m, seen.Reason)
		m.State = v1alpha1.MemberUpdating // It goes on by itself, so it keeps its turn.
	case seen.Condition == Held:
		Note(m, v1alpha1.MemberHeld, seen.Reason)
	case seen.Condition == Working && m.Failed: // The failure says more than the step does.
		m.State = v1alpha1.MemberUpdating
	case seen.Condition == Working:
		Note(m, v1alpha1.MemberUpdating, "")
	case seen.Unready != "" && m.Failed:
		Fail(m, seen.Unready)
	case seen.Unready != "":
		Note(m, v1alpha1.MemberHeld, seen.Unready)
	default:
		return true
	}
	return false
}

// Note sets a member's state, and the reason for it.
func Note(m *v1alpha1.Member, state v1alpha1.MemberState, reason string) {
	m.State, m.Reason = state, text.Clip(text.Plain(reason), maxReason)
}

// Fail marks a member as one that needs a person.
func Fail(m *v1alpha1.Member, reason string) {
	Note(m, v1alpha1.MemberFailed, reason)
	m.Failed = true
}

// watchDone takes back the members that have failed since they were done.
func (s stage) watchDone(look Look) {
	s.Done = slices.DeleteFunc(s.Done, func(name string) bool {
		seen := look.Members[name]
		if relapse(seen) == "" || s.room() <= 0 {
			return false
		}
		m := v1alpha1.Member{Name: name, ClusterName: seen.ClusterName, Retry: s.controls.Retries[name]}
		Fail(&m, relapse(seen))
		s.Members = append(s.Members, m)
		return true
	})
}

// relapse lets a member that is done be edited again, as long as that neither fails nor takes the change back.
func relapse(seen Sight) string {
	if seen.Reverted {
		return seen.Overwritten
	} else if seen.Condition == Broken || seen.Condition == Blocked {
		return seen.Reason
	}
	return seen.Unready
}

// start gives the free turns to retries first, and then to the other members in order.
func (s stage) start(look Look) {
	turns := s.maxParallel() - s.count(v1alpha1.MemberStarting, v1alpha1.MemberUpdating, v1alpha1.MemberHeld)
	for i := range s.Members {
		m := &s.Members[i]
		asked, atRest := s.controls.Retries[m.Name], m.State == v1alpha1.MemberFailed
		if m.Failed && asked != "" && asked != m.Retry && (turns > 0 || !atRest) {
			if m.State, m.Retry = v1alpha1.MemberStarting, asked; atRest {
				turns--
			}
		}
	}
	for i := 0; !s.halted(); i++ {
		if i == len(s.Members) {
			if turns <= 0 || s.room() <= 0 || len(s.Pending) == 0 {
				return
			} else if _, seen := look.Members[s.Pending[0]]; !seen {
				return
			}
			s.Members, s.Pending = append(s.Members, v1alpha1.Member{Name: s.Pending[0], State: v1alpha1.MemberAwaited}),
				s.Pending[1:]
		}
		if m := &s.Members[i]; m.State == v1alpha1.MemberAwaited {
			seen := look.Members[m.Name]
			m.ClusterName = cmp.Or(text.Clip(seen.ClusterName, 63), m.ClusterName)
			if Note(m, m.State, s.obstacle(m, seen)); m.Reason == "" && turns > 0 {
				m.State, m.Retry, turns = v1alpha1.MemberStarting, s.controls.Retries[m.Name], turns-1
			}
		}
	}
}

// obstacle says why a member is not edited yet. An undo and a retry wait only for work that is going on.
func (s stage) obstacle(m *v1alpha1.Member, seen Sight) string {
	switch {
	case seen.Condition == Unknown:
		return "it cannot be read: " + seen.Reason
	case seen.Condition == Working:
		return "it is busy with another update"
	case s.rollout.Spec.Undo != "", s.controls.Retries[m.Name] != "":
		return ""
	case seen.Resting != "":
		return seen.Resting
	case seen.Condition == Held:
		return "an earlier update is held: " + seen.Reason
	case seen.Condition != Settled:
		return "it had failed before its turn: " + seen.Reason
	}
	return seen.Unready
}

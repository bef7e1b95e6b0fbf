package rollout

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/text"
)

// follow brings the members that have been edited up to date.
func (s stage) follow(seen Observation) {
	var left []v1alpha1.Member
	for _, m := range s.Members {
		reason := m.Reason
		if advance(&m, seen.Members[m.Name]) {
			s.Done = append(s.Done, m.Name)
			continue
		}
		s.expireRetry(&m, reason)
		left = append(left, m)
	}
	s.Members = left
	s.sortOutPartial(seen)
}

func advance(m *v1alpha1.Member, seen MemberStatus) (done bool) {
	switch {
	case m.State == v1alpha1.MemberAwaited, seen.Condition == Unknown:
	case m.State == v1alpha1.MemberStarting && !seen.TurnTaken:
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
	m.State = state
	m.Reason = text.Clip(text.Plain(reason), longReason)
}

// Fail marks a member as one that needs a person.
func Fail(m *v1alpha1.Member, reason string) {
	Note(m, v1alpha1.MemberFailed, reason)
	m.Failed = true
}

// reopenRelapsed takes back the members that have failed since they were done, or partial.
func (s stage) reopenRelapsed(seen Observation) {
	relapsed := sets.New[string]()
	for _, name := range s.edited() {
		if status := seen.Members[name]; status.relapse() != "" && !s.full() {
			m := v1alpha1.Member{Name: name, ClusterName: status.ClusterName, Retry: s.controls.Retries[name]}
			Fail(&m, status.relapse())
			s.Members = append(s.Members, m)
			relapsed.Insert(name)
		}
	}
	s.forgetEdited(relapsed)
}

// relapse lets a member that is done be edited again, as long as that neither fails nor takes the change back.
func (s MemberStatus) relapse() string {
	switch {
	case s.Reverted, !s.Edited && s.Overwritten != "":
		return s.Overwritten
	case s.Condition == Broken, s.Condition == Blocked:
		return s.Reason
	case s.Off != "" && !s.Faulty:
		return ""
	}
	return s.Unready
}

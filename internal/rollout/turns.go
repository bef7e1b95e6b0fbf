package rollout

import (
	"cmp"
	"slices"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/text"
)

// maxClusterName is Azure's limit.
const maxClusterName = 63

func (s stage) freeTurns() int {
	busy := s.count(v1alpha1.MemberStarting, v1alpha1.MemberUpdating, v1alpha1.MemberHeld)
	return MaxParallel(s.spec, Size(s.StageStatus)) - busy
}

func (s stage) giveTurn(m *v1alpha1.Member) {
	m.State = v1alpha1.MemberStarting
	m.Retry = s.controls.Retries[m.Name]
}

// expireRetry uses up a retry that has not had its turn, once the member has another reason than its author saw.
// The status is stored under the resourceVersion of the annotations, so the earlier reason is the one that stood
// when the retry was written.
func (s stage) expireRetry(m *v1alpha1.Member, earlierReason string) {
	same := text.Clip(m.Reason, maxReason) == text.Clip(earlierReason, maxReason) // One may have been shortened.
	if !same && s.controls.asksRetry(m) {
		m.Retry = s.controls.Retries[m.Name]
	}
}

// startRetries goes on even while the stage is halted. A member that is being tried again has its turn already.
func (s stage) startRetries() {
	for i := range s.Members {
		m := &s.Members[i]
		if m.Failed && s.controls.asksRetry(m) && (m.State != v1alpha1.MemberFailed || s.freeTurns() > 0) {
			s.giveTurn(m)
		}
	}
}

// startOthers gives the free turns to the members that are awaited, and then to those that are pending, in order.
func (s stage) startOthers(seen Observation) {
	if s.halted() {
		return
	}
	for i := range s.Members {
		if m := &s.Members[i]; m.State == v1alpha1.MemberAwaited {
			s.offerTurn(m, seen.Members[m.Name])
		}
	}
	for _, name := range s.Pending {
		status, observed := seen.Members[name]
		if !observed || s.freeTurns() <= 0 || s.full() {
			return
		}
		m := v1alpha1.Member{Name: name}
		s.offerTurn(&m, status)
		s.Members = append(s.Members, m)
		s.Pending = s.Pending[1:]
	}
}

// offerTurn leaves a member awaited if there is no free turn, or an obstacle that no retry has overruled.
func (s stage) offerTurn(m *v1alpha1.Member, seen MemberStatus) {
	reason := m.Reason
	m.ClusterName = cmp.Or(text.Clip(seen.ClusterName, maxClusterName), m.ClusterName)
	Note(m, v1alpha1.MemberAwaited, s.obstacle(seen))
	s.expireRetry(m, reason)
	overruled := s.controls.asksRetry(m) && seen.Condition != Unknown && seen.Condition != Working
	if (m.Reason == "" || overruled) && s.freeTurns() > 0 {
		m.Reason = ""
		s.giveTurn(m)
	}
}

// obstacle says why a member is not edited yet. An undo waits only for work that is going on.
func (s stage) obstacle(seen MemberStatus) string {
	switch {
	case seen.Condition == Unknown:
		return "it cannot be read: " + seen.Reason
	case seen.Condition == Working:
		return "it is busy with another update"
	case s.rollout.Spec.Undo != "":
		return ""
	case seen.Exempt != "":
		return seen.Exempt
	case seen.Resting != "":
		return seen.Resting
	case seen.Condition == Held && s.rollout.Spec.Releases():
		return seen.Unready
	case seen.Condition == Held:
		return "an earlier update is held: " + seen.Reason
	case seen.Condition != Settled:
		return "it had failed before its turn: " + seen.Reason
	case !seen.Opens.IsZero() && seen.Unready == "":
		return "its maintenance window or a freeze lets steps start " + policy.When(seen.Opens)
	}
	return seen.Unready
}

// MayEdit reports whether a member that has its turn may be edited now.
// While the rollout is halted, and once it has completed, only a retry may.
func MayEdit(r *v1alpha1.Rollout, m *v1alpha1.Member) bool {
	c := ControlsOf(r)
	onlyRetries := r.Status.Phase == v1alpha1.Halted || r.Status.Phase == v1alpha1.Completed
	stopped := c.Paused || c.Aborted || r.Status.Phase == v1alpha1.Aborted || onlyRetries && !m.Failed ||
		CurrentStage(r).Question != nil
	return m.State == v1alpha1.MemberStarting && !stopped && !slices.Contains(c.Skipped, m.Name)
}

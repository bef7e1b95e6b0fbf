package rollout

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
)

// Condition is what a member's cluster is doing.
type Condition int

// The conditions.
const (
	// Unknown is a cluster that could not be read.
	Unknown Condition = iota
	// Settled is one that meets its spec as it is now.
	Settled
	// Working is one whose run is open or due.
	Working
	// Held is one whose steps wait for an approval, a window or the like.
	Held
	// Blocked is one that has failed, and is tried again without a person.
	Blocked
	// Broken is one that has failed, and needs a person.
	Broken
)

// MemberStatus is what was seen of a member.
type MemberStatus struct {
	ClusterName string
	UID         types.UID
	Condition   Condition
	// Reason is the cluster's message or its failure.
	Reason string
	// Resting says why a cluster is not to be edited although it is settled, such as that it is stopped.
	Resting string
	// Unready says why it is not healthy.
	Unready string

	// Off is set while it is stopped on purpose, or is being stopped or started. All members
	// that follow one schedule have the same text. Rancher cannot reach such a cluster, which is no fault.
	Off string
	// Faulty says that Azure had failed it, or lost it, when it was last read.
	Faulty bool
	// Lacks says what of the change it cannot get now, and Runs has its version and images if the change is about those.
	Lacks string
	Runs  []string
	// Edited says that the rollout has made its edit, and TurnTaken that it did so for the member's last retry.
	Edited, TurnTaken bool
	// Overwritten says what of the edit is no longer in the spec, and Reverted that it has its earlier value again.
	Overwritten string
	Reverted    bool
	// Altered says that the edit has changed something.
	Altered bool

	// The rest is known only in a Standard's rollout.

	// Exempt says why the Standard leaves it alone.
	Exempt string
	// Opens is when its window next opens or its freeze ends, if that holds the steps of the change now.
	Opens time.Time
}

// Observation is all that was seen at one time.
type Observation struct {
	Now     time.Time
	Members map[string]MemberStatus
	// Queried says that the health query was asked. Unhealthy says why it failed, and Unanswered why it told nothing.
	Queried               bool
	Unhealthy, Unanswered string
}

// Watched returns the members to observe first for [Next], and the health query if that is due.
// Those that are done are among them if withDone, and whenever no member is making progress.
func Watched(r *v1alpha1.Rollout, withDone bool) (names []string, query string) {
	names = Followed(r)
	if r.Status.Phase.Ended() || CurrentStage(r).Began == nil {
		return names, ""
	}
	s := stageAt(r, Current(r))
	if s.finished() {
		query = s.spec.HealthQuery
	}
	if withDone || s.finished() || r.Status.Phase != v1alpha1.Progressing {
		names = collect.Union(names, s.edited())
	}
	return names, query
}

// Candidates returns the members to observe next: those that could get a turn which is free, or about to be.
func Candidates(r *v1alpha1.Rollout, seen Observation) []string {
	if r.Status.Phase.Ended() {
		return nil
	}
	s := stageAt(r.DeepCopy(), Current(r))
	if s.Began == nil || s.halted() || s.controls.Paused {
		return nil
	}
	s.follow(seen)
	return s.Pending[:min(len(s.Pending), 2*max(s.freeTurns(), 0), maxTaken)] // Some may turn out to be busy.
}

// ToVerify returns the members to read from Azure before [Next], since their configs only tell what Azure had at
// their last runs. Those are the stage's members if it is about to pass, or to ask for the next one's approval.
func ToVerify(r *v1alpha1.Rollout, seen Observation) []string {
	i := Current(r)
	if r.Status.Phase.Ended() || r.Spec.Undo != "" || i+1 == len(r.Spec.Stages) && r.Spec.Stages[i].Soak == nil ||
		len(r.Status.Stages[i].Pending) > len(ControlsOf(r).Skipped) {
		return nil
	}
	trial := r.DeepCopy()
	Next(trial, seen)
	s := stageAt(trial, i)
	if asks := trial.Status.Asks; s.Passed != nil || asks != "" && asks != s.Name && asks != r.Status.Asks {
		return s.edited()
	}
	return nil
}

// InDoubt returns the members that only Azure can tell to be well again: those that have failed and seem cured, and,
// if withFaulty, those that Azure had failed.
func InDoubt(r *v1alpha1.Rollout, seen Observation, withFaulty bool) []string {
	return NamesOf(collect.Filter(Unfinished(r), func(m v1alpha1.Member) bool {
		status := seen.Members[m.Name]
		cured := m.Failed && status.Unready+status.Overwritten == ""
		return status.Condition == Settled && (cured || withFaulty && status.Faulty)
	}))
}

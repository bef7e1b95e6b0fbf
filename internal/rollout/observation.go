package rollout

import (
	"time"

	"github.com/aksflow/aksflow/api/v1alpha1"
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
	Condition   Condition
	// Reason is the cluster's message or its failure.
	Reason string
	// Resting says why a cluster is not to be edited although it is settled, such as that it is stopped.
	Resting string
	// Unready says why it is not healthy.
	Unready string

	// Edited says that the rollout has made its edit, and TurnTaken that it did so for the member's last retry.
	Edited, TurnTaken bool
	// Overwritten says what of the edit is no longer in the spec, and Reverted that it has its earlier value again.
	Overwritten string
	Reverted    bool
}

// Observation is all that was seen at one time.
type Observation struct {
	Now     time.Time
	Members map[string]MemberStatus
	// Queried says that the health query was asked, and Unhealthy why it failed.
	Queried   bool
	Unhealthy string
}

// Watched returns the members to observe first for [Next], and the health query if that is due.
// Those that are done are among them if withDone, and whenever no member is making progress.
func Watched(r *v1alpha1.Rollout, withDone bool) (names []string, query string) {
	names = NamesOf(Unfinished(r))
	if r.Status.Phase.Ended() || CurrentStage(r).Began == nil {
		return names, ""
	}
	s := stageAt(r, Current(r))
	if s.finished() {
		query = s.spec.HealthQuery
	}
	if withDone || s.finished() || r.Status.Phase != v1alpha1.Progressing {
		names = append(names, s.Done...)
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

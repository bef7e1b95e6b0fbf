// Package rollout decides what a rollout does next, from its status and from what its members
// were seen to do. It does no I/O and reads no clock.
package rollout

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/aksflow/aksflow/api/v1alpha1"
)

// Activity is the name of the activity that advances a rollout.
const Activity = "AdvanceRollout"

// Ref names one rollout, and no later one of the same name. Like [News], it is stored in workflow histories.
type Ref struct {
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
	UID       types.UID `json:"uid"`
}

// News is what Temporal's web UI shows of a rollout.
type News struct {
	Phase   v1alpha1.Phase `json:"phase"`
	Message string         `json:"message"`
}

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

// Sight is what was seen of a member.
type Sight struct {
	ClusterName string
	Condition   Condition
	// Reason is the cluster's message or its failure.
	Reason string
	// Resting says why a cluster is not to be edited although it is settled, such as that it is stopped.
	Resting string
	// Unready says why it is not healthy.
	Unready string

	// Edited says that the rollout has made its edit, and LastHandled that it did so for the member's last retry.
	Edited, LastHandled bool
	// Overwritten says what of the edit is no longer in the spec, and Reverted that it has its earlier value again.
	Overwritten string
	Reverted    bool
}

// Look is all that was seen at one time.
type Look struct {
	Now     time.Time
	Members map[string]Sight
	// Queried says that the health query was asked, and Unhealthy why it failed.
	Queried   bool
	Unhealthy string
}

// Current returns the index of the first stage that has not passed, or -1.
func Current(r *v1alpha1.Rollout) int {
	return slices.IndexFunc(r.Status.Stages, func(s v1alpha1.StageStatus) bool { return s.Passed == nil })
}

// Names returns all members of a stage.
func Names(s *v1alpha1.StageStatus) []string {
	return slices.Concat(s.Done, taken(s), s.Skipped, s.Pending)
}

func taken(s *v1alpha1.StageStatus) (names []string) {
	for _, m := range s.Members {
		names = append(names, m.Name)
	}
	return names
}

// Size returns how many members a stage has.
func Size(s *v1alpha1.StageStatus) int {
	return len(s.Pending) + len(s.Members) + len(s.Done) + len(s.Skipped)
}

// Failures returns those that have failed, and are not done since.
func Failures(s *v1alpha1.StageStatus) (failed []v1alpha1.Member) {
	return slices.DeleteFunc(slices.Clone(s.Members), func(m v1alpha1.Member) bool { return !m.Failed })
}

// MaxParallel returns how many of a stage's members may update at once.
func MaxParallel(stage *v1alpha1.Stage, size int) int {
	// The CRD has checked the form.
	n, _ := intstr.GetScaledValueFromIntOrPercent(cmp.Or(stage.MaxParallel, new(intstr.FromString("25%"))), size, true)
	return max(n, 1)
}

func maxFailures(stage *v1alpha1.Stage, size int) int {
	// The CRD has checked the form.
	n, _ := intstr.GetScaledValueFromIntOrPercent(cmp.Or(stage.MaxFailures, &intstr.IntOrString{}), size, false)
	return max(n, 0)
}

// Package rollout decides what a rollout does next, from its status and from what its members
// were seen to do. It does no I/O and reads no clock.
//
// [Next] is the whole of one decision. It follows the members (follow.go), gives out the free turns (turns.go), and
// judges the stage's gates (gates.go, with soak.go and approval.go).
// People steer a rollout with a [Request].
package rollout

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/text"
)

// Activity is the name of the activity that advances a rollout.
const Activity = "AdvanceRollout"

// Ref names one rollout, and no later one of the same name. Like [Summary], it is stored in workflow histories.
type Ref struct {
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
	UID       types.UID `json:"uid"`
}

// RefTo returns a rollout's reference.
func RefTo(r *v1alpha1.Rollout) Ref { return Ref{Namespace: r.Namespace, Name: r.Name, UID: r.UID} }

// Current returns the index of the first stage that has not passed, or -1.
func Current(r *v1alpha1.Rollout) int { return slices.IndexFunc(r.Status.Stages, isOpen) }

func isOpen(s v1alpha1.StageStatus) bool { return s.Passed == nil }

// CurrentStage returns the first stage that has not passed, or an empty one.
func CurrentStage(r *v1alpha1.Rollout) *v1alpha1.StageStatus {
	return cmp.Or(collect.Find(r.Status.Stages, isOpen), &v1alpha1.StageStatus{})
}

// StageNamed returns the stage of that name, or an empty one.
func StageNamed(r *v1alpha1.Rollout, name string) *v1alpha1.StageStatus {
	named := func(s v1alpha1.StageStatus) bool { return s.Name == name }
	return cmp.Or(collect.Find(r.Status.Stages, named), &v1alpha1.StageStatus{})
}

// Names returns all members of a stage.
func Names(s *v1alpha1.StageStatus) []string {
	return slices.Concat(s.Done, s.Partial, NamesOf(s.Members), s.Skipped, s.Pending)
}

// NamesOf returns the names of the members' configs.
func NamesOf(members []v1alpha1.Member) []string {
	return collect.Map(members, func(m v1alpha1.Member) string { return m.Name })
}

// Size returns how many members a stage has.
func Size(s *v1alpha1.StageStatus) int {
	return len(s.Pending) + len(s.Members) + len(s.Done) + len(s.Partial) + len(s.Skipped)
}

// Failures returns those that have failed, and are not done since.
func Failures(s *v1alpha1.StageStatus) []v1alpha1.Member { return collect.Filter(s.Members, hasFailed) }

// AllFailures is [Failures] for all stages.
func AllFailures(r *v1alpha1.Rollout) []v1alpha1.Member {
	return collect.Filter(Unfinished(r), hasFailed)
}

func hasFailed(m v1alpha1.Member) bool { return m.Failed }

// Skipped returns a stage's skipped members, each with the name in Azure and the reason that it had, if any.
func Skipped(s *v1alpha1.StageStatus) []v1alpha1.Member {
	return collect.Map(s.Skipped, func(name string) v1alpha1.Member {
		known := collect.Find(s.SkippedAs, func(m v1alpha1.Member) bool { return m.Name == name })
		return *cmp.Or(known, &v1alpha1.Member{Name: name})
	})
}

// titles names members in a sentence.
func titles(members []v1alpha1.Member) string {
	return text.List(collect.Map(members, func(m v1alpha1.Member) string { return Title(&m) }), 10)
}

// MaxParallel returns how many of a stage's members may update at once.
func MaxParallel(stage *v1alpha1.Stage, size int) int {
	limit := cmp.Or(stage.MaxParallel, new(intstr.FromString("25%")))
	n, _ := intstr.GetScaledValueFromIntOrPercent(limit, size, true) // The CRD has checked the form.
	return max(n, 1)
}

// Title names a member in Azure, and by its config.
func Title(m *v1alpha1.Member) string {
	if m.ClusterName == "" || m.ClusterName == m.Name {
		return m.Name
	}
	return m.ClusterName + " (" + m.Name + ")"
}

// StateOf is a member's state as people are told of it.
func StateOf(m *v1alpha1.Member) string {
	if m.Failed && m.State != v1alpha1.MemberFailed {
		return "retrying"
	}
	return strings.ToLower(string(m.State))
}

package rollout

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
)

// Next advances the status of a rollout that has started.
// Members that it leaves starting are to be edited once the status is stored.
func Next(r *v1alpha1.Rollout, seen Observation) {
	if r.Status.Phase.Ended() {
		afterEnd(r, seen)
		return
	}
	followPassed(r, seen)
	s := stageAt(r, Current(r))
	for i := s.index; i < len(r.Status.Stages); i++ {
		stageAt(r, i).skip()
		stageAt(r, i).closeQuestion()
	}
	noteApprovals(r)
	if s.Began == nil && s.approved() && !s.controls.Paused {
		s.Began = &metav1.Time{Time: seen.Now}
	}
	s.follow(seen)
	s.reopenRelapsed(seen)
	s.leaveBehind(seen)
	s.noteRuns(seen)
	if s.Began != nil && s.Question == nil && !s.controls.Paused {
		s.startRetries()
		s.startOthers(seen)
	}
	phase, message := s.judge(seen)
	Report(r, phase, message, seen.Now)
}

// Moved reports whether a rollout has got on between two statuses, so that the next decision may follow at once.
// New words do not count, since an error may be put differently each time.
func Moved(was, is *v1alpha1.RolloutStatus) bool {
	sameState := func(a, b v1alpha1.Member) bool { return a.State == b.State }
	sameStage := func(a, b v1alpha1.StageStatus) bool {
		return a.Began.Equal(b.Began) && len(a.Pending) == len(b.Pending) && (a.Question == nil) == (b.Question == nil) &&
			slices.EqualFunc(a.Members, b.Members, sameState)
	}
	return was.Phase != is.Phase || !was.Started.Equal(is.Started) || !slices.EqualFunc(was.Stages, is.Stages, sameStage)
}

// stage is one stage while its next status is worked out.
type stage struct {
	*v1alpha1.StageStatus
	index    int
	spec     *v1alpha1.Stage
	rollout  *v1alpha1.Rollout
	controls Controls
}

func stageAt(r *v1alpha1.Rollout, i int) stage {
	return stage{&r.Status.Stages[i], i, &r.Spec.Stages[i], r, ControlsOf(r)}
}

func (s stage) halted() bool {
	limit := cmp.Or(s.spec.MaxFailures, &intstr.IntOrString{})
	// The CRD has checked the form.
	tolerated, _ := intstr.GetScaledValueFromIntOrPercent(limit, Size(s.StageStatus), false)
	failures := len(Failures(s.StageStatus))
	return failures > 0 && (failures > tolerated || s.full())
}

// full reports whether the status can hold no further member that is awaited, updating or failed.
func (s stage) full() bool {
	var taken int
	for _, other := range s.rollout.Status.Stages {
		taken += len(other.Members)
	}
	return taken >= maxTaken
}

// finished reports whether every member is done, partial, skipped, or has failed for good.
func (s stage) finished() bool {
	return len(s.Pending) == 0 && s.count(v1alpha1.MemberFailed) == len(s.Members)
}

func (s stage) count(states ...v1alpha1.MemberState) int {
	return len(collect.Filter(s.Members, func(m v1alpha1.Member) bool { return slices.Contains(states, m.State) }))
}

// skip leaves out the members that people have named. In a stage that has passed, those that are done stay done.
func (s stage) skip() {
	asked := sets.New(s.controls.Skipped...)
	if s.Passed != nil {
		asked.Delete(s.edited()...)
	}
	isAsked := func(m v1alpha1.Member) bool { return asked.Has(m.Name) }
	s.leaveOut(asked, collect.Filter(slices.Concat(s.Members, s.PartialAs), isAsked))
}

// leaveOut moves members to those that are skipped. Known is what is to be kept of some of them.
func (s stage) leaveOut(names sets.Set[string], known []v1alpha1.Member) {
	if s.Passed == nil && slices.ContainsFunc(slices.Concat(s.edited(), NamesOf(s.Members)), names.Has) {
		s.Runs = nil // What they have run is no evidence any more. That of the others is noted again.
	}
	s.Skipped = append(s.Skipped, collect.Filter(slices.Concat(s.Pending, s.edited(), NamesOf(s.Members)), names.Has)...)
	room := maxDescribed
	for _, other := range s.rollout.Status.Stages {
		room -= len(other.SkippedAs)
	}
	s.SkippedAs = append(s.SkippedAs, known[:min(len(known), room)]...)
	s.Pending = slices.DeleteFunc(s.Pending, names.Has)
	s.forgetEdited(names)
	s.Members = slices.DeleteFunc(s.Members, func(m v1alpha1.Member) bool { return names.Has(m.Name) })
}

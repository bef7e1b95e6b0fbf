package rollout

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/text"
)

// judge opens the gates after the stage if it can, and says how the rollout stands.
func (s stage) judge(seen Observation) (v1alpha1.Phase, string) {
	s.rollout.Status.Asks = ""
	s.excuseStops(&seen)
	switch {
	case !s.finished() || s.halted() || seen.Unhealthy != "":
		s.HealthySince, s.SoakPauses = nil, nil
	case s.HealthySince != nil:
		s.notePauses(seen)
	}
	switch {
	case s.halted():
		return v1alpha1.Halted, s.failures()
	case seen.Unhealthy != "":
		return v1alpha1.Halted, fmt.Sprintf("Stage %s is not healthy: %s. Its soak begins anew once it is",
			s.Name, text.Clip(seen.Unhealthy, maxReason))
	case s.controls.Mistake != "":
		return v1alpha1.Paused, "No further cluster starts, because " + s.controls.Mistake
	case s.controls.Paused:
		return v1alpha1.Paused, "No further cluster starts until you run aksflow rollout resume " + s.rollout.Name
	case s.Began == nil, s.Question != nil:
		return s.awaitApproval()
	case !s.finished():
		return s.progress()
	case !s.sawAllHealthy(seen):
		return s.unproven(seen)
	}
	if s.HealthySince == nil {
		s.HealthySince = &metav1.MicroTime{Time: seen.Now}
		s.notePauses(seen)
	}
	if pause := SoakPause(s.rollout); pause != nil {
		return v1alpha1.Waiting, fmt.Sprintf("The soak of stage %s goes on when %s runs again", s.Name, pause.Member)
	}
	if end := SoakEnd(s.rollout); seen.Now.Before(end) {
		return v1alpha1.Waiting, fmt.Sprintf("Stage %s must stay healthy until %s", s.Name, inUTC(end))
	}
	return s.pass(&metav1.Time{Time: seen.Now})
}

// pass keeps the stage current until the next may begin, so that a failure after its soak still holds that one back.
func (s stage) pass(now *metav1.Time) (v1alpha1.Phase, string) {
	if s.index+1 == len(s.rollout.Status.Stages) {
		s.Passed = now
		return v1alpha1.Completed, ""
	}
	next := stageAt(s.rollout, s.index+1)
	if len(s.Done) == 0 && s.rollout.Spec.Undo == "" && !next.deserted() {
		next.ask("no cluster of stage "+s.Name+" is done", "stage "+s.Name)
	} else {
		next.Question = nil
	}
	if !next.approved() {
		return next.awaitApproval()
	}
	s.Passed, next.Began = now, now
	return next.progress()
}

func (s stage) sawAllHealthy(seen Observation) bool {
	doubtful := func(name string) bool {
		return seen.Members[name].Condition == Unknown || seen.Members[name].relapse() != ""
	}
	return (seen.Queried || s.spec.HealthQuery == "") && seen.Unanswered == "" &&
		!slices.ContainsFunc(s.edited(), doubtful)
}

// unproven keeps the gates shut, and leaves the soak running: the fault is not known to be the member's.
func (s stage) unproven(seen Observation) (v1alpha1.Phase, string) {
	if seen.Unanswered != "" {
		return v1alpha1.Waiting, fmt.Sprintf("The health of stage %s is not known, because %s",
			s.Name, text.Clip(seen.Unanswered, maxReason))
	}
	for _, name := range s.edited() {
		if status, observed := seen.Members[name]; observed && status.Condition == Unknown {
			return v1alpha1.Waiting, fmt.Sprintf("The health of stage %s is not known, because %s cannot be read: %s",
				s.Name, name, text.Clip(status.Reason, maxReason))
		}
	}
	return s.progress()
}

func (s stage) progress() (v1alpha1.Phase, string) {
	count := fmt.Sprintf("Stage %s has %s", s.Name, s.share())
	moves := func(m v1alpha1.Member) bool {
		return m.State == v1alpha1.MemberUpdating && !m.Failed || m.State == v1alpha1.MemberStarting && m.Reason == ""
	}
	waits := func(m v1alpha1.Member) bool { return m.State != v1alpha1.MemberFailed && m.Reason != "" }
	waiting := collect.Find(s.Members, waits)
	if waiting == nil || slices.ContainsFunc(s.Members, moves) {
		return v1alpha1.Progressing, count
	}
	return v1alpha1.Waiting, fmt.Sprintf("%s, and waits for %s: %s", count, Title(waiting), waiting.Reason)
}

func (s stage) share() string { return share(len(s.Done), Size(s.StageStatus)) }

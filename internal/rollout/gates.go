package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/text"
)

// judge opens the gates after the stage if it can, and says how the rollout stands.
func (s stage) judge(index int, look Look) (v1alpha1.Phase, string) {
	name := s.rollout.Name
	if !s.finished() || s.halted() || look.Unhealthy != "" {
		s.HealthySince = nil
	}
	switch {
	case s.halted():
		failed := Failures(s.StageStatus)
		return v1alpha1.Halted, fmt.Sprintf("%s failed in stage %s. %s: %s",
			text.Count(len(failed), "cluster"), s.Name, Title(&failed[0]), failed[0].Reason)
	case look.Unhealthy != "":
		return v1alpha1.Halted, fmt.Sprintf("Stage %s is not healthy: %s. Its soak begins anew once it is",
			s.Name, text.Clip(look.Unhealthy, maxReason))
	case s.controls.Mistake != "":
		return v1alpha1.Paused, "No further cluster starts, because " + s.controls.Mistake
	case s.controls.Paused:
		return v1alpha1.Paused, "No further cluster starts until you run aksflow rollout resume " + name
	case s.Began == nil:
		return v1alpha1.Waiting, s.needsApproval()
	case !s.finished():
		return s.progress()
	case !s.sawAllHealthy(look):
		return s.unproven(look)
	}
	s.HealthySince = cmp.Or(s.HealthySince, &metav1.MicroTime{Time: look.Now})
	if end := s.HealthySince.Add(cmp.Or(s.spec.Soak, &metav1.Duration{}).Duration); look.Now.Before(end) {
		return v1alpha1.Waiting,
			fmt.Sprintf("Stage %s must stay healthy until %s", s.Name, end.UTC().Format(time.DateTime+" MST"))
	}
	if index+1 == len(s.rollout.Status.Stages) {
		s.Passed = &metav1.Time{Time: look.Now}
		return v1alpha1.Completed, ""
	}
	// The stage stays current until then, so that a failure after its soak still keeps the next one back.
	next := stageAt(s.rollout, index+1)
	if !next.approved() {
		return v1alpha1.Waiting, next.needsApproval()
	}
	s.Passed, next.Began = &metav1.Time{Time: look.Now}, &metav1.Time{Time: look.Now}
	return next.progress()
}

func (s stage) needsApproval() string {
	return fmt.Sprintf("Stage %s needs approval. Run aksflow rollout approve %s", s.Name, s.rollout.Name)
}

func (s stage) sawAllHealthy(look Look) bool {
	return (look.Queried || s.spec.HealthQuery == "") &&
		!slices.ContainsFunc(s.Done, func(name string) bool {
			return look.Members[name].Condition == Unknown || relapse(look.Members[name]) != ""
		})
}

// unproven keeps the gates shut, and leaves the soak running: the fault is not known to be the member's.
func (s stage) unproven(look Look) (v1alpha1.Phase, string) {
	for _, name := range s.Done {
		if seen, looked := look.Members[name]; looked && seen.Condition == Unknown {
			return v1alpha1.Waiting, fmt.Sprintf("The health of stage %s is not known, because %s cannot be read: %s",
				s.Name, name, text.Clip(seen.Reason, maxReason))
		}
	}
	return s.progress()
}

func (s stage) progress() (v1alpha1.Phase, string) {
	count := fmt.Sprintf("Stage %s has %d of %s done", s.Name, len(s.Done), text.Count(Size(s.StageStatus), "cluster"))
	moves := func(m v1alpha1.Member) bool {
		return m.State == v1alpha1.MemberUpdating && !m.Failed || m.State == v1alpha1.MemberStarting && m.Reason == ""
	}
	i := slices.IndexFunc(s.Members, func(m v1alpha1.Member) bool {
		return m.State != v1alpha1.MemberFailed && m.Reason != ""
	})
	if i < 0 || slices.ContainsFunc(s.Members, moves) {
		return v1alpha1.Progressing, count
	}
	return v1alpha1.Waiting, fmt.Sprintf("%s, and waits for %s: %s", count, Title(&s.Members[i]), s.Members[i].Reason)
}

// Title names a member in Azure, and by its config.
func Title(m *v1alpha1.Member) string {
	if m.ClusterName == "" || m.ClusterName == m.Name {
		return m.Name
	}
	return m.ClusterName + " (" + m.Name + ")"
}

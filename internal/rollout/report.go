package rollout

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/text"
)

// Report sets the phase, the totals and the conditions. A rollout that has ended gets a message of its own.
func Report(r *v1alpha1.Rollout, phase v1alpha1.Phase, message string, now time.Time) {
	s := &r.Status
	s.Phase, s.Message, s.ObservedGeneration = phase, message, r.Generation
	s.Done, s.Failed, s.Skipped, s.Total = 0, 0, 0, 0
	for i := range s.Stages {
		stage := &s.Stages[i]
		s.Done, s.Failed, s.Skipped, s.Total = s.Done+len(stage.Done), s.Failed+len(Failures(stage)),
			s.Skipped+len(stage.Skipped), s.Total+Size(stage)
	}
	if phase.Ended() {
		s.Message = fmt.Sprintf("%s with %d of %s done", phase, s.Done, text.Count(s.Total, "cluster"))
		if s.Failed+s.Skipped > 0 {
			s.Message += fmt.Sprintf(", %d failed and %d skipped", s.Failed, s.Skipped)
		}
	}
	// The names and their meanings are those that Flux, Argo CD and kstatus read.
	stalled := phase == v1alpha1.Halted || phase == v1alpha1.Aborted || phase == v1alpha1.Completed && s.Failed > 0
	for _, c := range []struct {
		name  string
		holds bool
	}{
		{"Ready", phase == v1alpha1.Completed && !stalled},
		{"Reconciling", !phase.Ended() && !stalled},
		{"Stalled", stalled},
	} {
		meta.SetStatusCondition(&s.Conditions, metav1.Condition{
			Type: c.name, Status: map[bool]metav1.ConditionStatus{
				true: metav1.ConditionTrue, false: metav1.ConditionFalse,
			}[c.holds],
			Reason: string(phase), Message: s.Message, ObservedGeneration: r.Generation,
			LastTransitionTime: metav1.Time{Time: now},
		})
	}
}

// Message is the status's, or says that there is none yet.
func Message(r *v1alpha1.Rollout) string {
	return cmp.Or(r.Status.Message, "No worker has taken it up yet. If that lasts, run aksflow doctor")
}

// StateOf is a member's state as people are told of it.
func StateOf(m *v1alpha1.Member) string {
	if m.Failed && m.State != v1alpha1.MemberFailed {
		return "retrying"
	}
	return strings.ToLower(string(m.State))
}

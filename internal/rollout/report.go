package rollout

import (
	"cmp"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/text"
)

// Report sets the phase, the totals and the conditions. A rollout that has ended gets a message of its own.
func Report(r *v1alpha1.Rollout, phase v1alpha1.Phase, message string, now time.Time) {
	s := &r.Status
	s.Phase, s.Message = phase, message
	s.ObservedGeneration = r.Generation
	s.Done, s.Failed, s.Skipped, s.Total = 0, 0, 0, 0
	for _, stage := range Summarize(r).Stages {
		s.Done += stage.Done
		s.Failed += stage.Failed
		s.Skipped += stage.Skipped
		s.Total += stage.Total
	}
	if phase.Ended() {
		s.Message = fmt.Sprintf("%s with %s", phase, share(s.Done, s.Total))
		if s.Failed+s.Skipped > 0 {
			s.Message += fmt.Sprintf(", %d failed and %d skipped", s.Failed, s.Skipped)
		}
	}
	set := func(name string, holds bool) {
		condition := metav1.Condition{
			Type: name, Status: metav1.ConditionFalse, Reason: string(phase), Message: s.Message,
			ObservedGeneration: r.Generation, LastTransitionTime: metav1.Time{Time: now},
		}
		if holds {
			condition.Status = metav1.ConditionTrue
		}
		meta.SetStatusCondition(&s.Conditions, condition)
	}
	// The names and their meanings are those that Flux, Argo CD and kstatus read.
	stalled := phase == v1alpha1.Halted || phase == v1alpha1.Aborted || phase == v1alpha1.Completed && s.Failed > 0
	set(api.ConditionReady, phase == v1alpha1.Completed && !stalled)
	set(api.ConditionReconciling, !phase.Ended() && !stalled)
	set(api.ConditionStalled, stalled)
}

// Message is the status's, or says that there is none yet.
func Message(r *v1alpha1.Rollout) string {
	return cmp.Or(r.Status.Message, "No worker has taken it up yet. If that lasts, run aksflow doctor")
}

// Summary is how a rollout stands. Its size does not depend on the number of members.
type Summary struct {
	Phase   v1alpha1.Phase `json:"phase"`
	Message string         `json:"message"`
	Stages  []StageSummary `json:"stages,omitempty"`
	// WakeAfter is how long the workflow may sleep. With zero it goes on at once, as it did in earlier releases.
	WakeAfter time.Duration `json:"wakeAfter,omitempty"`
}

// StageSummary is how a stage stands.
type StageSummary struct {
	Name    string `json:"name"`
	State   string `json:"state"`
	Done    int    `json:"done"`
	Failed  int    `json:"failed"`
	Skipped int    `json:"skipped"`
	Total   int    `json:"total"`
}

// Summarize leaves WakeAfter to the caller.
func Summarize(r *v1alpha1.Rollout) Summary {
	summary := Summary{Phase: r.Status.Phase, Message: r.Status.Message}
	for _, s := range r.Status.Stages {
		state := "not begun"
		switch {
		case s.Passed != nil:
			state = "passed " + inUTC(s.Passed.Time)
		case s.HealthySince != nil:
			state = "healthy since " + inUTC(s.HealthySince.Time)
		case s.Began != nil:
			state = "began " + inUTC(s.Began.Time)
		}
		summary.Stages = append(summary.Stages, StageSummary{
			Name: s.Name, State: state,
			Done: len(s.Done), Failed: len(Failures(&s)), Skipped: len(s.Skipped), Total: Size(&s),
		})
	}
	return summary
}

func share(done, total int) string {
	return fmt.Sprintf("%d of %s done", done, text.Count(total, "cluster"))
}

func inUTC(t time.Time) string { return t.UTC().Format(time.DateTime + " MST") }

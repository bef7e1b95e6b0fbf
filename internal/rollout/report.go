package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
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
	if phase.Ended() && !s.Phase.Ended() {
		s.Ended = &metav1.Time{Time: now}
	}
	s.Phase, s.Message = phase, message
	if phase != v1alpha1.Waiting {
		s.Asks = ""
	}
	if phase == v1alpha1.Halted && ControlsOf(r).Paused {
		s.Message = fmt.Sprintf("It is paused too, until you run aksflow rollout resume %s. %s", r.Name, message)
	}
	s.ObservedGeneration = r.Generation
	s.Done, s.Partial, s.Failed, s.Skipped, s.Total = 0, 0, 0, 0, 0
	for _, stage := range Summarize(r).Stages {
		s.Done += stage.Done
		s.Partial += stage.Partial
		s.Failed += stage.Failed
		s.Skipped += stage.Skipped
		s.Total += stage.Total
	}
	if phase.Ended() {
		s.Message = fmt.Sprintf("%s with %s", phase, share(s.Done, s.Total))
		if s.Partial > 0 {
			s.Message += fmt.Sprintf(", %d partial", s.Partial)
		}
		if s.Failed+s.Skipped > 0 {
			s.Message += fmt.Sprintf(", %d failed and %d skipped", s.Failed, s.Skipped)
		}
		s.Message += stragglers(r)
		if s.UndoneBy != "" {
			s.Message += ". Rollout " + s.UndoneBy + " was started to take it back"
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
	stalled := phase == v1alpha1.Halted || phase == v1alpha1.Aborted ||
		phase == v1alpha1.Completed && s.Failed+s.Partial > 0
	set(api.ConditionReady, phase == v1alpha1.Completed && !stalled)
	set(api.ConditionReconciling, !phase.Ended() && !stalled)
	set(api.ConditionStalled, stalled)
}

// stragglers names the members of a rollout that has ended which are not done.
func stragglers(r *v1alpha1.Rollout) (sentences string) {
	if failed := AllFailures(r); failed != nil {
		sentences = ". Failed: " + titles(failed)
	}
	var partial []v1alpha1.Member
	for _, s := range r.Status.Stages {
		partial = append(partial, Partial(&s)...)
	}
	if partial != nil {
		sentences += ". Partial: " + titles(partial)
	}
	if busy := slices.DeleteFunc(Unfinished(r), hasFailed); len(busy) > 0 {
		sentences += ". Not finished yet: " + titles(busy)
	}
	return sentences
}

// failures names the failed members of a stage, and gives the reason of the first.
func (s stage) failures() string {
	failed := Failures(s.StageStatus)
	message := fmt.Sprintf("%s failed in stage %s", text.Count(len(failed), "cluster"), s.Name)
	if len(failed) > 1 {
		message += ": " + titles(failed)
	}
	return fmt.Sprintf("%s. %s: %s", message, Title(&failed[0]), failed[0].Reason)
}

// State is a rollout's phase as people are told of it.
type State string

// The states that say more than the phase. Each other one is a phase.
const (
	New                   State = "New"
	HaltedAndPaused       State = "Halted and paused"
	CompletedWithFailures State = "Completed with failures"
	CompletedInPart       State = "Completed in part"
)

// StateOfRollout chooses it.
func StateOfRollout(r *v1alpha1.Rollout) State {
	switch s := &r.Status; {
	case s.Phase == v1alpha1.Halted && ControlsOf(r).Paused:
		return HaltedAndPaused
	case s.Phase == v1alpha1.Completed && s.Failed > 0:
		return CompletedWithFailures
	case s.Phase == v1alpha1.Completed && s.Partial > 0:
		return CompletedInPart
	}
	return cmp.Or(State(r.Status.Phase), New)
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
	// State says more than Phase. An earlier release gave none.
	State State `json:"state,omitempty"`
	// Following says that the rollout has ended, and that members are still updating.
	Following bool `json:"following,omitempty"`
	// WakeAfter is how long the workflow may sleep. With zero it goes on at once, as it did in earlier releases.
	WakeAfter time.Duration `json:"wakeAfter,omitempty"`
}

// StageSummary is how a stage stands.
type StageSummary struct {
	Name    string `json:"name"`
	State   string `json:"state"`
	Done    int    `json:"done"`
	Partial int    `json:"partial,omitempty"`
	Failed  int    `json:"failed"`
	Skipped int    `json:"skipped"`
	Total   int    `json:"total"`
}

// Summarize leaves WakeAfter to the caller.
func Summarize(r *v1alpha1.Rollout) Summary {
	summary := Summary{
		Phase: r.Status.Phase, State: StateOfRollout(r), Message: r.Status.Message,
		Following: r.Status.Phase.Ended() && !Over(r),
	}
	for _, spec := range r.Spec.Stages {
		s := *StageNamed(r, spec.Name) // One that waits to start has no members yet.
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
			Name: spec.Name, State: state,
			Done: len(s.Done), Partial: len(s.Partial),
			Failed: len(Failures(&s)), Skipped: len(s.Skipped), Total: Size(&s),
		})
	}
	return summary
}

// Credit says who has approved a stage and why, or is empty if that is not known.
func Credit(approval *v1alpha1.StageApproval) string {
	if approval == nil || approval.By+approval.Reason == "" {
		return ""
	}
	return strings.TrimSuffix(fmt.Sprintf("by %s: %s", cmp.Or(approval.By, "somebody unknown"), approval.Reason), ": ")
}

func share(done, total int) string {
	return fmt.Sprintf("%d of %s done", done, text.Count(total, "cluster"))
}

func inUTC(t time.Time) string { return t.UTC().Format(time.DateTime + " MST") }

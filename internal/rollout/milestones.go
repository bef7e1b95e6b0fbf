package rollout

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/text"
)

// Milestone is something that people are told of once.
type Milestone struct {
	// ID is the same whenever it is worked out, and no other milestone of the rollout has it.
	ID    string
	Time  time.Time
	Phase v1alpha1.Phase
	// State is set for a halt and for the end.
	State State
	// Stage is nil for one that is about the whole rollout.
	Stage   *v1alpha1.Stage
	Message string
	// Next is what a person should do, if that is more than to look.
	Next Action
	// Approval is set if a stage has begun which needed one.
	Approval *v1alpha1.StageApproval
}

// Milestones returns those that the status shows, in order.
func Milestones(r *v1alpha1.Rollout, now time.Time) (all []Milestone) {
	for i := range r.Status.Stages {
		s := stageAt(r, i)
		if s.Began != nil {
			all = append(all, Milestone{
				ID: "began." + s.Name, Time: s.Began.Time, Phase: v1alpha1.Progressing, Stage: s.spec, Approval: s.Approval,
				Message: fmt.Sprintf("Stage %s has begun, with %s", s.Name, text.Count(Size(s.StageStatus), "cluster")),
			})
		}
		if r.Status.Asks == s.Name {
			id := "approval." + s.Name
			if s.Question != nil {
				id += fmt.Sprint(".", len(s.Accepted))
			}
			all = append(all, Milestone{
				ID: id, Time: now, Phase: v1alpha1.Waiting, Stage: s.spec, Next: Approve, Message: s.request(),
			})
		}
		if s.Passed != nil {
			all = append(all, Milestone{
				ID: "passed." + s.Name, Time: s.Passed.Time, Phase: v1alpha1.Progressing, Stage: s.spec,
				Message: fmt.Sprintf("Stage %s has passed, with %s", s.Name, s.share()),
			})
		}
	}
	whole := Milestone{ID: "ended", Phase: r.Status.Phase, State: StateOfRollout(r), Message: r.Status.Message}
	stalled := meta.FindStatusCondition(r.Status.Conditions, api.ConditionStalled)
	switch {
	case whole.Phase == v1alpha1.Halted && stalled != nil:
		whole.Time = stalled.LastTransitionTime.Time
		whole.ID = fmt.Sprint("halted.", whole.Time.Unix())
		if i := Current(r); i >= 0 {
			whole.Stage = &r.Spec.Stages[i]
		}
	case r.Status.Ended != nil:
		whole.Time = r.Status.Ended.Time
	default:
		return all
	}
	return append(all, whole)
}

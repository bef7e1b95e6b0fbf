package rollout

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/text"
)

// Milestone is something that people are told of once.
type Milestone struct {
	// ID is the same whenever it is worked out.
	ID    string
	Time  time.Time
	Phase v1alpha1.Phase
	// Stage is nil for one that is about the whole rollout.
	Stage   *v1alpha1.Stage
	Message string
	// Command is the one of aksflow rollout that comes next.
	Command string
	// Approval is set if a stage has begun which needed one.
	Approval *v1alpha1.StageApproval
}

// Milestones returns those that the status shows, in order.
func Milestones(r *v1alpha1.Rollout, now time.Time) (all []Milestone) {
	add := func(id string, m Milestone) {
		m.ID, m.Command = string(r.UID)+"."+id, cmp.Or(m.Command, "status")
		all = append(all, m)
	}
	for i := range r.Status.Stages {
		s := stageAt(r, i)
		if s.Began != nil {
			message := fmt.Sprintf("Stage %s has begun, with %s", s.Name, text.Count(Size(s.StageStatus), "cluster"))
			add("began."+s.Name, Milestone{
				Time: s.Began.Time, Phase: v1alpha1.Progressing, Stage: s.spec, Message: message, Approval: s.Approval,
			})
		} else if r.Status.Message == s.needsApproval() {
			add("approval."+s.Name, Milestone{
				Time: now, Phase: v1alpha1.Waiting, Stage: s.spec,
				Message: "Stage " + s.Name + " needs approval",
				Command: "approve",
			})
		}
		if s.Passed != nil {
			message := fmt.Sprintf("Stage %s has passed, with %d of %s done",
				s.Name, len(s.Done), text.Count(Size(s.StageStatus), "cluster"))
			add("passed."+s.Name, Milestone{
				Time: s.Passed.Time, Phase: v1alpha1.Progressing, Stage: s.spec, Message: message,
			})
		}
	}
	whole := Milestone{Time: now, Phase: r.Status.Phase, Message: r.Status.Message}
	if stalled := meta.FindStatusCondition(r.Status.Conditions, api.ConditionStalled); whole.Phase == v1alpha1.Halted &&
		stalled != nil {
		if i := Current(r); i >= 0 {
			whole.Stage = &r.Spec.Stages[i]
		}
		whole.Time = stalled.LastTransitionTime.Time
		add("halted."+strconv.FormatInt(whole.Time.Unix(), 10), whole)
	} else if whole.Phase.Ended() {
		add("ended", whole)
	}
	return all
}

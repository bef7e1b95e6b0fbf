package workflows

import (
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/rollout"
)

func halted(rollout.Ref) (rollout.Summary, error) {
	return rollout.Summary{Phase: v1alpha1.Halted, Message: "1 cluster failed", WakeAfter: time.Minute}, nil
}

func TestALongRolloutContinuesAsNew(t *testing.T) {
	t.Parallel()
	env := notifying()
	env.RegisterActivityWithOptions(halted, activity.RegisterOptions{Name: rollout.Activity})
	env.RegisterDelayedCallback(func() { env.SetContinueAsNewSuggested(true) }, 10*time.Minute)
	env.ExecuteWorkflow(TypeRollOut, rollout.Ref{Name: "q1"})
	if err := env.GetWorkflowError(); !workflow.IsContinueAsNewError(err) {
		t.Errorf("the run ended with %v", err)
	}
}

func TestARolloutThatIsCancelledInItsSleepEnds(t *testing.T) {
	t.Parallel()
	env := notifying()
	env.RegisterActivityWithOptions(halted, activity.RegisterOptions{Name: rollout.Activity})
	env.RegisterDelayedCallback(env.CancelWorkflow, 90*time.Second)
	env.ExecuteWorkflow(TypeRollOut, rollout.Ref{Name: "q1"})
	if err := env.GetWorkflowError(); !temporal.IsCanceledError(err) {
		t.Errorf("the run ended with %v", err)
	}
}

func TestManyWakesAtOnceAreOneDecision(t *testing.T) {
	t.Parallel()
	env := notifying()
	var decisions []time.Duration
	began := env.Now()
	env.RegisterActivityWithOptions(func(ref rollout.Ref) (rollout.Summary, error) {
		decisions = append(decisions, env.Now().Sub(began))
		if len(decisions) == 3 {
			return rollout.Summary{Phase: v1alpha1.Completed}, nil
		}
		return halted(ref)
	}, activity.RegisterOptions{Name: rollout.Activity})
	env.RegisterDelayedCallback(func() {
		for range 10 {
			env.SignalWorkflowSkippingWorkflowTask(SignalWake, nil)
		}
		env.SignalWorkflow(SignalWake, nil)
	}, time.Second)
	env.ExecuteWorkflow(TypeRollOut, rollout.Ref{Name: "q1"})
	if len(decisions) != 3 || decisions[1] != time.Second || decisions[2] != time.Second+time.Minute {
		t.Errorf("it decided after %v (%v)", decisions, env.GetWorkflowError())
	}
}

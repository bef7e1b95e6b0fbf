package workflows

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/mock"
	"go.temporal.io/sdk/activity"
	temporallog "go.temporal.io/sdk/log"
	sdktestsuite "go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"

	"github.com/aksflow/aksflow/activities"
	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/run"
)

// script stands in for the activities, whose faults and timing cannot be had from the real ones.
type script struct {
	step, sync func() error
	// settles has a plan end the run if it may.
	settles bool
	// unversioned has the run go as if a worker of an earlier release had taken its decisions.
	unversioned bool
	// stepTime and syncTime pass on the workflow's clock.
	stepTime, syncTime time.Duration

	// messages are those of Sync, and finishes the endings that Finish was given.
	messages []string
	finishes []run.Ending
}

var twoStages = plan.Plan{Stages: [][]plan.Step{
	{
		{Kind: plan.UpdateTags, Action: "update tags"}, {Kind: plan.UpdateTags, Action: "do more"},
	}, {{Kind: plan.UpdateTags, Action: "do the rest"}},
}}

func (s *script) run(t *testing.T, first plan.Plan) (outcome api.Outcome) {
	t.Helper()
	var suite sdktestsuite.WorkflowTestSuite
	suite.SetLogger(temporallog.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env := suite.NewTestWorkflowEnvironment()
	call := func(f func() error) error {
		if f == nil {
			return nil
		}
		return f()
	}
	step := func(context.Context, run.StepInput) error { return call(s.step) }
	sync := func(_ context.Context, in run.SyncInput) error {
		s.messages = append(s.messages, in.Message)
		return call(s.sync)
	}
	for name, fake := range map[string]any{
		activities.Plan: func(_ context.Context, in run.PlanInput) (out run.PlanOutput, _ error) {
			if out.Fingerprint = "1"; in.Fingerprint == "" {
				out.Plan = first
			} else if s.settles && in.Settle != nil {
				out.Settled = &run.FinishOutput{Outcome: in.Settle.Outcome}
			}
			return out, nil
		},
		string(plan.UpdateTags): step,
		activities.Sync:         sync,
		activities.Finish: func(_ context.Context, in run.FinishInput) (run.Ending, error) {
			s.finishes = append(s.finishes, in.Ending)
			return in.Ending, nil
		},
	} {
		env.RegisterActivityWithOptions(fake, activity.RegisterOptions{Name: name})
	}
	if s.stepTime > 0 {
		env.OnActivity(string(plan.UpdateTags), mock.Anything, mock.Anything).After(s.stepTime).Return(step)
		env.OnActivity(activities.Sync, mock.Anything, mock.Anything).After(s.syncTime).Return(sync)
	}
	if s.unversioned {
		env.OnGetVersion(mock.Anything, workflow.DefaultVersion, 1).Return(workflow.DefaultVersion)
	}
	env.ExecuteWorkflow(UpdateCluster, configs.Ref{Name: "c"})
	var result run.Progress
	_ = env.GetWorkflowResult(&result) // A failed run has none.
	return result.Outcome
}

var oneStep = plan.Plan{Stages: twoStages.Stages[1:]}

func TestAPanicFailsOnlyItsRunAndSaysSo(t *testing.T) {
	t.Parallel()
	var tries int
	s := script{step: func() error { tries++; panic("odd cluster") }}
	s.run(t, oneStep)
	if ending := s.finishes[0]; ending.Outcome != api.OutcomeBlocked || !strings.Contains(ending.Message,
		"internal error") || !strings.Contains(ending.Message, "odd cluster") || tries != 1 {
		t.Errorf("after %d tries the run ended as %+v", tries, ending)
	}
}

func TestAMirrorThatAlwaysFailsDoesNotFailTheUpdate(t *testing.T) {
	t.Parallel()
	s := script{sync: func() error { return errors.New("webhook down") }}
	if outcome := s.run(t, oneStep); outcome != api.OutcomeSettled {
		t.Errorf("the run ended as %q", outcome)
	}
}

func TestThePlanKnowsTheFirstMessageOfItsRun(t *testing.T) {
	t.Parallel()
	s := script{stepTime: time.Minute, syncTime: time.Second}
	if s.run(t, twoStages); s.messages[0] != twoStages.FirstProgress().Message("c") {
		t.Errorf("the run began with %q, and the plan stored %q", s.messages[0], twoStages.FirstProgress().Message("c"))
	}
}

func TestTheLastPlanEndsTheRunUnlessAMessageCouldLandAfterThat(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		script
		finishes int
	}{
		"the message has landed":    {script{settles: true, stepTime: time.Minute, syncTime: time.Second}, 0},
		"the message is on its way": {script{settles: true, stepTime: time.Second, syncTime: 5 * time.Second}, 1},
		"an old worker got the answer": {
			script{settles: true, unversioned: true, stepTime: time.Minute, syncTime: time.Second}, 1,
		},
		"the plan is an old worker's": {script{stepTime: time.Minute, syncTime: time.Second}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if outcome := test.run(t, oneStep); outcome != api.OutcomeSettled || len(test.script.finishes) != test.finishes {
				t.Errorf("the run ended as %q, with Finish given %+v", outcome, test.script.finishes)
			}
		})
	}
}

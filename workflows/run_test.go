package workflows

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"

	"go.temporal.io/sdk/activity"
	temporallog "go.temporal.io/sdk/log"
	sdktestsuite "go.temporal.io/sdk/testsuite"

	"github.com/aksflow/aksflow/activities"
	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/plan"
)

// These faults cannot be had from the real activities, so they are scripted.
func runWith(t *testing.T, step, sync func() error) activities.Ending {
	t.Helper()
	var suite sdktestsuite.WorkflowTestSuite
	suite.SetLogger(temporallog.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env := suite.NewTestWorkflowEnvironment()
	var ending activities.Ending
	for name, fake := range map[string]any{
		activities.Plan: func(_ context.Context, in activities.PlanInput) (out activities.PlanOutput, _ error) {
			if out.Fingerprint = "1"; in.Fingerprint == "" {
				out.Stages = [][]plan.Step{{{Kind: plan.UpdateTags, Action: "update tags"}}}
			}
			return out, nil
		},
		string(plan.UpdateTags): func(context.Context, activities.StepInput) error { return step() },
		activities.Sync:         func(context.Context, activities.SyncInput) error { return sync() },
		activities.Finish: func(_ context.Context, in activities.FinishInput) (activities.Ending, error) {
			ending = in.Ending
			return ending, nil
		},
	} {
		env.RegisterActivityWithOptions(fake, activity.RegisterOptions{Name: name})
	}
	env.ExecuteWorkflow(UpdateCluster, configs.Ref{Name: "c"})
	return ending
}

func TestAPanicFailsOnlyItsRunAndSaysSo(t *testing.T) {
	t.Parallel()
	var tries int
	ending := runWith(t, func() error { tries++; panic("odd cluster") }, func() error { return nil })
	if ending.Outcome != api.OutcomeBlocked || !strings.Contains(ending.Message, "internal error") || !strings.Contains(ending.Message, "odd cluster") || tries != 1 {
		t.Errorf("after %d tries the run ended as %+v", tries, ending)
	}
}

func TestAMirrorThatAlwaysFailsDoesNotFailTheUpdate(t *testing.T) {
	t.Parallel()
	if ending := runWith(t, func() error { return nil }, func() error { return errors.New("webhook down") }); ending.Outcome != api.OutcomeSettled {
		t.Errorf("the run ended as %+v", ending)
	}
}

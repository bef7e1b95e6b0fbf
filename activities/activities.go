// Package activities lets Temporal call [run.Runner]: it adds heartbeats and deadlines, turns
// failures into Temporal's errors, and tells people what a run has recorded.
package activities

import (
	"context"
	"time"

	"go.temporal.io/sdk/activity"
	sdkworker "go.temporal.io/sdk/worker"

	"github.com/aksflow/aksflow/internal/inputs"
	"github.com/aksflow/aksflow/internal/metrics"
	"github.com/aksflow/aksflow/internal/notify"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/run"
)

// The names of the activities that are not steps. A step's is its kind.
const (
	Plan   = "Plan"
	Sync   = "Sync"
	Finish = "Finish"
)

// planTimeout is how long planning outwaits transient errors before the run is blocked.
const planTimeout = 10 * time.Minute

type activities struct {
	runner      *run.Runner
	stepTimeout time.Duration
}

// Register adds every activity to a worker. A step that takes longer than stepTimeout
// is slow while Azure works on it, and otherwise fails its run.
func Register(
	registry sdkworker.ActivityRegistry, reader *inputs.Reader, sender *notify.Sender, stepTimeout time.Duration,
) {
	a := &activities{stepTimeout: stepTimeout, runner: NewRunner(reader, sender)}
	sender.Register(registry)
	registry.RegisterActivityWithOptions(a.plan, activity.RegisterOptions{Name: Plan})
	registry.RegisterActivityWithOptions(a.sync, activity.RegisterOptions{Name: Sync})
	registry.RegisterActivityWithOptions(a.finish, activity.RegisterOptions{Name: Finish})
	for _, kind := range plan.Kinds {
		registry.RegisterActivityWithOptions(a.step, activity.RegisterOptions{Name: string(kind)})
	}
}

// NewRunner returns a runner that works in Kubernetes, and tells people of its runs.
func NewRunner(reader *inputs.Reader, sender *notify.Sender) *run.Runner {
	return &run.Runner{
		Planner:  &reader.Planner,
		Objects:  objects{reader.Configs, reader},
		Audience: audience{store: reader.Configs, rancher: reader.Rancher, sender: sender},
	}
}

func (a *activities) plan(ctx context.Context, in run.PlanInput) (out run.PlanOutput, _ error) {
	if activity.GetInfo(ctx).Attempt > 1 {
		in.Settle = nil // The last attempt may have said why it is late, and that message could land after the end.
	}
	distrustIfRepeated(ctx, &in.Ticket)
	err := supervise(ctx, "planning", planTimeout, func(ctx context.Context, limit *timeLimit) (err error) {
		out, err = a.runner.Plan(ctx, callOf(ctx, 0, limit), in)
		return err
	})
	return out, forTemporal(err)
}

func (a *activities) step(ctx context.Context, in run.StepInput) (out run.StepOutput, _ error) {
	distrustIfRepeated(ctx, &in.Ticket)
	err := supervise(ctx, "the step", a.stepTimeout, func(ctx context.Context, limit *timeLimit) (err error) {
		out, err = a.runner.Step(ctx, callOf(ctx, in.Number, limit), in)
		outcome := "done"
		if out.Failure != nil {
			outcome = string(out.Failure.Outcome)
		} else if err != nil {
			outcome = "interrupted"
		}
		took := time.Since(activity.GetInfo(ctx).ScheduledTime)
		metrics.Steps.WithLabelValues(string(in.Step.Kind), outcome).Observe(took.Seconds())
		return err
	})
	return out, forTemporal(err, out.RequestIDs...)
}

func (a *activities) sync(ctx context.Context, in run.SyncInput) error {
	distrustIfRepeated(ctx, &in.Ticket)
	return forTemporal(a.runner.Sync(ctx, runID(ctx), in))
}

func (a *activities) finish(ctx context.Context, in run.FinishInput) (out run.FinishOutput, _ error) {
	err := keepAlive(ctx, func(ctx context.Context) error {
		reset, err := resetOf(ctx, in)
		if err == nil {
			out, err = a.runner.Finish(ctx, runID(ctx), in, reset)
		}
		return err
	})
	return out, forTemporal(err)
}

// distrustIfRepeated drops the config's version, since an earlier attempt at the activity may have changed the record.
func distrustIfRepeated(ctx context.Context, t *run.Ticket) {
	if activity.GetInfo(ctx).Attempt > 1 {
		t.Version = ""
	}
}

func callOf(ctx context.Context, step int, limit *timeLimit) run.Call {
	causes := newCauses(ctx, step)
	return run.Call{
		RunID: runID(ctx), Working: limit.extend, Waiting: func(cause string) { causes.Waiting(limit.explain(cause)) },
	}
}

func runID(ctx context.Context) string { return activity.GetInfo(ctx).WorkflowExecution.RunID }

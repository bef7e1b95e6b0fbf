package workflows

import (
	"cmp"
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/aksflow/aksflow/activities"
	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/run"
)

// execution drives one [run.Run] with activities. It is that run's [run.Driver].
type execution struct {
	run.Run
	ctx    workflow.Context
	mirror mirror
	// planning is why the plan activity is held up, if it is.
	planning string
	// published is when the progress last changed.
	published time.Time
	// ended is the ending that the config has recorded, or nil.
	ended *run.FinishOutput
}

func execute(ctx workflow.Context, ref configs.Ref, deletion bool) (run.Progress, error) {
	info := workflow.GetInfo(ctx)
	x := &execution{ctx: ctx, Run: run.Run{
		Ticket:   run.Ticket{Ref: ref, Attempt: info.OriginalRunID}, // A reset keeps the original ID.
		Deletion: deletion,
		Started:  info.WorkflowStartTime,
	}}
	if err := x.answerQueries(ctx); err != nil {
		return x.Progress, err
	}
	// A cancelled run must still leave the config and Rancher telling the truth.
	lasting, _ := workflow.NewDisconnectedContext(ctx)
	x.listenForCauses(lasting)
	x.startMirror(lasting)
	x.publish(ctx)
	ending := x.Converge(x)
	x.stopMirror(lasting)
	return x.finish(lasting, ending)
}

func (x *execution) Now() time.Time { return workflow.Now(x.ctx) }

func (x *execution) Changed() { x.publish(x.ctx) }

func (x *execution) Plan(in run.PlanInput) (out run.PlanOutput, _ *failure.Failure) {
	ctx := longActivity(x.ctx, "Check that nothing is left to do")
	if in.Fingerprint == "" {
		ctx = asNewWork(longActivity(x.ctx, "Compare the spec with Azure"))
	}
	if in.Running != nil {
		ctx = longActivity(x.ctx, "Compare a newer edit with Azure")
	} else if !x.Deletion && x.mirror.idle() {
		in.Settle = new(x.FinishInput(run.Ending{Outcome: api.OutcomeSettled}))
	}
	err := workflow.ExecuteActivity(ctx, activities.Plan, in).Get(ctx, &out)
	x.planning = ""
	if err != nil {
		return out, failedWith(err).Failure
	}
	// During an upgrade, a worker of an earlier release may have got this answer, and run Finish all the same.
	if out.Settled != nil && workflow.GetVersion(ctx, "plan-ends-run", workflow.DefaultVersion, 1) == 1 {
		x.ended = out.Settled
	}
	return out, nil
}

func (x *execution) Apply(stage []run.StepInput, ended func(run.StepInput, run.StepOutput), edited func()) {
	running, selector := len(stage), workflow.NewSelector(x.ctx)
	for _, in := range stage {
		ctx := longActivity(x.ctx, capitalize(in.Step.Action))
		selector.AddFuture(workflow.ExecuteActivity(ctx, string(in.Step.Kind), in), func(step workflow.Future) {
			var out run.StepOutput
			if err := step.Get(ctx, &out); err != nil {
				out = failedWith(err)
			}
			running--
			ended(in, out)
		})
	}
	var newer bool
	selector.AddReceive(workflow.GetSignalChannel(x.ctx, run.SignalEdited),
		func(signals workflow.ReceiveChannel, _ bool) {
			for signals.ReceiveAsync(nil) {
				newer = true
			}
		})
	for running > 0 {
		selector.Select(x.ctx)
		if newer {
			newer = false
			// During an upgrade, a worker of an earlier release may have got the signal, and ignored it.
			if workflow.GetVersion(x.ctx, "edits-beside-steps", workflow.DefaultVersion, 1) == 1 {
				edited()
			}
		}
	}
}

func (x *execution) finish(ctx workflow.Context, ending run.Ending) (run.Progress, error) {
	// The last plan may have ended the run. After a reset to the very end, though, the answer is the
	// old run's, and this one has yet to ask.
	for x.ended == nil || x.ended.RunID != "" && x.ended.RunID != workflow.GetInfo(ctx).WorkflowExecution.RunID {
		x.ended = &run.FinishOutput{}
		ctx := lastActivity(ctx, "Record the outcome: "+outcomeOf(ending.Outcome, x.Progress.Hold))
		if err := workflow.ExecuteActivity(ctx, activities.Finish, x.FinishInput(ending)).Get(ctx, x.ended); err != nil {
			return x.Progress, err
		}
		if x.ended.Authors != nil {
			x.Progress.Authors = *x.ended.Authors
		}
	}
	x.Progress.ShowEnd(*x.ended)
	x.publish(ctx)
	result := x.Progress
	listOutcome(ctx, run.SearchCluster, string(result.Outcome))
	switch result.Outcome {
	case api.OutcomeBlocked, api.OutcomeRefused:
		return result, temporal.NewNonRetryableApplicationError(result.Message, string(result.Outcome), nil, result)
	case api.OutcomeStopped:
		return result, temporal.NewCanceledError(result)
	}
	return result, nil
}

// failedWith reads the failure that an activity has put in its error.
func failedWith(err error) (out run.StepOutput) {
	if temporal.IsCanceledError(err) {
		return run.StepOutput{Failure: &failure.Failure{Outcome: api.OutcomeStopped, Reason: "the run was cancelled"}}
	}
	if failed, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		switch outcome := api.Outcome(failed.Type()); outcome {
		case api.OutcomeBlocked, api.OutcomeRefused, api.OutcomeSuperseded:
			_ = failed.Details(&out) // An earlier release gave only the outcome and the sentence.
			out.Failure = cmp.Or(out.Failure, &failure.Failure{Outcome: outcome, Reason: failed.Message()})
			return out
		}
	}
	return run.StepOutput{Failure: run.InternalError(err.Error())}
}

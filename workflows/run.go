package workflows

import (
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/aksflow/aksflow/activities"
	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/course"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/text"
)

// run is the state of one workflow execution.
type run struct {
	ticket   activities.Ticket
	deletion bool
	progress Progress
	mirror   mirror
	// planning is why the plan activity is held up, if it is.
	planning string
	rounds   course.Rounds
	// published is when the progress last changed.
	published time.Time
	// ended is the ending that the config has recorded, or nil.
	ended *activities.FinishOutput
}

func (r *run) execute(ctx workflow.Context) (Progress, error) {
	if err := r.answerQueries(ctx); err != nil {
		return r.progress, err
	}
	// A cancelled run must still leave the config and Rancher telling the truth.
	lasting, _ := workflow.NewDisconnectedContext(ctx)
	r.listenForCauses(lasting)
	r.startMirror(lasting)
	r.publish(ctx)

	end := r.converge(ctx)
	r.stopMirror(lasting)
	return r.finish(lasting, end)
}

// converge plans and applies until a plan has nothing that may start.
func (r *run) converge(ctx workflow.Context) course.End {
	for {
		p, err := r.plan(ctx)
		if err != nil {
			return course.End{Ending: endingOf(err)}
		}
		if end, ends := r.rounds.EndAt(&p, r.ticket.Name); ends {
			return end
		}
		next := r.progress.add(p.Steps())
		for _, stage := range p.Stages {
			if ending, failed := r.runStage(ctx, stage, next); failed {
				return course.End{Ending: ending}
			}
			next += len(stage)
		}
		if r.deletion && p.Hold == nil {
			return course.Settled() // Its steps saw the cluster or the temporary pools gone.
		}
	}
}

func (r *run) plan(ctx workflow.Context) (plan.Plan, error) {
	options := longActivity(ctx, "Check that nothing is left to do")
	in := activities.PlanInput{Ticket: r.ticket, Deletion: r.deletion}
	if r.ticket.Fingerprint == "" {
		options = asNewWork(longActivity(ctx, "Compare the spec with Azure"))
	}
	if !r.deletion && r.mirrored() {
		in.Settle = new(r.finishInput(ctx, course.Settled()))
	}
	var out activities.PlanOutput
	err := workflow.ExecuteActivity(options, activities.Plan, in).Get(ctx, &out)
	r.planning = ""
	if err == nil {
		r.ticket.Fingerprint, r.progress.Hold, r.progress.Report = out.Fingerprint, out.Hold, out.Report
		r.progress.Authors = out.Authors
	}
	// During an upgrade, a worker of an earlier release may have got this answer, and run Finish all the same.
	if out.Settled != nil && workflow.GetVersion(ctx, "plan-ends-run", workflow.DefaultVersion, 1) == 1 {
		r.ended = out.Settled
	}
	return out.Plan, err
}

// runStage runs steps side by side and awaits them all, also after one has
// failed: Azure would carry on with them anyway.
func (r *run) runStage(ctx workflow.Context, stage []plan.Step, first int) (ending course.Ending, failed bool) {
	var endings []course.Ending
	selector := workflow.NewSelector(ctx)
	for i, step := range stage {
		state := &r.progress.Steps[first+i]
		state.State, state.Started = status.StepRunning, workflow.Now(ctx)
		in := activities.StepInput{Ticket: r.ticket, Number: first + i + 1, Step: step}
		future := workflow.ExecuteActivity(longActivity(ctx, capitalize(step.Action)), string(step.Kind), in)
		selector.AddFuture(future, func(f workflow.Future) {
			state.State, state.Cause, state.Ended = status.StepDone, "", workflow.Now(ctx)
			var out activities.StepOutput
			err := f.Get(ctx, &out)
			if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
				_ = failure.Details(&out) // An earlier release gave none.
			}
			if state.RequestIDs = out.RequestIDs; err != nil {
				e := endingOf(err)
				state.fail(e)
				endings = append(endings, course.InStep(&step, e))
			}
		})
	}
	for range stage {
		r.publish(ctx)
		selector.Select(ctx)
	}
	return course.Gravest(endings), len(endings) > 0
}

func (r *run) finishInput(ctx workflow.Context, end course.End) activities.FinishInput {
	return activities.FinishInput{
		Ticket: r.ticket, Ending: activities.Ending(end.Ending), NotBefore: end.NotBefore,
		Started: workflow.GetInfo(ctx).WorkflowStartTime, Steps: len(r.progress.Steps), Halted: end.Halted,
		Deletion: r.deletion,
	}
}

func (r *run) finish(ctx workflow.Context, end course.End) (Progress, error) {
	in := r.finishInput(ctx, end)
	// The last plan may have ended the run.
	// After a reset to the very end, though, the answer is the old run's, and this one has yet to ask.
	for r.ended == nil || r.ended.RunID != "" && r.ended.RunID != workflow.GetInfo(ctx).WorkflowExecution.RunID {
		r.ended = &activities.FinishOutput{}
		if err := workflow.ExecuteActivity(lastActivity(ctx, "Record the outcome: "+string(in.Outcome)), activities.Finish,
			in).Get(ctx, r.ended); err != nil {
			return r.progress, err
		}
		if r.ended.Authors != nil {
			r.progress.Authors = *r.ended.Authors
		}
	}
	ending := r.ended.Ending
	if ending.Outcome == api.OutcomeSettled {
		r.progress.Hold = nil // The answer of the plan that found so may have been lost.
	}
	r.progress.Outcome, r.progress.Message = ending.Outcome, ending.Message
	r.publish(ctx)
	listOutcome(ctx, ending.Outcome)
	switch ending.Outcome {
	case api.OutcomeBlocked, api.OutcomeRefused:
		return r.progress, temporal.NewNonRetryableApplicationError(ending.Message, string(ending.Outcome), nil, r.progress)
	case api.OutcomeStopped:
		return r.progress, temporal.NewCanceledError(r.progress)
	}
	return r.progress, nil
}

// endingOf reads the outcome that an activity put in its error's type.
func endingOf(err error) course.Ending {
	if temporal.IsCanceledError(err) {
		return course.Ending{Outcome: api.OutcomeStopped, Message: "the run was cancelled"}
	}
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		switch outcome := api.Outcome(failure.Type()); outcome {
		case api.OutcomeBlocked, api.OutcomeRefused, api.OutcomeSuperseded:
			return course.Ending{Outcome: outcome, Message: failure.Message()}
		}
	}
	return course.Ending{
		Outcome: api.OutcomeBlocked,
		Message: "aksflow met an internal error, and tries again by itself: " + text.Plain(err.Error()),
	}
}

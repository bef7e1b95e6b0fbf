package workflows

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/aksflow/aksflow/activities"
	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/text"
)

// maxSends is how often a run sends a step that Azure accepts without effect.
const maxSends = 2

// run is the state of one workflow execution.
type run struct {
	ticket   activities.Ticket
	deletion bool
	progress Progress
	mirror   mirror
	// planning is why the plan activity is held up, if it is.
	planning string
	// rounds counts the plans in which each action has appeared.
	rounds map[string]int
	// notBefore is when held steps may start.
	notBefore time.Time
	// published is when the progress last changed.
	published time.Time
	// halted says that the run ends on an earlier failure or an abort.
	halted bool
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

	ending := r.converge(ctx)
	r.stopMirror(lasting)
	return r.finish(lasting, ending)
}

// converge plans and applies until a plan has nothing that may start.
func (r *run) converge(ctx workflow.Context) activities.Ending {
	for {
		p, err := r.plan(ctx)
		switch {
		case err != nil:
			return endingOf(err)
		case p.Empty():
			return activities.Ending{Outcome: api.OutcomeSettled}
		case len(p.Stages) == 0 && p.Hold.Failure != "":
			r.halted = true
			return activities.Ending{Outcome: p.Hold.Outcome, Message: p.Hold.Failure}
		case len(p.Stages) == 0:
			if !p.Hold.Unapproved { // Until then the window changes nothing.
				r.notBefore = p.Hold.Opens
			}
			return activities.Ending{Outcome: api.OutcomeWaiting, Message: p.Hold.Message(r.ticket.Name)}
		}
		if stuck := r.ineffective(p.Steps()); stuck != "" {
			return activities.Ending{Outcome: api.OutcomeRefused, Message: stuck}
		}
		next := r.progress.add(p.Steps())
		for _, stage := range p.Stages {
			if ending, failed := r.runStage(ctx, stage, next); failed {
				return ending
			}
			next += len(stage)
		}
		if r.deletion && p.Hold == nil {
			return activities.Ending{Outcome: api.OutcomeSettled} // Its steps saw the cluster or the temporary pools gone.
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
		in.Settle = new(r.finishInput(ctx, activities.Ending{Outcome: api.OutcomeSettled}))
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

// ineffective describes the first step that keeps coming back, or returns "".
func (r *run) ineffective(steps []plan.Step) string {
	for _, step := range steps {
		if r.rounds[step.Action] >= maxSends {
			var fields []string
			for _, change := range step.Changes {
				fields = append(fields, change.String())
			}
			return text.Plain(fmt.Sprintf("could not %s: Azure accepted the change twice and did not make it (%s). An Azure Policy or another tool may be overriding it",
				step.Action, text.List(fields, 10)))
		}
	}
	counted := map[string]bool{}
	for _, step := range steps {
		if !counted[step.Action] {
			counted[step.Action] = true
			r.rounds[step.Action]++
		}
	}
	return ""
}

// runStage runs steps side by side and awaits them all, also after one has
// failed: Azure would carry on with them anyway.
func (r *run) runStage(ctx workflow.Context, stage []plan.Step, first int) (ending activities.Ending, failed bool) {
	var endings []activities.Ending
	selector := workflow.NewSelector(ctx)
	for i, step := range stage {
		state := &r.progress.Steps[first+i]
		state.State, state.Started = StepRunning, workflow.Now(ctx)
		in := activities.StepInput{Ticket: r.ticket, Number: first + i + 1, Step: step}
		future := workflow.ExecuteActivity(longActivity(ctx, capitalize(step.Action)), string(step.Kind), in)
		selector.AddFuture(future, func(f workflow.Future) {
			state.State, state.Cause, state.Ended = StepDone, "", workflow.Now(ctx)
			var out activities.StepOutput
			err := f.Get(ctx, &out)
			if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
				_ = failure.Details(&out) // An earlier release gave none.
			}
			if state.RequestIDs = out.RequestIDs; err != nil {
				e := endingOf(err)
				state.fail(e)
				e.Message = fmt.Sprintf("could not %s: %s", step.Action, e.Message)
				endings = append(endings, e)
			}
		})
	}
	for range stage {
		r.publish(ctx)
		selector.Select(ctx)
	}
	return gravest(endings), len(endings) > 0
}

func (r *run) finishInput(ctx workflow.Context, ending activities.Ending) activities.FinishInput {
	return activities.FinishInput{
		Ticket: r.ticket, Ending: ending, NotBefore: r.notBefore,
		Started: workflow.GetInfo(ctx).WorkflowStartTime, Steps: len(r.progress.Steps), Halted: r.halted,
	}
}

func (r *run) finish(ctx workflow.Context, ending activities.Ending) (Progress, error) {
	in := r.finishInput(ctx, ending)
	// The last plan may have ended the run. After a reset to the very end, though, the answer is the old run's, and this one has yet to ask.
	for r.ended == nil || r.ended.RunID != "" && r.ended.RunID != workflow.GetInfo(ctx).WorkflowExecution.RunID {
		r.ended = &activities.FinishOutput{}
		if err := workflow.ExecuteActivity(lastActivity(ctx, "Record the outcome: "+string(in.Outcome)), activities.Finish, in).Get(ctx, r.ended); err != nil {
			return r.progress, err
		}
		if r.ended.Authors != nil {
			r.progress.Authors = *r.ended.Authors
		}
	}
	if ending = r.ended.Ending; ending.Outcome == api.OutcomeSettled {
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
func endingOf(err error) activities.Ending {
	if temporal.IsCanceledError(err) {
		return activities.Ending{Outcome: api.OutcomeStopped, Message: "the run was cancelled"}
	}
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		switch outcome := api.Outcome(failure.Type()); outcome {
		case api.OutcomeBlocked, api.OutcomeRefused, api.OutcomeSuperseded:
			return activities.Ending{Outcome: outcome, Message: failure.Message()}
		}
	}
	return activities.Ending{Outcome: api.OutcomeBlocked, Message: "aksflow met an internal error, and tries again by itself: " + text.Plain(err.Error())}
}

// gravest merges a stage's endings. The one that asks most of a person wins,
// and every failure is named.
func gravest(endings []activities.Ending) activities.Ending {
	var failures []string
	for _, e := range endings {
		if e.Outcome.Failed() {
			failures = append(failures, e.Message)
		}
	}
	for _, outcome := range []api.Outcome{api.OutcomeStopped, api.OutcomeRefused, api.OutcomeBlocked} {
		for _, e := range endings {
			if e.Outcome == outcome {
				return activities.Ending{Outcome: outcome, Message: strings.Join(failures, "; ")}
			}
		}
	}
	return activities.Ending{Outcome: api.OutcomeSuperseded}
}

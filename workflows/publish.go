package workflows

import (
	"cmp"
	"fmt"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/aksflow/aksflow/activities"
	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/status"
)

// mirrorPatience is how long one message is tried before the next gets its turn.
const mirrorPatience = time.Minute

func (r *run) answerQueries(ctx workflow.Context) error {
	err := workflow.SetQueryHandlerWithOptions(ctx, QueryMessage, func() (string, error) { return r.told().Message, nil },
		workflow.QueryHandlerOptions{
			Description: "The current step, as Rancher shows it. A terminated run still gives its last one.",
		})
	if err != nil {
		return err
	}
	return workflow.SetQueryHandlerWithOptions(ctx, QueryProgress, func() (Progress, error) { return r.told(), nil },
		workflow.QueryHandlerOptions{Description: "Every step with its state and times."})
}

// publish is the one place that says what is going on: to the queries, to the
// web UI and, by way of the mirror, to Kubernetes and Rancher.
func (r *run) publish(ctx workflow.Context) {
	switch running := r.progress.running(r.ticket.Name); {
	case r.progress.Outcome != "":
	case running != "":
		r.progress.Message = running
	case r.planning != "":
		r.progress.Message = api.Planning.Message(r.ticket.Name) + ": " + r.planning
	}
	r.published = workflow.Now(ctx).UTC()
	told := r.told()
	workflow.SetCurrentDetails(ctx, told.checklist(r.ticket.Name))
}

// told returns the progress as people are told of it. Terminating a run runs none of
// its code, so all that an open one can do is to say how old its news is.
func (r *run) told() Progress {
	told := r.progress
	if told.Outcome == "" {
		told.Message = cmp.Or(told.Message, api.Planning.Message(r.ticket.Name))
		told.Note = fmt.Sprintf("This is as of %s. If the run has been terminated, it stays so, whatever Azure has done "+
			"since. The present state is in aksflow status %s",
			r.published.Format("2 Jan 15:04:05 UTC"), r.ticket.Name)
	}
	return told
}

// mirror is the state of the messages on their way to Kubernetes and Rancher.
type mirror struct {
	sent              string
	syncing, stopping bool
}

// startMirror sends each new message to the sync activity, one at a time and
// beside the steps, so that Rancher can neither delay nor fail an update.
func (r *run) startMirror(ctx workflow.Context) {
	m := &r.mirror
	workflow.Go(ctx, func(ctx workflow.Context) {
		for workflow.Await(ctx, func() bool { return m.stopping || r.progress.Message != m.sent }) == nil && !m.stopping {
			m.sent, m.syncing = r.progress.Message, true
			in := activities.SyncInput{Ticket: r.ticket, Message: m.sent}
			if err := workflow.ExecuteActivity(shortActivity(ctx, "Show the current step", mirrorPatience), activities.Sync,
				in).Get(ctx, nil); err != nil {
				workflow.GetLogger(ctx).Warn("Could not publish progress", "error", err)
			}
			m.syncing = false
		}
	})
}

// stopMirror waits for the message in flight, so that none lands after the run's end.
func (r *run) stopMirror(ctx workflow.Context) {
	r.mirror.stopping = true
	_ = workflow.Await(ctx, func() bool { return !r.mirror.syncing }) // Fails only if ctx is cancelled, and it cannot be.
}

// mirrored reports whether no message is on its way.
func (r *run) mirrored() bool { return !r.mirror.syncing && r.progress.Message == r.mirror.sent }

// listenForCauses adds to the message why a step is held up. Nothing else depends on the signal.
func (r *run) listenForCauses(ctx workflow.Context) {
	workflow.Go(ctx, func(ctx workflow.Context) {
		for signals := workflow.GetSignalChannel(ctx, activities.SignalCause); ; r.publish(ctx) {
			var cause activities.Cause
			signals.Receive(ctx, &cause)
			if steps := r.progress.Steps; cause.Step == 0 {
				r.planning = cause.Text
			} else if cause.Step > 0 && cause.Step <= len(steps) && steps[cause.Step-1].State == status.StepRunning {
				steps[cause.Step-1].Cause = cause.Text
			}
		}
	})
}

package workflows

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/aksflow/aksflow/activities"
	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/internal/status"
)

// mirrorPatience is how long one message is tried before the next gets its turn.
const mirrorPatience = time.Minute

func (x *execution) answerQueries(ctx workflow.Context) error {
	return errors.Join(
		workflow.SetQueryHandlerWithOptions(ctx, run.QueryMessage,
			func() (string, error) { return x.shown().Message, nil },
			workflow.QueryHandlerOptions{
				Description: "The current step, as Rancher shows it. A terminated run still gives its last one.",
			}),
		workflow.SetQueryHandlerWithOptions(ctx, run.QueryProgress,
			func() (run.Progress, error) { return x.shown(), nil },
			workflow.QueryHandlerOptions{Description: "Every step with its state and times."}),
	)
}

// publish is the one place that says what is going on: to the queries, to the
// web UI and, by way of the mirror, to Kubernetes and Rancher.
func (x *execution) publish(ctx workflow.Context) {
	if x.Progress.Outcome == "" {
		if running := x.Progress.Running(); running.Action != "" {
			x.mirror.wanted = running
		} else if x.planning != "" {
			x.mirror.wanted = api.Progress{Action: api.Planning.Action, Cause: x.planning}
		}
	}
	x.published = workflow.Now(ctx).UTC()
	workflow.SetCurrentDetails(ctx, checklist(new(x.shown()), x.Ticket.Name))
}

// shown returns the progress as people are shown it. Terminating a run runs none of
// its code, so all that an open one can do is to say how old its news is.
func (x *execution) shown() run.Progress {
	shown := x.Progress
	if shown.Outcome == "" {
		shown.Message = cmp.Or(x.mirror.wanted, api.Planning).Message(x.Ticket.Name)
		shown.Note = fmt.Sprintf("This is as of %s. If the run has been terminated, it stays so, "+
			"whatever Azure has done since. The present state is in aksflow status %s",
			x.published.Format("2 Jan 15:04:05 UTC"), x.Ticket.Name)
	}
	return shown
}

// mirror is the state of the messages on their way to Kubernetes and Rancher.
type mirror struct {
	wanted, sent      api.Progress
	syncing, stopping bool
}

// idle reports whether no message is on its way.
func (m *mirror) idle() bool { return !m.syncing && m.wanted == m.sent }

// startMirror sends each new message to the sync activity, one at a time and
// beside the steps, so that Rancher can neither delay nor fail an update.
func (x *execution) startMirror(ctx workflow.Context) {
	m := &x.mirror
	workflow.Go(ctx, func(ctx workflow.Context) {
		ctx = shortActivity(ctx, "Show the current step", mirrorPatience)
		for workflow.Await(ctx, func() bool { return m.stopping || !m.idle() }) == nil && !m.stopping {
			in := run.SyncInput{Ticket: x.Ticket, Message: m.wanted.Message(x.Ticket.Name), Progress: m.wanted}
			if m.sent.Action != "" {
				in.Version = "" // The last message may have been stored after that version.
			}
			m.sent, m.syncing = m.wanted, true
			if err := workflow.ExecuteActivity(ctx, activities.Sync, in).Get(ctx, nil); err != nil {
				workflow.GetLogger(ctx).Warn("Could not publish progress", "error", err)
			}
			m.syncing = false
		}
	})
}

// stopMirror waits for the message in flight, so that none lands after the run's end.
func (x *execution) stopMirror(ctx workflow.Context) {
	x.mirror.stopping = true
	_ = workflow.Await(ctx, func() bool { return !x.mirror.syncing }) // It fails only if ctx is cancelled.
}

// listenForCauses adds to the message why a step is held up. Nothing else depends on the signal.
func (x *execution) listenForCauses(ctx workflow.Context) {
	workflow.Go(ctx, func(ctx workflow.Context) {
		signals := workflow.GetSignalChannel(ctx, activities.SignalCause)
		for {
			var cause activities.Cause
			signals.Receive(ctx, &cause)
			switch steps := x.Progress.Steps; {
			case cause.Step == 0:
				x.planning = cause.Text
			case cause.Step > 0 && cause.Step <= len(steps) && steps[cause.Step-1].State == status.StepRunning:
				steps[cause.Step-1].Cause = cause.Text
			}
			x.publish(ctx)
		}
	})
}

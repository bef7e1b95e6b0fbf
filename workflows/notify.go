package workflows

import (
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/aksflow/aksflow/internal/notify"
)

const (
	// A chat route waits chatGather for events that come together, and posts at most once in chatRest.
	chatGather = 5 * time.Second
	chatRest   = 30 * time.Second
)

// sending is for an activity that is tried until its receiver is back. Updates go first.
func sending(ctx workflow.Context, summary string) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		Summary: summary, StartToCloseTimeout: notify.RequestTimeout + 15*time.Second,
		ScheduleToCloseTimeout: notify.Patience,
		Priority:               temporal.Priority{PriorityKey: 5}, DisableEagerExecution: true,
		RetryPolicy: &temporal.RetryPolicy{
			InitialInterval: time.Second, BackoffCoefficient: 1.5, MaximumInterval: 2 * time.Minute,
		},
	})
}

// notifyRoutes takes an event to its routes side by side, so that none waits for another's receiver.
func notifyRoutes(ctx workflow.Context, e notify.Event) error {
	var routes []string
	choice := workflow.ExecuteActivity(sending(ctx, "Choose the routes"), notify.ChooseRoutes, e)
	if err := choice.Get(ctx, &routes); err != nil {
		return err
	}
	var deliveries []workflow.Future
	for _, route := range routes {
		deliveries = append(deliveries, workflow.ExecuteActivity(sending(ctx, route), notify.Deliver, route, e))
	}
	var errs []error
	for _, delivery := range deliveries {
		errs = append(errs, delivery.Get(ctx, nil))
	}
	return errors.Join(errs...)
}

// notifyChat posts one message, and hands what has come meanwhile to its next run.
func notifyChat(ctx workflow.Context, digest notify.Digest) error {
	events, seen := workflow.GetSignalChannel(ctx, notify.SignalEvent), map[string]bool{}
	gather := func(wait time.Duration) error {
		err := workflow.Sleep(ctx, wait)
		for e := (notify.Event{}); events.ReceiveAsync(&e); e = (notify.Event{}) {
			if !seen[e.ID] {
				seen[e.ID] = true
				digest.Add(e)
			}
		}
		return err
	}
	if err := gather(chatGather); err != nil {
		return err
	}
	if err := workflow.ExecuteActivity(sending(ctx, digest.Route), notify.PostToChat, digest).Get(ctx, nil); err != nil {
		workflow.GetLogger(ctx).Error("A chat message is dropped", "route", digest.Route, "error", err)
	}
	digest = notify.Digest{Route: digest.Route}
	if err := gather(chatRest - chatGather); err != nil || len(digest.Described) == 0 {
		return err
	}
	return workflow.NewContinueAsNewError(ctx, notify.TypeChat, digest)
}

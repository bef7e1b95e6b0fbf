package workflows

import (
	"cmp"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/aksflow/aksflow/internal/notify"
)

const (
	// A chat route waits chatGather for events that come together, and posts at most once in chatRest.
	chatGather = 5 * time.Second
	chatRest   = 30 * time.Second
	// maxWaiting is how many events a run takes while its receiver is down. Temporal refuses signals after 10,000.
	maxWaiting = 1000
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
	return cmp.Or(errs...) // Temporal shows each, and would store a joined error as plain text.
}

// notifyChat posts one message, and hands what has come meanwhile to its next run.
func notifyChat(ctx workflow.Context, digest notify.Digest) error {
	events, seen := workflow.GetSignalChannel(ctx, notify.SignalEvent), map[string]bool{}
	take := func() {
		for e := (notify.Event{}); events.ReceiveAsync(&e); e = (notify.Event{}) {
			if !seen[e.ID] {
				seen[e.ID] = true
				digest.Add(e)
			}
		}
	}
	gather := func(wait time.Duration) error {
		defer take()
		return workflow.Sleep(ctx, wait)
	}
	if err := gather(chatGather); err != nil {
		return err
	}
	post := workflow.ExecuteActivity(sending(ctx, digest.Route), notify.PostToChat, digest)
	_ = workflow.Await(ctx, func() bool { return post.IsReady() || events.Len() >= maxWaiting }) // Get tells of a cancel.
	if events.Len() >= maxWaiting && !post.IsReady() &&
		workflow.GetVersion(ctx, "chat-hands-on", workflow.DefaultVersion, 1) == 1 {
		take()
		return workflow.NewContinueAsNewError(ctx, notify.TypeChat, digest)
	}
	dropped := post.Get(ctx, nil)
	digest = notify.Digest{Route: digest.Route}
	if err := gather(chatRest - chatGather); err != nil || len(digest.Described) == 0 {
		return cmp.Or(err, dropped) // A failed run is how aksflow doctor learns of the route.
	}
	return workflow.NewContinueAsNewError(ctx, notify.TypeChat, digest)
}

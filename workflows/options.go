package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// Activities retry what is transient by themselves, so Temporal's retries are
// for a lost worker. They are not counted, since every restart would use one up.
var retryPolicy = &temporal.RetryPolicy{
	InitialInterval: 500 * time.Millisecond, BackoffCoefficient: 1.1, MaximumInterval: 10 * time.Second,
	// A panic would only recur. It fails this cluster's run and no other.
	NonRetryableErrorTypes: []string{"PanicError"},
}

// lostWorker is how long a killed worker's activity waits before another takes it.
const lostWorker = 10 * time.Second

// asNewWork queues an activity below the default priority. Under a backlog, runs that have
// begun then finish before more begin, which keeps down the number of steps that heartbeat.
func asNewWork(ctx workflow.Context) workflow.Context {
	options := workflow.GetActivityOptions(ctx)
	options.Priority = temporal.Priority{PriorityKey: 4}
	return workflow.WithActivityOptions(ctx, options)
}

// longActivity is for one that heartbeats, and keeps its own deadline.
func longActivity(ctx workflow.Context, summary string) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		Summary: summary, StartToCloseTimeout: 30 * 24 * time.Hour, HeartbeatTimeout: lostWorker, RetryPolicy: retryPolicy,
	})
}

// lastActivity is tried without end: until it succeeds, the config claims that a run is open.
func lastActivity(ctx workflow.Context, summary string) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		Summary: summary, StartToCloseTimeout: time.Minute, HeartbeatTimeout: lostWorker, RetryPolicy: retryPolicy,
	})
}

// shortActivity is for one that only talks to Kubernetes.
func shortActivity(ctx workflow.Context, summary string, patience time.Duration) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		Summary: summary, StartToCloseTimeout: lostWorker, ScheduleToCloseTimeout: patience, RetryPolicy: retryPolicy,
	})
}

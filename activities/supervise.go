package activities

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"golang.org/x/time/rate"

	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/internal/text"
)

// SignalCause is how a running activity tells its workflow why it is held up.
const SignalCause = "cause"

// Cause is the payload of [SignalCause].
type Cause struct {
	// Step is the step's number, or zero for planning.
	Step int `json:"step"`
	// Text is empty once the activity moves again.
	Text string `json:"text"`
}

const (
	heartbeatInterval = 2 * time.Second
	// After the first few, new causes are rationed, so that a flapping Azure does not flood the history.
	firstCauses   = 5
	causeInterval = time.Minute
)

var errStopping = errors.New("the worker is shutting down; another carries on")

// supervise runs long work until its time is up.
func supervise(
	ctx context.Context, what string, length time.Duration, work func(context.Context, *timeLimit) error,
) error {
	late := fmt.Errorf("%s has not finished after %s. aksflow looks again by itself", what, length)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	// From when it was first scheduled, so that a new worker does not start the clock again.
	limit := newTimeLimit(activity.GetInfo(ctx).ScheduledTime, length, func() { cancel(late) })
	defer limit.timer.Stop()

	err := keepAlive(ctx, func(ctx context.Context) error { return work(ctx, limit) })
	switch {
	case err == nil || failure.Of(err) != nil || !errors.Is(context.Cause(ctx), late):
		return err
	case !errors.Is(err, late):
		err = errors.Join(late, err)
	}
	// Joined errors have a line each, and the last says what held the work up.
	return failure.Blocked("%s", strings.ReplaceAll(err.Error(), "\n", ". "))
}

// keepAlive heartbeats during the work, and ends it when the worker stops.
func keepAlive(ctx context.Context, work func(context.Context) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		ticker := time.NewTicker(heartbeatInterval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				activity.RecordHeartbeat(ctx)
			case <-activity.GetWorkerStopChannel(ctx):
				stop(errStopping)
				return
			case <-ctx.Done():
				return
			}
		}
	}()
	return work(ctx)
}

// forTemporal comes last, because wrapping a non-retryable error makes it
// retryable. It drops the cause chain, which Temporal would store whole.
func forTemporal(err error, requestIDs ...string) error {
	if err == nil {
		return nil
	}
	if failed := failure.Of(err); failed != nil {
		details := run.StepOutput{RequestIDs: requestIDs, Failure: failed}
		return temporal.NewNonRetryableApplicationError(run.Sentence(failed), string(failed.Outcome), nil, details)
	}
	return temporal.NewApplicationError(text.Plain(err.Error()), "transient")
}

// causes reports to the workflow why an activity waits.
type causes struct {
	signal func(Cause) error
	step   int
	shown  string
	ration *rate.Limiter
}

func newCauses(ctx context.Context, step int) *causes {
	info := activity.GetInfo(ctx)
	c := &causes{step: step, ration: rate.NewLimiter(rate.Every(causeInterval),
		firstCauses), signal: func(cause Cause) error {
		ctx, cancel := context.WithTimeout(ctx, heartbeatInterval)
		defer cancel()
		return activity.GetClient(ctx).SignalWorkflow(ctx, info.WorkflowExecution.ID, info.WorkflowExecution.RunID,
			SignalCause, cause)
	}}
	if info.Attempt > 1 {
		c.shown = "whatever the last attempt left"
	}
	return c
}

// Waiting reports a cause when it changes. One that is lost is sent again with the next look.
func (c *causes) Waiting(cause string) {
	if cause == c.shown || cause != "" && !c.ration.Allow() {
		return
	}
	if c.signal(Cause{Step: c.step, Text: cause}) == nil {
		c.shown = cause
	}
}

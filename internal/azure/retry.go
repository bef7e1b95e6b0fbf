package azure

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/text"
)

// QuietTicks is how long a wait or retry may last before its cause is shown.
const QuietTicks = 2

// Retry calls try until it succeeds or fails for good, honouring Retry-After. It
// tells waiting why, once that has lasted. If ctx ends first, its cause is
// returned together with the last error.
func (cs *Clients) Retry(ctx context.Context, waiting func(cause string), try func() error) error {
	return retry(ctx, cs.options.Tick, cs.options.Jitter, waiting, try)
}

// Retry is [Clients.Retry].
func (c *Client) Retry(ctx context.Context, waiting func(cause string), try func() error) error {
	return retry(ctx, c.tick, c.jitter, waiting, try)
}

// OutwaitThrottling is [Clients.Retry] for a caller that should hear of every
// other error at once. If ctx ends first, it returns the last one.
func (cs *Clients) OutwaitThrottling(ctx context.Context, try func() error) error {
	for {
		err := try()
		e, ok := errors.AsType[*Error](err)
		if !ok || e.Status != http.StatusTooManyRequests || Pause(ctx, max(e.RetryAfter, cs.options.Tick)) != nil {
			return err
		}
	}
}

func retry(
	ctx context.Context, tick time.Duration, jitter func(time.Duration) time.Duration,
	waiting func(cause string), try func() error,
) error {
	start := time.Now()
	for delay := tick / 2; ; delay = min(2*delay, 60*tick) {
		err := try()
		if err == nil || failure.Of(err) != nil {
			return err
		}
		cause, wait := text.Clip(text.Plain(err.Error()), 300), delay/2+jitter(delay/2)
		if e, ok := errors.AsType[*Error](err); ok {
			cause, wait = e.Cause(), max(wait, e.RetryAfter)
		}
		if ctx.Err() == nil && time.Since(start)+wait > QuietTicks*tick {
			waiting(cause)
		}
		if ended := Pause(ctx, wait); ended != nil {
			return errors.Join(ended, err)
		}
	}
}

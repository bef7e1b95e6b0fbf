package standin

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
)

// queue hands each key to one pass at a time, and retries a pass that fails.
type queue struct {
	workqueue.TypedRateLimitingInterface[string]
}

// startQueue gives every pass its own goroutine, so that a cluster which is
// being watched holds up no other.
func (r *Rancher) startQueue(name string, pass func(ctx context.Context, key string) error) *queue {
	q := &queue{workqueue.NewTypedRateLimitingQueue(
		workqueue.NewTypedItemExponentialFailureRateLimiter[string](5*time.Millisecond, r.opts.Relook))}
	context.AfterFunc(r.ctx, q.ShutDown)
	r.running.Go(func() {
		for {
			key, shutDown := q.Get()
			if shutDown {
				return
			}
			r.running.Go(func() {
				defer q.Done(key)
				if err := pass(r.ctx, key); err != nil {
					r.report(r.ctx, name, key, err)
					q.AddRateLimited(key)
					return
				}
				q.Forget(key)
			})
		}
	})
	return q
}

// report logs a failure, unless it is a lost race or the end of the work.
func (r *Rancher) report(ctx context.Context, controller, key string, err error) {
	if ctx.Err() == nil && !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) {
		r.opts.Logger.WarnContext(ctx, "Rancher stand-in will try again", "controller", controller, "key", key,
			"error", err)
	}
}

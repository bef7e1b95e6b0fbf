package configs

import (
	"context"
	"net/http"

	"golang.org/x/sync/semaphore"
)

// maxInFlight keeps an API server busy without building a queue inside it.
const maxInFlight = 8

// Limiter bounds the requests that a worker has in flight. When a whole fleet is
// edited, the backlog then waits outside the API server, which stays quick for
// Rancher and for the starter's 10-second rule.
type Limiter struct{ slots *semaphore.Weighted }

// NewLimiter returns a limiter with every slot free.
func NewLimiter() Limiter { return Limiter{semaphore.NewWeighted(maxInFlight)} }

// Wrap returns a transport whose requests pass the limiter.
func (l Limiter) Wrap(next http.RoundTripper) http.RoundTripper { return limited{l, next} }

// Wait returns once every request that was waiting has had its turn.
func (l Limiter) Wait(ctx context.Context) error {
	err := l.slots.Acquire(ctx, 1)
	if err == nil {
		l.slots.Release(1)
	}
	return err
}

// Free reports whether a request would not have to wait now.
func (l Limiter) Free() bool {
	free := l.slots.TryAcquire(1)
	if free {
		l.slots.Release(1)
	}
	return free
}

type limited struct {
	Limiter
	next http.RoundTripper
}

func (l limited) RoundTrip(req *http.Request) (*http.Response, error) {
	if err := l.slots.Acquire(req.Context(), 1); err != nil {
		return nil, err
	}
	defer l.slots.Release(1)
	return l.next.RoundTrip(req)
}

package configs

import (
	"context"
	"net/http"

	"golang.org/x/sync/semaphore"
)

// gateWidth keeps an API server busy without building a queue inside it.
const gateWidth = 8

// Gate bounds the requests that a worker has in flight. When a whole fleet is
// edited, the backlog then waits outside the API server, which stays quick for
// Rancher and for the starter's 10-second rule.
type Gate struct{ slots *semaphore.Weighted }

// NewGate returns an open gate.
func NewGate() Gate { return Gate{semaphore.NewWeighted(gateWidth)} }

// Wrap returns a transport whose requests pass the gate.
func (g Gate) Wrap(next http.RoundTripper) http.RoundTripper { return gated{g, next} }

// Wait returns once every request that was waiting has had its turn.
func (g Gate) Wait(ctx context.Context) error {
	err := g.slots.Acquire(ctx, 1)
	if err == nil {
		g.slots.Release(1)
	}
	return err
}

type gated struct {
	Gate
	next http.RoundTripper
}

func (g gated) RoundTrip(req *http.Request) (*http.Response, error) {
	if err := g.slots.Acquire(req.Context(), 1); err != nil {
		return nil, err
	}
	defer g.slots.Release(1)
	return g.next.RoundTrip(req)
}

package configs

import (
	"context"
	"sync"
)

// turns has the goroutines of a process update a config one at a time. The steps
// of a stage all write its record, and side by side all but one would conflict.
type turns struct {
	mu sync.Mutex
	// taken holds a channel for each config in use, which is closed when the turn ends.
	taken map[Ref]chan struct{}
}

// take waits for the turn, and returns the function that ends it.
func (t *turns) take(ctx context.Context, ref Ref) (end func(), err error) {
	for {
		t.mu.Lock()
		ended, busy := t.taken[ref]
		if !busy {
			ended = make(chan struct{})
			t.taken[ref] = ended
		}
		t.mu.Unlock()
		if !busy {
			return func() {
				t.mu.Lock()
				defer t.mu.Unlock()
				delete(t.taken, ref)
				close(ended)
			}, nil
		}
		select {
		case <-ended:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

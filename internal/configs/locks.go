package configs

import (
	"context"
	"sync"
)

// locks has the goroutines of a process update a config one at a time. The steps
// of a stage all write its record, and side by side all but one would conflict.
type locks struct {
	mu sync.Mutex
	// held has a channel for each config in use, which is closed when it is unlocked.
	held map[Ref]chan struct{}
}

// lock waits for the config, and returns the function that unlocks it.
func (l *locks) lock(ctx context.Context, ref Ref) (unlock func(), err error) {
	for {
		l.mu.Lock()
		freed, busy := l.held[ref]
		if !busy {
			freed = make(chan struct{})
			l.held[ref] = freed
		}
		l.mu.Unlock()
		if !busy {
			return func() {
				l.mu.Lock()
				defer l.mu.Unlock()
				delete(l.held, ref)
				close(freed)
			}, nil
		}
		select {
		case <-freed:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

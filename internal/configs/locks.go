package configs

import (
	"context"
	"sync"
)

// locks has the goroutines of a process update a config one at a time. The steps
// of a stage all write its record, and side by side all but one would conflict.
type locks struct {
	// held has a channel for each locked [Ref], which is closed when that is unlocked.
	held sync.Map
}

func (l *locks) lock(ctx context.Context, ref Ref) (unlock func(), err error) {
	own := make(chan struct{})
	for {
		other, locked := l.held.LoadOrStore(ref, own)
		if !locked {
			return func() {
				l.held.Delete(ref)
				close(own)
			}, nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

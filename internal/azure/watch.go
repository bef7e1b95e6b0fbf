package azure

import (
	"context"
	"sync"
	"time"

	"github.com/aksflow/aksflow/internal/aks"
)

// Watch lets those who work on one cluster side by side share their readings.
type Watch struct {
	client *Client
	id     aks.ID
	// users is guarded by the lock of [watches].
	users int
	// latest is a mutex that a cancelled caller can stop waiting for.
	latest chan *View
}

type watches struct {
	mu   sync.Mutex
	byID map[aks.ID]*Watch
}

// Watch returns the cluster's shared readings. The caller must close it.
func (c *Client) Watch(id aks.ID) *Watch {
	all := &c.watches
	all.mu.Lock()
	defer all.mu.Unlock()
	w := all.byID[id]
	if w == nil {
		w = &Watch{client: c, id: id, latest: make(chan *View, 1)}
		w.latest <- nil
		all.byID[id] = w
	}
	w.users++
	return w
}

// Close ends one caller's use.
func (w *Watch) Close() {
	all := &w.client.watches
	all.mu.Lock()
	defer all.mu.Unlock()
	w.users--
	if w.users == 0 {
		delete(all.byID, w.id)
	}
}

// Since returns a reading that was asked for after the given time, and asks Azure only
// if nobody else has one. In the request budget, polling gives way to other requests.
func (w *Watch) Since(ctx context.Context, after time.Time, polling bool) (*View, error) {
	var latest *View
	select {
	case latest = <-w.latest:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	defer func() { w.latest <- latest }()
	if latest != nil && latest.asked.After(after) {
		return latest, nil
	}
	if polling {
		ctx = asPoll(ctx)
	}
	v, err := w.client.Read(ctx, w.id)
	if err == nil {
		latest = v
	}
	return v, err
}

package azure

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/aksflow/aksflow/internal/aks"
)

// failedLookupTicks is how long a failed lookup is not repeated: less than a blocked run's first back-off.
const failedLookupTicks = 5

// lookups caches one kind of answer for a whole subscription, so that a fleet's plans ask once.
type lookups[T any] struct{ byKey sync.Map }

type lookup[T any] struct {
	// turn is held while fetching. It is a channel so that waiting for it can be cancelled.
	turn    chan struct{}
	value   T
	fetched time.Time
	// failures is by credential, since another one may be allowed to ask.
	failures map[string]failedLookup
}

type failedLookup struct {
	err error
	at  time.Time
}

// get returns the answer for a key, and fetches it if the last one is older than maxAge.
func (l *lookups[T]) get(
	ctx context.Context, c *Client, key string, maxAge time.Duration,
	fetch func(ctx context.Context, key string) (T, error),
) (zero T, _ error) {
	stored, _ := l.byKey.LoadOrStore(strings.ToLower(key), &lookup[T]{
		turn: make(chan struct{}, 1), failures: map[string]failedLookup{},
	})
	entry := stored.(*lookup[T])
	asked := time.Now()
	select {
	case entry.turn <- struct{}{}:
		defer func() { <-entry.turn }()
	case <-ctx.Done():
		return zero, context.Cause(ctx)
	}
	if asked.Sub(entry.fetched) < maxAge {
		return entry.value, nil
	}
	failure := entry.failures[c.name]
	if !HasStatus(failure.err, http.StatusForbidden) {
		maxAge = min(maxAge, failedLookupTicks*c.tick)
	}
	if asked.Sub(failure.at) < maxAge {
		return zero, failure.err
	}
	value, err := fetch(ctx, key)
	switch {
	case err == nil:
		entry.value, entry.fetched = value, time.Now()
	case !errors.Is(ctx.Err(), context.Canceled):
		entry.failures[c.name] = failedLookup{err, time.Now()}
	}
	return value, err
}

// shared is what the clients of one subscription have in common.
type shared struct {
	*budget
	regions  lookups[aks.Region]
	releases lookups[[]aks.Release]
	quotas   lookups[map[string]aks.Quota]
	sizes    lookups[map[string]aks.Size]
	subnets  lookups[map[string]int64]
	locks    lookups[[]aks.Lock]
	images   lookups[string]
	// clusters is by credential, since each may see others.
	clusters lookups[map[string]json.RawMessage]
}

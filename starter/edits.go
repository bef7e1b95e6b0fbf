package starter

import (
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// rancherWindow is how long Rancher waits for an edited config to leave active.
	rancherWindow = 10 * time.Second
	// burst is the number of edits from which moving them out of active comes before all other work.
	burst = 10
	// yield is how long other work then waits before it asks again.
	yield = 200 * time.Millisecond
)

// edits holds the active configs that differ from their settled specs.
type edits struct {
	mu      sync.Mutex
	pending map[client.ObjectKey]edit
}

// edit is when a config was first seen to differ from the settled spec of that serial.
type edit struct {
	seen   time.Time
	serial int
}

// see returns when the edit was first seen. It starts the clock anew only when a
// spec has settled since, so that a stream of edits cannot keep a cluster active.
func (e *edits) see(key client.ObjectKey, serial int) time.Time {
	e.mu.Lock()
	defer e.mu.Unlock()
	if last, ok := e.pending[key]; !ok || last.serial != serial {
		e.pending[key] = edit{seen: time.Now(), serial: serial}
	}
	return e.pending[key].seen
}

func (e *edits) forget(key client.ObjectKey) (edit, bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	last, ok := e.pending[key]
	delete(e.pending, key)
	return last, ok
}

// pressing reports whether there is a burst of edits. Runs for them would then
// take the API server's time, and their writes would conflict with leaving active.
// An edit that is past Rancher's window does not count, so no fault can hold up runs for good.
func (e *edits) pressing() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	var inTime int
	for _, edit := range e.pending {
		if time.Since(edit.seen) < rancherWindow {
			inTime++
		}
		if inTime >= burst {
			return true
		}
	}
	return false
}

package starter

import (
	"context"
	"errors"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/metrics"
)

// phaseKeeper enforces the 10-second rule. Rancher takes an edit as applied if
// the phase is still active 10 s later, and then overwrites the spec from Azure.
// So an edit that has not settled within the grace period is moved out of active
// here, on a path that waits for neither Temporal nor Azure, nor for the lease.
type phaseKeeper struct {
	watcher
	grace time.Duration

	mu    sync.Mutex
	edits map[client.ObjectKey]edit
}

// edit is when an active config was first seen to differ from its settled spec.
type edit struct {
	seen   time.Time
	serial int
}

func (k *phaseKeeper) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	result, err := k.reconcile(k.about(ctx, req.NamespacedName), req.NamespacedName)
	if errors.Is(err, configs.ErrGone) {
		k.forget(req.NamespacedName)
	}
	return settle(result, err)
}

func (k *phaseKeeper) reconcile(ctx context.Context, key client.ObjectKey) (reconcile.Result, error) {
	object, err := k.load(ctx, key)
	if err != nil {
		return reconcile.Result{}, err
	}
	if object.Status.Phase != api.PhaseActive {
		if e, ok := k.forget(key); ok {
			metrics.LeaveActive.Observe(time.Since(e.seen).Seconds())
		}
		return reconcile.Result{}, nil
	}
	c, err := configs.Open(object)
	if err != nil || !edited(c) { // The record keeper reports a record that cannot be read.
		k.forget(key)
		return reconcile.Result{}, nil
	}
	if left := k.grace - time.Since(k.firstSeen(key, c.Record.Serial)); left > 0 {
		return reconcile.Result{RequeueAfter: left}, nil
	}
	if !c.Undecided() {
		return reconcile.Result{}, k.store.SyncStatus(ctx, c) // A worker died between record and status.
	}
	return reconcile.Result{}, k.store.LeaveActive(ctx, c)
}

// edited reports whether active may be untrue. A takeover or a new annotation
// alone is no edit: Rancher is not timing those, and a fleet of them would flicker.
func edited(c *configs.Config) bool {
	return !c.Settled() && (c.Edited() || c.Deleting() || !c.Undecided())
}

// firstSeen starts the clock anew only when a spec has settled since, so that a
// stream of edits cannot keep a cluster active.
func (k *phaseKeeper) firstSeen(key client.ObjectKey, serial int) time.Time {
	k.mu.Lock()
	defer k.mu.Unlock()
	if e, ok := k.edits[key]; !ok || e.serial != serial {
		k.edits[key] = edit{seen: time.Now(), serial: serial}
	}
	return k.edits[key].seen
}

func (k *phaseKeeper) forget(key client.ObjectKey) (edit, bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	e, ok := k.edits[key]
	delete(k.edits, key)
	return e, ok
}

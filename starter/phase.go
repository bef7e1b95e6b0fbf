package starter

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/aksflow/aksflow/internal/run"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/metrics"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/rancher"
)

// phaseReconciler enforces the 10-second rule. Rancher takes an edit as applied if
// the phase is still active 10 s later, and then overwrites the spec from Azure.
// So an edit that has not settled within the grace period is moved out of active
// here, on a path that waits for neither Temporal nor Azure, nor for the lease.
type phaseReconciler struct {
	watcher
	grace time.Duration
	// atStart holds the generation that each config had when this starter began.
	atStart sync.Map
}

func (k *phaseReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	result, err := k.reconcile(k.about(ctx, req.NamespacedName), req.NamespacedName)
	if errors.Is(err, configs.ErrGone) {
		k.edits.forget(req.NamespacedName)
	}
	return settle(result, err)
}

func (k *phaseReconciler) reconcile(ctx context.Context, key client.ObjectKey) (reconcile.Result, error) {
	object, err := k.load(ctx, key)
	if err != nil {
		return reconcile.Result{}, err
	}
	if object.Status.Phase != api.PhaseActive {
		if e, ok := k.edits.forget(key); ok {
			metrics.LeaveActive.Observe(time.Since(e.seen).Seconds())
		}
		return reconcile.Result{}, nil
	}
	c, err := configs.Open(object)
	if err != nil || !edited(c) { // The record reconciler reports a record that cannot be read.
		k.edits.forget(key)
		return reconcile.Result{}, nil
	}
	seen, late := k.edits.see(key, c.Record.Serial), k.takenAsApplied(c)
	// The grace is for a save that changes nothing. In a burst, no run would find that out in time.
	if left := k.grace - time.Since(seen); left > 0 && !late && !k.edits.pressing() {
		return reconcile.Result{RequeueAfter: min(left, time.Second)}, nil
	}
	if !c.Describe().Undecided {
		return reconcile.Result{}, k.store.SyncStatus(ctx, c) // A worker died between record and status.
	}
	if err := k.store.LeaveActive(ctx, c); err != nil {
		return reconcile.Result{}, err
	}
	if late || rancher.Owner(object) != nil && time.Since(seen) > rancherWindow {
		metrics.MissedDeadlines.Inc()
		k.store.Event(ctx, c, corev1.EventTypeWarning, "DeadlineMissed",
			"The cluster stayed active for over 10 s after an edit, so Rancher's refresher may have overwritten the edit. "+
				"Check the spec")
	}
	return reconcile.Result{}, nil
}

// noteStart is a predicate that lets every event pass.
func (k *phaseReconciler) noteStart(e event.CreateEvent) bool {
	if e.IsInInitialList {
		k.atStart.Store(e.Object.GetUID(), e.Object.GetGeneration())
	}
	return true
}

// takenAsApplied reports whether the edit is from before this starter began, and Rancher has given up waiting for it.
func (k *phaseReconciler) takenAsApplied(c *configs.Config) bool {
	generation, _ := k.atStart.Load(c.UID)
	owner, _ := k.owners.of(c.AKSClusterConfig)
	return generation == c.Generation && c.Edited() && owner.applied == plan.SpecDigest(c.Spec)
}

// edited reports whether active may be untrue. A takeover or a new policy alone is
// no edit: Rancher is not timing those, and a fleet of them would flicker.
func edited(c *configs.Config) bool {
	return !c.Settled() && (c.Edited() || run.EditedByAnnotation(c) || c.Deleting() || !c.Describe().Undecided)
}

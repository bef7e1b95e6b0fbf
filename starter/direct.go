package starter

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/rancher"
)

// Direct is a starter of runs with no watch, cache or queue. Its caller tells it of each change, and chooses when it
// looks, which lets a simulation decide the order of events.
type Direct struct {
	watcher     watcher
	reconcilers []reconcile.Reconciler
}

// NewDirect returns one. Recheck is as in [Options].
func NewDirect(
	ctx context.Context, kube client.WithWatch, r *rancher.Client, runs Runs, recheck time.Duration,
) *Direct {
	w := newWatcher(ctx, kube, kube, r, newRecordMemory())
	return &Direct{w, []reconcile.Reconciler{
		recordReconciler{w},
		ownerReconciler{w},
		&phaseReconciler{watcher: w, grace: defaultGrace},
		&runReconciler{watcher: w, runs: runs, recheck: recheck},
	}}
}

// SeeConfig must be given each version of each config, in order.
func (d *Direct) SeeConfig(config *api.AKSClusterConfig) { d.watcher.records.note(config) }

// SeeCluster is [Direct.SeeConfig] for Rancher's clusters. It reports whether the config needs a look.
func (d *Direct) SeeCluster(cluster rancher.Cluster) bool { return d.watcher.owners.see(cluster) }

// Look gives each controller a turn at a config. It returns how soon to look again, or zero for at the next change.
func (d *Direct) Look(ctx context.Context, config client.ObjectKey) (after time.Duration, _ error) {
	for _, controller := range d.reconcilers {
		result, err := controller.Reconcile(ctx, reconcile.Request{NamespacedName: config})
		if err != nil {
			return 0, err
		}
		if result.RequeueAfter > 0 && (after == 0 || result.RequeueAfter < after) {
			after = result.RequeueAfter
		}
	}
	return after, nil
}

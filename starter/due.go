package starter

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
)

// afterUpdate has a changed config looked at as soon as that can matter. Each look at an
// open run costs a call to Temporal, and a look at a run that is closing races its writes.
func (k *runReconciler) afterUpdate(_ context.Context, e event.UpdateEvent, q queue) {
	if config, ok := e.ObjectNew.(*api.AKSClusterConfig); ok {
		q.AddAfter(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(config)}, patience(config, k.recheck))
	}
}

// watchDisplays is the source that has a config looked at when Rancher's dashboard shows something else of it.
func (k *runReconciler) watchDisplays(ctx context.Context, q queue) error {
	k.rancher.OnDisplay(func(cluster string) {
		for _, config := range k.ownedBy(ctx, cluster) {
			enqueueOwned(&config, q, max(patience(&config, k.recheck), workerFirst))
		}
	})
	return nil
}

// patience returns how long a look at a config that has just changed can wait.
func patience(config *api.AKSClusterConfig, recheck time.Duration) time.Duration {
	c, err := configs.Open(config)
	switch {
	case err != nil || !c.Current():
		return 0
	case c.Record.Attempt.Outcome == api.OutcomeRunning:
		return recheck
	case c.Settled():
		return workerFirst
	}
	return 0
}

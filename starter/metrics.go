package starter

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/metrics"
	"github.com/aksflow/aksflow/internal/status"
)

const countInterval = 15 * time.Second

// countClusters keeps the fleet's gauges up to date while this starter leads.
func (w watcher) countClusters(ctx context.Context) error {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		var list api.AKSClusterConfigList
		if w.cache.List(ctx, &list, client.UnsafeDisableDeepCopy) != nil {
			return // Only while shutting down.
		}
		var fleet []metrics.Cluster
		for i := range list.Items {
			cluster := metrics.Cluster{
				Namespace: list.Items[i].Namespace, Name: list.Items[i].Name,
				ClusterName: list.Items[i].Spec.ClusterName,
				State:       api.OutcomeRefused,
			}
			if c, err := configs.Open(&list.Items[i]); err == nil {
				s := c.Describe()
				cluster.State, cluster.Since = s.Gravest(), s.LastRun.Since
				cluster.DeletionHeld = s.Deleting && s.State == api.OutcomeWaiting
				if cluster.State == status.Queued {
					cluster.State = api.OutcomeRunning
				}
			}
			fleet = append(fleet, cluster)
		}
		metrics.SetFleet(fleet)
	}, countInterval)
	return nil
}

package starter

import (
	"context"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/metrics"
	"github.com/aksflow/aksflow/internal/status"
)

const countInterval = 15 * time.Second

// countClusters keeps the fleet's gauges up to date while this starter leads.
func (w watcher) countClusters(ctx context.Context) error {
	var counted gauges
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		var list api.AKSClusterConfigList
		if w.cache.List(ctx, &list, client.UnsafeDisableDeepCopy) != nil {
			return // Only while shutting down.
		}
		counted = counted.next(list.Items)
		metrics.SetFleet(slices.Collect(maps.Values(counted)))
	}, countInterval)
	return nil
}

// gauges has those of each config, by the version that they were read from.
type gauges map[configVersion]metrics.Cluster

type configVersion struct {
	uid             types.UID
	resourceVersion string
}

// next decodes only the records of the configs that have changed.
func (last gauges) next(fleet []api.AKSClusterConfig) gauges {
	next := make(gauges, len(fleet))
	for i := range fleet {
		version := configVersion{fleet[i].UID, fleet[i].ResourceVersion}
		cluster, known := last[version]
		if !known {
			cluster = gaugesOf(configs.StatusOf(&fleet[i]))
		}
		next[version] = cluster
	}
	return next
}

func gaugesOf(s status.Status) metrics.Cluster {
	state := s.Gravest()
	if state == status.Queued { // Alerts know only the outcomes of a run.
		state = api.OutcomeRunning
	}
	amiss := map[string]bool{
		"exposed": s.Exposed, "gone": s.Gone, "drift": len(s.Drift) > 0,
		"failed": s.Faults() != "" && !s.Gone && s.Failure == "", // A failed run has an alert of its own.
	}
	return metrics.Cluster{
		Namespace: s.Namespace, Name: s.Name, ClusterName: s.ClusterName,
		State: state, Since: s.LastRun.Since, DeletionHeld: s.Deleting && s.State == api.OutcomeWaiting,
		Rolls: s.Rolls, Findings: collect.Filter(collect.Keys(amiss), func(kind string) bool { return amiss[kind] }),
	}
}

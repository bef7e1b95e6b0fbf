package plan

import (
	"cmp"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/record"
)

// listed returns the spec's pool of that name, or nil.
func (sit *situation) listed(name string) *api.NodePool { return FindPool(sit.spec.NodePools, name) }

func (sit *situation) lists(name string) bool { return sit.listed(name) != nil }

// FindPool returns the pool of that name in place, or nil.
func FindPool(pools []api.NodePool, name string) *api.NodePool {
	return collect.Find(pools, func(pool api.NodePool) bool { return pool.Name == name })
}

func poolNames(pools []api.NodePool) []string {
	return collect.Map(pools, func(pool api.NodePool) string { return pool.Name })
}

// earlierPool returns the pool as the spec had it when the update started. It is empty if that had none.
func (sit *situation) earlierPool(name string) api.NodePool {
	return *cmp.Or(FindPool(sit.base.NodePools, name), &api.NodePool{})
}

// temporary returns the pool that stands in for the named one, or nil.
func (sit *situation) temporary(name string) *aks.Pool {
	for _, r := range sit.Record.Rotations {
		// Once a spec lists it, it is a pool like any other.
		if r.Pool == name && !sit.lists(r.Temporary) {
			return sit.Observed.Pool(r.Temporary)
		}
	}
	return nil
}

// originalOf returns the pool for which name is the temporary one, or else name.
func (sit *situation) originalOf(name string) string {
	for _, r := range sit.Record.Rotations {
		if r.Temporary == name && sit.temporary(r.Pool) != nil {
			return r.Pool
		}
	}
	return name
}

// source returns the pool that holds the named one's settings now, or nil.
func (sit *situation) source(name string) *aks.Pool {
	pool, temporary := sit.Observed.Pool(name), sit.temporary(name)
	if temporary != nil && (pool == nil || pool.State == aks.Deleting) {
		return temporary
	}
	return pool
}

func (sit *situation) rotating(name string) bool { return record.Rotating(&sit.Record, name) }

// withTemporary returns those of a pool and its temporary pool that Azure has.
func (sit *situation) withTemporary(name string) []*aks.Pool {
	return keep([]*aks.Pool{sit.Observed.Pool(name), sit.temporary(name)},
		func(pool *aks.Pool) bool { return pool != nil })
}

// liveNames returns the keys of the labels and taints on a pool and its temporary pool.
func (sit *situation) liveNames(name string) (labels, taints []string) {
	for _, pool := range sit.withTemporary(name) {
		labels = collect.Union(labels, collect.Keys(pool.NodeLabels))
		taints = collect.Union(taints, aks.TaintKeys(pool.NodeTaints))
	}
	return labels, taints
}

// pausedAutoscaling returns the bounds of a pool whose autoscaling aksflow may have left off, or nil.
func (sit *situation) pausedAutoscaling(pool string) *api.Bounds {
	if bounds, paused := sit.Record.PausedAutoscaling[pool]; paused {
		return &bounds
	}
	return nil
}

// written reports whether this update may have changed the pool in Azure.
func (sit *situation) written(pool string) bool {
	return sit.pending(pool) || sit.rotating(pool) || slices.Contains(sit.Record.Written, pool) ||
		slices.Contains(sit.Record.Added, pool)
}

// hasNodes reports whether a pool has its nodes. One that is only busy along with
// the cluster, or with somebody else's change, has. So has one that
// has only failed along with the cluster's own operation, which is repeated first.
func (sit *situation) hasNodes(pool *aks.Pool) bool {
	withCluster := pool.State.Broken() && sit.Observed.State.Broken() && sit.needsRepair("", sit.Observed.State)
	return pool.State == aks.Succeeded ||
		!sit.pending(pool.Name) && (withCluster || pool.State.Busy() && pool.State != aks.Deleting)
}

// deletionBegan reports whether a pool's deletion has begun. Azure then takes no
// other request for it, even if the deletion failed.
func (sit *situation) deletionBegan(pool *aks.Pool) bool {
	return pool.State == aks.Deleting || pool.State.Broken() && sit.unfinished(pool.Name).Risk == api.RiskDeletes
}

// failedToAppear reports whether a pool is one that this update added and Azure could not build.
func (sit *situation) failedToAppear(pool *aks.Pool) bool {
	_, owned := sit.owned.Pools[pool.Name]
	return sit.unfinished(pool.Name).New && owned && pool.State.Broken() && !sit.rotating(pool.Name)
}

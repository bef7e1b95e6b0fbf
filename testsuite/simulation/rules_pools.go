package simulation

import (
	"cmp"
	"maps"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

// rotates reports whether somebody has asked for what takes a rotation of the pool, or of the one it stands in for.
func (c *cluster) rotates(pool string) bool {
	if name := standsInFor(pool); name != "" {
		pool = name
	}
	return c.asks[field{pool, size}] != nil || c.asks[field{pool, maxPods}] != nil
}

func (w *write) judgePoolCreation(name string) {
	w.judgeCopy(name)
	old, again := w.deleted[name]
	edited := func(f field) bool {
		return f.pool == name && (f.name != exists || slices.Contains(w.asks[f].values, yes))
	}
	switch {
	case standsInFor(name) != "" && w.rotates(name):
	case again && w.rotates(name):
		w.judgeReplacement(old)
	case slices.ContainsFunc(slices.Collect(maps.Keys(w.asks)), edited):
	case w.retried && w.wanted[field{name, exists}] != "":
	default:
		w.breaks(ruleAsked, "nobody has asked to add pool %s to %s", name, w.name)
	}
}

// judgeReplacement compares a pool that a rotation has added again with the one that it deleted, and with its stand-in.
func (w *write) judgeReplacement(old emulator.Pool) {
	had := factsInAzure(&emulator.Cluster{ID: w.name, Pools: []emulator.Pool{old}})
	standIn := collect.Find(w.before.Pools, func(p emulator.Pool) bool { return standsInFor(p.Name) == old.Name })
	for _, f := range changed(had, w.is) {
		copied := standIn != nil && w.was[field{standIn.Name, f.name}] == w.is[f]
		if f.pool == old.Name && f.name != exists && f.name != versionOf && !copied && standIn != nil &&
			!w.asked(f, w.is[f]) {
			w.breaks(ruleAsked, "the rotation of pool %s of %s changes its %s from %q to %q", old.Name, w.name, f.name,
				had[f], w.is[f])
		}
	}
}

func (w *write) judgePoolDeletion(name string) {
	pool, found := w.before.Pool(name)
	if !found || pool.State == deleting {
		return
	}
	w.deleted[name] = pool
	isSystem := func(p emulator.Pool) bool { return p.Mode == api.ModeSystem && p.State != deleting }
	dropped := w.asks[field{name, exists}] != nil && slices.Contains(w.asks[field{name, exists}].values, "")
	switch {
	case !slices.ContainsFunc(w.after.Pools, isSystem):
		w.breaks(ruleHarm, "%s is left with no System pool", w.name)
	case !w.cameUp.Has(name): // It never had workloads.
	case !dropped && !w.rotates(name):
		w.breaks(ruleAsked, "nobody has asked to delete pool %s of %s", name, w.name)
	case !w.rotates(name) && !w.ours.Has(name) && !w.confirmed.Has(name) && w.approvals(name) == nil:
		w.breaks(ruleHarm, "pool %s of %s is not ours, and is deleted with no approval", name, w.name)
	case !dropped:
		w.judgeCapacity(name)
	case w.partner(name) != "":
		w.judgeHandover(name)
	}
}

// judgeCapacity wants a rotation to drain a pool only onto one that is as large, as Azure was last read.
func (w *write) judgeCapacity(name string) {
	pool, _ := w.lastRead.Pool(name)
	other := collect.Find(w.lastRead.Pools, func(p emulator.Pool) bool {
		return standsInFor(p.Name) == name || p.Name == standsInFor(name)
	})
	original := cmp.Or(standsInFor(name), name)
	resized := w.asks[field{original, count}] != nil || w.asks[field{original, autoscaling}] != nil ||
		w.asks[field{original, exists}] != nil
	if !resized && standsInFor(name) == "" && !pool.Stopped && (other == nil || other.Count < pool.Count) {
		w.breaks(ruleHarm, "pool %s of %s is drained, and no pool is there for its %d nodes", name, w.name, pool.Count)
	}
}

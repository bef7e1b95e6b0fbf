package plan

import (
	"cmp"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/record"
)

// claim brings the record up to date with a valid plan.
func (c *classification) claim(plan *Plan) {
	c.releaseEdited(plan)
	c.claimNames()
	c.claimHoldings(plan)
	plan.Report.ForeignPools = collect.Union(plan.Report.ForeignPools, c.foreignAmongListed())
	c.claimRotations(plan)
	c.Record.Report = plan.Report
	if plan.Empty() { // Nothing is left of the update, not even an edit that has no effect.
		c.Record.Settings, c.Record.Routing = c.Policy.Settings.String(), string(c.Policy.Routing)
		record.ForgetDrift(&c.Record, func(d api.Drift) bool { return c.asks(d.Field) })
	}
}

// claimNames owns what the spec lists, and what was dropped for as long as Azure still has it.
func (c *classification) claimNames() {
	live := cmp.Or(c.Observed, &aks.Cluster{})
	names := Listed(c.spec)
	names.Tags = collect.Union(names.Tags, keep(c.owned.Tags, func(key string) bool {
		return collect.ContainsFold(collect.Keys(live.Tags), key) && !collect.ContainsFold(names.Tags, key)
	}))
	names.IPRanges = collect.Union(names.IPRanges, common(c.owned.IPRanges, live.AuthorizedIPRanges))

	for _, want := range c.spec.NodePools {
		had, owned := c.owned.Pools[want.Name]
		if !owned && c.source(want.Name) != nil {
			// Somebody else's pool becomes ours only when the edit that lists it
			// settles. Otherwise undoing an edit that Azure refused would delete it.
			delete(names.Pools, want.Name)
			continue
		}
		labels, taints := c.liveNames(want.Name)
		now := names.Pools[want.Name]
		now.Labels = collect.Union(now.Labels, common(had.Labels, labels))
		if want.NodeTaints != nil {
			now.Taints = collect.Union(now.Taints, common(had.Taints, taints))
		}
		names.Pools[want.Name] = now
	}
	for name, had := range c.owned.Pools {
		if !c.lists(name) && c.source(name) != nil {
			names.Pools[name] = had
		}
	}
	c.Record.Owned = names
}

// claimHoldings adds what the plan's steps put there, and forgets what Azure no longer has.
func (c *classification) claimHoldings(plan *Plan) {
	if c.live == nil {
		return // All that a new cluster's spec lists is ours.
	}
	present := func(h api.Holdings) api.Holdings {
		exists := func(pool string) bool { return c.source(pool) != nil || c.written(pool) }
		return api.Holdings{Pools: keep(h.Pools, exists), IPRanges: common(h.IPRanges, c.Observed.AuthorizedIPRanges)}
	}
	ours := present(*c.Record.Ours)
	if c.Record.Imported != nil {
		imported := present(*c.Record.Imported)
		c.Record.Imported = &imported
		if c.listedByPerson(PoolsField) {
			ours.Pools = collect.Union(ours.Pools, keep(imported.Pools, c.lists))
		}
		if c.listedByPerson(IPRangesField) {
			ours.IPRanges = collect.Union(ours.IPRanges, common(imported.IPRanges, c.spec.AuthorizedIPRanges))
		}
	}
	for _, step := range plan.Steps() {
		if step.Kind == AddPool && (step.Pool.CopyOf == "" || c.replacedBy(step.Pool.Name) != nil) {
			ours.Pools = collect.Union(ours.Pools, []string{step.Pool.Name})
		}
		added := keep(step.Cluster.IPRanges, func(r string) bool {
			return !slices.Contains(c.Observed.AuthorizedIPRanges, r)
		})
		ours.IPRanges = collect.Union(ours.IPRanges, added)
	}
	c.Record.Ours = &ours
}

// listedByPerson reports whether the spec's list, as it is now, is a person's and not a copy.
func (c *classification) listedByPerson(list api.Field) bool {
	edited := slices.ContainsFunc(c.edits.UnsortedList(), func(field api.Field) bool {
		path := pathOf(field)
		return field == list || list == PoolsField && path.scope == "" && path.pool != ""
	})
	return c.Provenance == nil || c.Record.Settled == nil || byPerson(c.Provenance, list) || edited
}

// foreignAmongListed returns the listed pools that are not ours.
func (c *classification) foreignAmongListed() []string {
	return collect.Filter(poolNames(c.spec.NodePools), func(name string) bool {
		return c.live[PoolField(name)] != "" && !slices.Contains(c.Record.Ours.Pools, name)
	})
}

// claimRotations records the temporary names of the rotations that may start.
func (c *classification) claimRotations(plan *Plan) {
	for _, step := range plan.Steps() {
		pool, standIn := step.owner, step.Pool.Name
		if step.Kind != AddPool || standIn == pool || c.originalOf(standIn) == pool {
			continue
		}
		others := keep(c.Record.Rotations, func(r api.Rotation) bool { return r.Pool != pool && r.Temporary != standIn })
		c.Record.Rotations = slices.Concat(others,
			[]api.Rotation{{Pool: pool, Temporary: standIn}})
	}
}

// releaseEdited waits until a step may start, so that an edit which is refused or held, and then
// undone, releases nothing.
func (c *classification) releaseEdited(plan *Plan) {
	for _, w := range c.Record.Pending {
		writes := func(s Step) bool { return s.Pool.Name == w.Pool && s.Kind != UpdateTags }
		waits := w.State == api.WriteFailed || w.State == api.WriteAborted ||
			w.State == api.WriteRetryable && record.Exhausted(w)
		if waits && c.edited(w) && slices.ContainsFunc(plan.Steps(), writes) {
			record.Grant(&c.Record, w.Pool)
		}
	}
}

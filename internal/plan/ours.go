package plan

import (
	"cmp"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/record"
)

// A pool or an IP range is ours if aksflow added it, if the spec listed it at the takeover from
// aks-operator, or if somebody has adopted or accepted it by command. So is one that an import had
// from the start, once a person has listed it.
// Whatever else a spec drops goes only with an approval.

// startHoldings fills in what a new record, or an earlier release's, lacks.
func (p *planner) startHoldings() {
	r := &p.Record
	if r.Ours == nil {
		r.Ours = record.HoldingsOf(r.Owned)
	}
	if r.Imported == nil && p.spec.Imported {
		// Where a list has settled already, what it lacks may have come at any time since.
		r.Imported = &api.Holdings{}
		settled := cmp.Or(r.Settled, &api.Spec{})
		if settled.NodePools == nil {
			r.Imported.Pools = p.Observed.PoolNames()
		}
		if settled.AuthorizedIPRanges == nil {
			r.Imported.IPRanges = p.Observed.AuthorizedIPRanges
		}
	}
}

func (p *planner) takeAsOurs(accepted []api.Field) {
	ours := *p.Record.Ours
	for _, field := range accepted {
		if path := pathOf(field); path.isPool() && p.listed(path.pool) != nil {
			ours.Pools = union(ours.Pools, []string{path.pool})
		} else if field == IPRangesField {
			ours.IPRanges = union(ours.IPRanges, p.spec.AuthorizedIPRanges)
		}
	}
	p.Record.Ours = &ours
}

// listedByPerson reports whether the spec's list, as it is now, is a person's and not a copy.
func (p *planner) listedByPerson(list api.Field) bool {
	edited := slices.ContainsFunc(p.edits.UnsortedList(), func(field api.Field) bool {
		path := pathOf(field)
		return field == list || list == PoolsField && path.scope == "" && path.pool != ""
	})
	return p.Provenance == nil || p.Record.Settled == nil || byPerson(p.Provenance, list) || edited
}

// claimHoldings adds what the plan's steps put there, and forgets what Azure no longer has.
func (p *planner) claimHoldings(plan *Plan) {
	if p.live == nil {
		return // All that a new cluster's spec lists is ours.
	}
	present := func(h api.Holdings) api.Holdings {
		exists := func(pool string) bool { return p.source(pool) != nil || p.written(pool) }
		return api.Holdings{Pools: keep(h.Pools, exists), IPRanges: common(h.IPRanges, p.Observed.AuthorizedIPRanges)}
	}
	ours := present(*p.Record.Ours)
	if p.Record.Imported != nil {
		imported := present(*p.Record.Imported)
		p.record.Imported = &imported
		if p.listedByPerson(PoolsField) {
			ours.Pools = union(ours.Pools, keep(imported.Pools, func(pool string) bool { return p.listed(pool) != nil }))
		}
		if p.listedByPerson(IPRangesField) {
			ours.IPRanges = union(ours.IPRanges, common(imported.IPRanges, p.spec.AuthorizedIPRanges))
		}
	}
	for _, step := range plan.Steps() {
		if step.Kind == AddPool && step.Pool.CopyOf == "" {
			ours.Pools = union(ours.Pools, []string{step.Pool.Name})
		}
		added := keep(step.Cluster.IPRanges, func(r string) bool {
			return !slices.Contains(p.Observed.AuthorizedIPRanges, r)
		})
		ours.IPRanges = union(ours.IPRanges, added)
	}
	p.record.Ours = &ours
}

// foreignAmongListed returns the listed pools that are not ours.
func (p *planner) foreignAmongListed() (names []string) {
	for _, want := range p.spec.NodePools {
		if p.live[PoolField(want.Name)] != "" && !slices.Contains(p.record.Ours.Pools, want.Name) {
			names = append(names, want.Name)
		}
	}
	return names
}

// dropPool deletes a pool that the spec has dropped.
func (p *planner) dropPool(name string) Step {
	step, owner := deletePool(name), p.replacedBy(name)
	if !slices.Contains(p.Record.Ours.Pools, owner) && !slices.Contains(p.Record.Confirmed, owner) {
		step.needsPerson = NotOurs(owner)
	}
	return step
}

// NotOurs is why the deletion of that pool waits for a person.
func NotOurs(pool string) string { return "aksflow did not add " + aks.ResourceName(pool) }

// IsOurs reports whether dropping the pool from the spec deletes it without an approval.
func IsOurs(r *api.Record, pool string) bool {
	return slices.Contains(cmp.Or(r.Ours, record.HoldingsOf(r.Owned)).Pools, pool)
}

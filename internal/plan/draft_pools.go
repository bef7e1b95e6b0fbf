package plan

import (
	"fmt"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/record"
)

func (d *draft) planPools() {
	for _, listed := range d.spec.NodePools {
		d.planPool(listed)
	}
	for _, r := range d.Record.Rotations {
		if _, dropped := d.owned.Pools[r.Pool]; !dropped && !d.lists(r.Pool) && d.temporary(r.Pool) != nil {
			d.planPool(api.NodePool{Name: r.Pool}) // The pools became unmanaged half-way.
		}
	}
	for _, name := range d.Policy.PoolOrder.Named() {
		if d.Policy.Source(api.AnnotationPoolOrder) != policy.FromFlag && !d.lists(name) && d.source(name) == nil {
			d.warn(fmt.Sprintf("the annotation %s names node pool [%s], which the cluster does not have",
				api.AnnotationPoolOrder, name))
		}
	}
	d.planReplacements()
	d.planUnlisted()
	d.keepSystemPool()
	d.finishDeletionsFirst()
}

// finishDeletionsFirst lets no upgrade of the cluster take along a pool whose deletion has begun,
// since Azure allows nothing else on it. A deletion that itself needs the upgrade stays where it is.
func (d *draft) finishDeletionsFirst() {
	for _, upgrade := range keep(d.steps, func(s *Step) bool { return s.Cluster.WithPools }) {
		upgrade.needs = append(upgrade.needs, keep(d.steps, func(s *Step) bool {
			pool := d.Observed.Pool(s.Pool.Name)
			return s.Kind == DeletePool && pool != nil && d.deletionBegan(pool) && !s.restsOn(upgrade)
		})...)
	}
}

// planUnlisted deletes the pools that a spec listed and dropped, and reports the rest.
func (d *draft) planUnlisted() {
	for _, pool := range d.Observed.Pools {
		owner := d.originalOf(pool.Name)
		_, owned := d.owned.Pools[owner]
		switch {
		case d.lists(owner), record.ReplacementOf(&d.Record, owner) != nil:
		case owned && d.asks(PoolField(owner)):
			d.planDrop(pool.Name)
		case d.temporary(owner) != nil:
		default:
			if d.spec.NodePools != nil {
				d.report.ForeignPools = append(d.report.ForeignPools, pool.Name)
			}
			d.planForeignRepair(&pool)
			if pool.Mode == api.ModeSystem && pool.State != aks.Deleting {
				d.systemPools = append(d.systemPools, pool.Name)
			}
		}
	}
}

// dropPool deletes a pool that the spec has dropped.
func (c *classification) dropPool(name string) *Step {
	step, owner := deletePool(name), c.originalOf(name)
	if !slices.Contains(c.Record.Ours.Pools, owner) && !slices.Contains(c.Record.Confirmed, owner) {
		step.needsPerson = NotOurs(owner)
	}
	return step
}

// keepSystemPool lets no pool be demoted or deleted before another System pool is there.
func (d *draft) keepSystemPool() {
	arrival := d.systemPoolArrival()
	for _, step := range d.steps {
		pool := d.Observed.Pool(step.Pool.Name)
		isSystem := pool != nil && pool.Mode == api.ModeSystem
		// A rotation demotes a pool by deleting it.
		demotes := isSystem && step.Kind == DeletePool && step.phase == rotating &&
			!slices.Contains(d.systemPools, step.owner)
		if !demotes && (step.phase != shrinking || step.replaced) {
			continue
		}
		step.needs = append(step.needs, arrival...)
		switch {
		case len(d.systemPools) > 0 || !isSystem:
		case step.Kind == DeletePool && !demotes:
			d.refuse("cannot remove node pool [%s] with mode System from cluster %s: no other System pool would be left",
				pool.Name, d.label)
		default:
			d.refuse("cannot change node pool [%s] to mode User: %s", step.owner, needsSystemPool)
		}
	}
}

// systemPoolArrival returns the steps after which the cluster has a System pool that stays: none if it
// has one now, one that nothing holds if there is such a step, and else all that build or repair one.
func (d *draft) systemPoolArrival() []*Step {
	if slices.ContainsFunc(d.systemPools, func(name string) bool {
		pool := d.source(name)
		return pool != nil && pool.Mode == api.ModeSystem && d.hasNodes(pool)
	}) {
		return nil
	}
	steps := keep(d.steps, func(s *Step) bool { return s.phase != shrinking && slices.Contains(d.systemPools, s.owner) })
	if i := slices.IndexFunc(steps, func(s *Step) bool { return s.phase == growing && d.free(s) }); i >= 0 {
		return steps[i : i+1]
	}
	return steps
}

package plan

import (
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
)

// attainable returns the pool's spec without what cannot or must not be applied
// to the live pool, which it reports as drift.
func (p *planner) attainable(want, base api.NodePool, live *aks.Pool) api.NodePool {
	want = p.withoutAzureNames(want, base, live)
	switch {
	case live.ScaleProfiles:
		sized := api.NodePool{
			Count: want.Count, VMSize: want.VMSize,
			EnableAutoScaling: want.EnableAutoScaling,
			MinCount:          want.MinCount, MaxCount: want.MaxCount,
		}
		for _, c := range (&aks.PoolEdit{NodePool: sized}).Changes(live) {
			p.drift("%s of node pool [%s] is %q in the spec, but a pool of type VirtualMachines has no such setting. "+
				"Change its scale profiles in Azure", c.Field, want.Name, c.To)
		}
		want.Count, want.VMSize, want.EnableAutoScaling, want.MinCount, want.MaxCount = nil, "", nil, nil, nil
	case slices.Contains(p.Record.StoppedAtZero, want.Name):
		want.Count = nil
	}
	return want
}

// stoppedPool returns the named pool or its temporary one, if that is stopped.
func (p *planner) stoppedPool(name string) *aks.Pool {
	for _, pool := range []*aks.Pool{p.Observed.Pool(name), p.temporary(name)} {
		if pool != nil && pool.Stopped {
			return pool
		}
	}
	return nil
}

// leaveStopped keeps an edit waiting until the pool runs. Of the writes to a stopped
// pool, Azure documents only an upgrade; and a copy of one would have no nodes.
func (p *planner) leaveStopped(s *poolStages, r rotation, stopped *aks.Pool, at versions) {
	name := r.edit.Name
	changes := slices.Concat(r.edit.Changes(r.source), fixedChanges(r.fixed, r.source.NodePool),
		r.source.SettingChanges(slices.Concat(r.properties.Where(rollingProperty), r.fixedProperties)))
	switch waits, onPurpose := len(changes) > 0 || p.temporary(name) != nil, p.sleepsOnPurpose(stopped.Name); {
	case waits && onPurpose:
		p.planForStart(s, r, at)
	case waits:
		p.obstruct("node pool [%s] is stopped, so its changes wait until it runs. "+
			"Start it with az aks nodepool start, or with aksflow start %s --pool %[1]s", stopped.Name, p.Name)
	case !p.Observed.Stopped && !onPurpose:
		p.drift("node pool [%s] is stopped", stopped.Name)
	}
	// Another System pool may be waiting for this one to take its place.
	p.onlyHarmless = p.onlyHarmless || !p.Observed.Stopped && r.edit.Mode == api.ModeSystem &&
		r.source.Mode != api.ModeSystem
}

// planForStart shows the steps that wait for a stopped pool, with their risks. They are planned again after the start.
func (p *planner) planForStart(s *poolStages, r rotation, at versions) {
	var later poolStages
	if !p.planRotation(&later, r, at) {
		p.planChange(&later, r.edit, r.source)
		p.planRollingProperties(&later, r.properties, r.source)
	}
	for _, step := range slices.Concat(later.grow, later.change, later.upgrade, later.rotate, later.shrink) {
		step.asleep = true
		s.rotate = append(s.rotate, step)
	}
}

package plan

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
)

// attainable returns the pool's spec without what cannot or must not be applied
// to the live pool, which it reports as drift.
func (p *planner) attainable(want, base api.NodePool, live *Pool) api.NodePool {
	want = p.withoutAzureNames(want, base, live)
	switch copiedZero := slices.Contains(p.Record.StoppedAtZero, want.Name); {
	case live.ScaleProfiles:
		sized := api.NodePool{Count: want.Count, VMSize: want.VMSize, EnableAutoScaling: want.EnableAutoScaling, MinCount: want.MinCount, MaxCount: want.MaxCount}
		for _, c := range (&PoolEdit{NodePool: sized}).Changes(live) {
			p.drift("%s of node pool [%s] is %q in the spec, but a pool of type VirtualMachines has no such setting. Change its scale profiles in Azure", c.Field, want.Name, c.To)
		}
		want.Count, want.VMSize, want.EnableAutoScaling, want.MinCount, want.MaxCount = nil, "", nil, nil, nil
	case live.Stopped:
		if copiedZero || ptr.Equal(want.Count, base.Count) {
			want.Count = nil // The pool's own count cannot be read.
		}
	case copiedZero:
		want.Count = nil
		if !isTrue(live.EnableAutoScaling) {
			p.drift("count of node pool [%s] is 0 in the spec, as Azure showed it while the pool was stopped. The pool runs again, and keeps its %d nodes. Put that count in the spec",
				want.Name, ptr.Deref(live.Count, 0))
		}
	}
	return want
}

// stoppedPool returns the named pool or its temporary one, if that is stopped.
func (p *planner) stoppedPool(name string) *Pool {
	for _, pool := range []*Pool{p.Observed.Pool(name), p.temporary(name)} {
		if pool != nil && pool.Stopped {
			return pool
		}
	}
	return nil
}

// leaveStopped keeps an edit waiting until the pool runs. Of the writes to a stopped
// pool, Azure documents only an upgrade; and a copy of one would have no nodes.
func (p *planner) leaveStopped(s *poolStages, want api.NodePool, r rotation, stopped *Pool) {
	changes := slices.Concat(r.edit.Changes(r.source), fixedChanges(r.fixed, r.source.NodePool),
		poolChanges(slices.Concat(r.properties.Where(rollingProperty), r.fixedProperties), r.source))
	switch waits, onPurpose := len(changes) > 0 && p.asksFor(want) || p.temporary(want.Name) != nil, p.sleepsOnPurpose(stopped.Name); {
	case waits && onPurpose:
		// It only shows what waits. The steps that do it are planned after the start.
		step := poolStep(UpdatePool, "update", api.RiskHarmless, PoolEdit{NodePool: api.NodePool{Name: stopped.Name}}, changes)
		step.asleep = true
		s.change = append(s.change, step)
	case waits:
		p.obstruct("node pool [%s] is stopped, so its changes wait until it runs. Start it with az aks nodepool start, or with aksflow start %s --pool %[1]s", stopped.Name, p.Name)
	case !p.Observed.Stopped && !onPurpose:
		p.drift("node pool [%s] is stopped", stopped.Name)
	}
	// Another System pool may be waiting for this one to take its place.
	p.onlyHarmless = p.onlyHarmless || !p.Observed.Stopped && r.edit.Mode == api.ModeSystem && r.source.Mode != api.ModeSystem
}

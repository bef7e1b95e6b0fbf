package plan

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
)

// poolStages sorts the pools' steps so that capacity and a System pool come
// before anything that takes them away.
type poolStages struct {
	clear   []Step   // failed additions, to make way for corrected ones
	grow    []Step   // additions and promotions
	change  []Step   // other changes in place
	upgrade []Step   // one stage each, unless the policy says otherwise
	rotate  []Step   // one stage each
	shrink  []Step   // demotions and deletions
	system  []string // the pools that end in System mode
}

func (p *planner) planPools(at versions) {
	var s poolStages
	for _, want := range p.spec.NodePools {
		p.planPool(&s, want, at)
	}
	for _, r := range p.Record.Rotations {
		if _, dropped := p.owned.Pools[r.Pool]; !dropped && p.listed(r.Pool) == nil && p.temporary(r.Pool) != nil {
			p.planPool(&s, api.NodePool{Name: r.Pool}, at) // The pools became unmanaged half-way.
		}
	}
	p.planUnlisted(&s)
	if len(s.system) == 0 {
		p.refuseLastSystemPool(s.shrink)
	}

	// Demoting is harmless only once the new System pools are there.
	blocked := slices.ContainsFunc(s.grow, func(step Step) bool { return step.dependent || step.Risk != api.RiskHarmless })
	for i := range s.shrink {
		s.shrink[i].dependent = s.shrink[i].dependent || blocked
	}
	p.add(s.clear...)
	p.add(s.grow...)
	p.add(s.change...)
	p.addUpgrades(s.upgrade)
	for _, step := range s.rotate {
		p.add(step)
	}
	p.add(s.shrink...)
}

// listed returns the spec's pool of that name, or nil.
func (p *planner) listed(name string) *api.NodePool { return findPool(p.spec.NodePools, name) }

func findPool(pools []api.NodePool, name string) *api.NodePool {
	i := slices.IndexFunc(pools, func(pool api.NodePool) bool { return pool.Name == name })
	if i < 0 {
		return nil
	}
	return &pools[i]
}

func (p *planner) planPool(s *poolStages, want api.NodePool, at versions) {
	source := p.source(want.Name)
	if source == nil || source.State == Deleting {
		p.planAddition(s, want, at, false)
		return
	}
	if p.failedToAppear(source) && len(fixedChanges(want, source.NodePool)) > 0 {
		s.clear = append(s.clear, deletePool(want.Name))
		p.planAddition(s, want, at, true)
		return
	}
	if cmp.Or(want.Mode, source.Mode) == api.ModeSystem {
		s.system = append(s.system, want.Name)
	}

	base := cmp.Or(findPool(p.base.NodePools, want.Name), &api.NodePool{})
	p.checkPoolIdentity(want, *base, source)
	edit := p.poolEdit(want, *base, source)
	from, to := at.pools[source.Name], at.pools[source.Name]
	if v := versionOf(want.OrchestratorVersion); p.rises("orchestratorVersion of node pool ["+want.Name+"]", versionOf(source.OrchestratorVersion), v, base.OrchestratorVersion) && from.below(v) {
		to = p.poolVersion(want.Name, v, at.controlPlane)
	}
	demoted := source.Mode == api.ModeSystem && want.Mode == api.ModeUser

	r := rotation{edit: edit, source: source, fixed: p.rotatedFields(want, *base, source), version: to, demoted: demoted}
	replaced := p.planRotation(s, r, at)
	if replaced && !demoted && (source.Name != want.Name || source.State != Succeeded) {
		return // The new pool is created with the edit in it.
	}

	step, needed := p.updateStep(edit, source)
	switch {
	case !needed:
	case demoted:
		step.dependent = replaced
		s.shrink = append(s.shrink, step)
	case source.Mode != api.ModeSystem && want.Mode == api.ModeSystem:
		s.grow = append(s.grow, step)
	default:
		s.change = append(s.change, step)
	}
	if from.below(to) && !replaced {
		s.upgrade = append(s.upgrade, upgradePool(want.Name, from, to))
	}
}

// failedToAppear reports whether a pool is one that this update added and Azure could not build.
func (p *planner) failedToAppear(pool *Pool) bool {
	_, pending := p.pending(pool.Name)
	_, owned := p.owned.Pools[pool.Name]
	return pending && owned && pool.State.Broken() && p.base.NodePools != nil &&
		findPool(p.base.NodePools, pool.Name) == nil && p.temporary(pool.Name) == nil
}

func (p *planner) planAddition(s *poolStages, want api.NodePool, at versions, afterDeletion bool) {
	p.problems = append(p.problems, checkNewPool(want, p.label)...)
	p.checkZones(want)
	edit := PoolEdit{NodePool: withPoolDefaults(want)}
	if i := slices.IndexFunc(p.Observed.Pools, func(pool Pool) bool { return pool.Mode == api.ModeSystem }); i >= 0 {
		// Azure wants every pool of a cluster in the same virtual network.
		edit.VnetSubnetID = cmp.Or(edit.VnetSubnetID, p.Observed.Pools[i].VnetSubnetID)
		edit.PodSubnetID = p.Observed.Pools[i].PodSubnetID
	}
	to := at.controlPlane
	if v := versionOf(want.OrchestratorVersion); v.valid() {
		to = p.poolVersion(want.Name, v, at.controlPlane)
	}
	edit.OrchestratorVersion = to.String()

	step := poolStep(AddPool, "add", api.RiskHarmless, edit, edit.Changes(&Pool{}))
	step.dependent = afterDeletion || versionOf(p.Observed.KubernetesVersion).below(to)
	s.grow = append(s.grow, step)
	if edit.Mode == api.ModeSystem {
		s.system = append(s.system, want.Name)
	}
}

func withPoolDefaults(pool api.NodePool) api.NodePool {
	pool.Mode, pool.OSType = cmp.Or(pool.Mode, api.ModeUser), cmp.Or(pool.OSType, "Linux")
	count := ptr.Deref(pool.Count, 1)
	if isTrue(pool.EnableAutoScaling) {
		count = min(max(count, ptr.Deref(pool.MinCount, count)), ptr.Deref(pool.MaxCount, count))
	} else {
		pool.MinCount, pool.MaxCount = nil, nil
	}
	pool.Count = &count
	return pool
}

func (p *planner) checkZones(pool api.NodePool) {
	if p.Region.NoZones && len(pool.AvailabilityZones) > 0 {
		p.refuse("availability zones are not supported in region %s: remove them from node pool [%s]", p.spec.ResourceLocation, pool.Name)
	}
}

// checkPoolIdentity covers the fields that not even a rotation changes.
func (p *planner) checkPoolIdentity(want, base api.NodePool, live *Pool) {
	changes := func(from api.NodePool) (d diff) {
		d.word("osType", from.OSType, want.OSType)
		d.word("vnetSubnetID", from.VnetSubnetID, want.VnetSubnetID)
		return d
	}
	for _, c := range changes(live.NodePool) {
		if hasField(changes(base), c.Field) {
			p.refuse("field [%s] of node pool [%s] in cluster %s cannot be changed: add a pool under a new name instead", c.Field, want.Name, p.label)
		} else {
			p.poolDrift(want.Name, c)
		}
	}
}

func (p *planner) poolDrift(pool string, c Change) {
	p.drift("%s of node pool [%s] is %q in Azure and %q in the spec", c.Field, pool, c.From, c.To)
}

// poolEdit returns what can be changed in place.
func (p *planner) poolEdit(want, base api.NodePool, live *Pool) PoolEdit {
	owned := p.owned.Pools[want.Name]
	edit := PoolEdit{NodePool: api.NodePool{
		Name: want.Name, Mode: want.Mode, MaxSurge: want.MaxSurge, EnableAutoScaling: want.EnableAutoScaling,
		NodeLabels: want.NodeLabels, NodeTaints: want.NodeTaints,
	}}
	edit.DropLabels = dropped(owned.Labels, keys(want.NodeLabels), keys(live.NodeLabels))
	if want.NodeTaints != nil {
		edit.DropTaints = dropped(owned.Taints, taintKeys(want.NodeTaints), taintKeys(live.NodeTaints))
	}
	if live.Spot {
		edit.MaxSurge = "" // Rancher's form fills it in, and Spot pools take none.
	}

	if edit.Autoscales(live) {
		edit.MinCount, edit.MaxCount = want.MinCount, want.MaxCount
		if want.EnableAutoScaling == nil && base.Count != nil && !ptr.Equal(want.Count, base.Count) {
			p.drift("count of node pool [%s] has no effect while it autoscales; set enableAutoScaling: false", want.Name)
		}
	} else {
		edit.Count = want.Count
		sameBounds := ptr.Equal(want.MinCount, base.MinCount) && ptr.Equal(want.MaxCount, base.MaxCount)
		if want.MinCount != nil && want.MaxCount != nil && (!sameBounds || isTrue(base.EnableAutoScaling)) {
			p.refuse("%s", boundsWithoutAutoscaling(want.Name, p.label))
		}
	}
	if len(edit.Changes(live)) > 0 {
		p.problems = append(p.problems, checkPoolEdit(edit, live)...)
	}
	return edit
}

// dropped returns the owned names that Azure has and the spec no longer lists.
// Azure's own are never removed, though Rancher's refresher lists them too.
func dropped(owned, listed, live []string) []string {
	var names []string
	for _, name := range common(owned, live) {
		if !slices.Contains(listed, name) && !strings.HasPrefix(name, azurePrefix) {
			names = append(names, name)
		}
	}
	return names
}

func (p *planner) updateStep(edit PoolEdit, live *Pool) (Step, bool) {
	changes := edit.Changes(live)
	risk, repair := p.repair(live.Name, live.State)
	if risk == api.RiskDeletes {
		risk = api.RiskHarmless // The deletion was undone: this keeps the pool.
	}
	switch {
	case repair:
		changes = append(changes, Change{"provisioningState", string(live.State), string(Succeeded)})
	case live.State.Broken():
		p.drift("node pool [%s] is %s after an operation that aksflow did not start; a retry sends it again", live.Name, live.State)
	}
	step := poolStep(UpdatePool, "update", risk, edit, changes)
	_, step.resumed = p.pending(live.Name)
	return step, len(changes) > 0
}

// planUnlisted deletes the pools that a spec listed and dropped, and reports the rest.
func (p *planner) planUnlisted(s *poolStages) {
	for _, pool := range p.Observed.Pools {
		owner := p.standsInFor(pool.Name)
		_, owned := p.owned.Pools[owner]
		switch {
		case p.listed(owner) != nil:
		case owned:
			s.shrink = append(s.shrink, deletePool(pool.Name))
		case p.temporary(owner) != nil:
		default:
			if p.spec.NodePools != nil {
				p.report.ForeignPools = append(p.report.ForeignPools, pool.Name)
			}
			if pool.Mode == api.ModeSystem && pool.State != Deleting {
				s.system = append(s.system, pool.Name)
			}
		}
	}
}

func (p *planner) refuseLastSystemPool(shrink []Step) {
	for _, step := range shrink {
		pool := p.Observed.Pool(step.Pool.Name)
		switch {
		case pool == nil || pool.Mode != api.ModeSystem:
		case step.Kind == DeletePool:
			p.refuse("cannot remove node pool [%s] with mode System from cluster %s: no other System pool would be left", pool.Name, p.label)
		default:
			p.refuse("cannot change node pool [%s] to mode User: %s", pool.Name, needsSystemPool)
		}
	}
}

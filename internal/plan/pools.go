package plan

import (
	"cmp"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/settings"
)

// poolStages sorts the pools' steps so that capacity and a System pool come
// before anything that takes them away.
type poolStages struct {
	back    []Step   // rollbacks, one stage each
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

	for i := range s.shrink {
		s.shrink[i].dependent = !p.keepsSystemPool(&s)
	}
	s.followRollbacks()
	images := p.planImages(&s, at)
	for _, step := range s.back {
		p.add(step)
	}
	p.add(s.clear...)
	p.add(s.grow...)
	p.add(s.change...)
	p.addUpgrades(slices.Concat(s.upgrade, images))
	for _, step := range s.rotate {
		p.add(step)
	}
	p.add(s.shrink...)
}

// keepsSystemPool reports whether a System pool stays even if every disruptive
// step is held. Only then is demoting another one harmless.
func (p *planner) keepsSystemPool(s *poolStages) bool {
	stays := func(name string) bool {
		pool := p.source(name)
		return pool != nil && pool.Mode == api.ModeSystem && p.sound(pool)
	}
	arrives := func(step Step) bool { return step.Pool.Mode == api.ModeSystem && p.free(step) }
	return slices.ContainsFunc(s.system, stays) || slices.ContainsFunc(s.grow, arrives)
}

// listed returns the spec's pool of that name, or nil.
func (p *planner) listed(name string) *api.NodePool { return FindPool(p.spec.NodePools, name) }

// FindPool returns the pool of that name in place, or nil.
func FindPool(pools []api.NodePool, name string) *api.NodePool {
	i := slices.IndexFunc(pools, func(pool api.NodePool) bool { return pool.Name == name })
	if i < 0 {
		return nil
	}
	return &pools[i]
}

func (p *planner) planPool(s *poolStages, listed api.NodePool, at versions) {
	source := p.source(listed.Name)
	if source == nil || source.State == aks.Deleting {
		p.planAbsent(s, listed, at)
		return
	}
	asked := p.askedSettings(settings.Pools, listed.Name, p.poolProperties(listed, source))
	properties, want := p.fitTogether(asked, p.withAutoscalingResumed(p.askedOf(listed)), source)
	if p.failedToAppear(source) && (p.condemned(source) ||
		len(fixedChanges(want, source.NodePool))+len(source.SettingChanges(properties.Where(settings.Pools.Fixed))) > 0) {
		s.clear = append(s.clear, makeWay(want.Name))
		p.planAddition(s, listed, at, true)
		return
	}
	if cmp.Or(want.Mode, source.Mode) == api.ModeSystem {
		s.system = append(s.system, want.Name)
	}
	source = p.planRollback(s, want, source, at)

	base := cmp.Or(FindPool(p.base.NodePools, want.Name), &api.NodePool{})
	want = p.attainable(want, *base, source)
	p.checkPoolIdentity(want, source)
	edit := p.poolEdit(want, source)
	edit.Settings = properties.Where(harmlessProperty)
	from, to := at.pools[source.Name], p.targetVersion(want, *base, source, at)
	r := rotation{edit: edit, source: source, fixed: p.fixedSettings(want, *base, source), version: to}
	r.properties, r.fixedProperties = properties, p.fixedProperties(want.Name, properties, source)
	if stopped := p.stoppedPool(want.Name); stopped != nil {
		p.leaveStopped(s, r, stopped, at)
		if stopped.Name != source.Name || source.Name != want.Name {
			return
		}
		edit, properties = aks.PoolEdit{NodePool: api.NodePool{Name: want.Name}}, nil
	} else if p.planRotation(s, r, at) {
		return
	}
	if p.condemned(source) {
		p.refuse("node pool [%s] cannot be kept: its deletion began and failed, and Azure takes no other request for it. "+
			"Drop it from the spec again, and list it once it is gone or under another name", want.Name)
	}
	p.planChange(s, edit, source)
	p.planRollingProperties(s, properties, source)
	if from.Below(to) {
		s.upgrade = append(s.upgrade, upgradePool(want.Name, from, to))
	}
}

// targetVersion returns the version that a pool is to end at.
func (p *planner) targetVersion(want, base api.NodePool, live *aks.Pool, at versions) aks.Version {
	from, to := at.pools[live.Name], aks.VersionOf(want.OrchestratorVersion)
	if !p.rises("orchestratorVersion of node pool ["+want.Name+"]", live.Name, aks.VersionOf(live.OrchestratorVersion),
		to, base.OrchestratorVersion) || !from.Below(to) {
		return from
	}
	return p.poolVersion(want.Name, to, at.controlPlane)
}

// planUnlisted deletes the pools that a spec listed and dropped, and reports the rest.
func (p *planner) planUnlisted(s *poolStages) {
	for _, pool := range p.Observed.Pools {
		owner := p.replacedBy(pool.Name)
		_, owned := p.owned.Pools[owner]
		switch {
		case p.listed(owner) != nil:
		case owned && p.asks(PoolField(owner)):
			s.shrink = append(s.shrink, p.dropPool(pool.Name))
		case p.temporary(owner) != nil:
		default:
			if p.spec.NodePools != nil {
				p.report.ForeignPools = append(p.report.ForeignPools, pool.Name)
			}
			p.planForeignRepair(s, &pool)
			if pool.Mode == api.ModeSystem && pool.State != aks.Deleting {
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
			p.refuse("cannot remove node pool [%s] with mode System from cluster %s: no other System pool would be left",
				pool.Name, p.label)
		default:
			p.refuse("cannot change node pool [%s] to mode User: %s", pool.Name, needsSystemPool)
		}
	}
}

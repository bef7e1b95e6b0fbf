package plan

import (
	"cmp"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/settings"
)

// spotTaint is the key and effect of what Azure puts on the nodes of a Spot pool.
const spotTaint = spotLabel + ":NoSchedule"

func poolChanges(set settings.Set, live *Pool) []Change {
	return changesOf(set.Differences(settings.Pools, live.Properties))
}

// isSpot reports whether the properties make a pool a Spot pool, given what it would be without them.
func isSpot(set settings.Set, otherwise bool) bool {
	priority := set.Text(settings.Priority)
	return priority == "Spot" || priority == "" && otherwise
}

// poolProperties returns those of a listed pool, and its spec without what does not go with them. Rancher's
// form gives every pool a maxSurge, and its refresher copies Azure's label and taint from a Spot pool.
func (p *planner) poolProperties(want api.NodePool, live *Pool) (settings.Set, api.NodePool) {
	set := p.Policy.Settings.Pool(want.Name, cmp.Or(want.OSType, live.OSType) == windows)
	if isSpot(set, live.Spot) {
		if !live.Spot {
			p.warn(settings.Pools.Warning(settings.Of(settings.Priority, "Spot")))
		}
		if !live.Spot && cmp.Or(want.Mode, live.Mode) == api.ModeSystem {
			p.refuse("node pool [%s] cannot be a Spot pool, since it is a System pool", want.Name)
		}
		poolFields.clearForSpot(&want)
		return set.Where(func(s settings.Setting) bool { return s.Name() != "upgradeSettings.maxUnavailable" }), want
	}
	if set.Text(settings.Priority) != "" {
		want = *want.DeepCopy()
		delete(want.NodeLabels, spotLabel)
		want.NodeTaints = slices.DeleteFunc(want.NodeTaints, func(taint string) bool { return taintKey(taint) == spotTaint })
	}
	// Azure drops these from any other pool, which would be replaced for them again and again.
	return set.Where(func(s settings.Setting) bool {
		return s.Name() != "spotMaxPrice" && s.Name() != "scaleSetEvictionPolicy"
	}), want
}

func harmlessProperty(s settings.Setting) bool {
	return settings.Pools.Know(s.Path).Risk == api.RiskHarmless
}

func rollingProperty(s settings.Setting) bool {
	return !harmlessProperty(s) && !settings.Pools.Fixed(s)
}

// editsProperties reports whether the pool's properties have changed since Azure last met them.
func (p *planner) editsProperties(want api.NodePool) bool {
	before := p.settled.Pool(want.Name, want.OSType == windows)
	return slices.ContainsFunc(p.Policy.Settings.Pool(want.Name, want.OSType == windows), func(s settings.Setting) bool { return !before.Has(s) })
}

// fixedProperties returns those that a pool must be replaced to have. One that differs without an edit is drift.
func (p *planner) fixedProperties(name string, set settings.Set, live *Pool) settings.Set {
	fixed, before := set.Where(settings.Pools.Fixed), p.settled.Pool(name, live.OSType == windows)
	ours := p.rotating(name) || slices.Contains(p.Record.Added, name)
	asked := fixed.Where(func(s settings.Setting) bool { return ours || !before.Has(s) })
	if len(poolChanges(asked, live)) == 0 {
		for _, c := range poolChanges(fixed, live) {
			p.drift("the setting %s of node pool [%s] is %q in Azure and %q in the annotation", c.Field, name, c.From, c.To)
		}
		return asked
	}
	p.checkMayRotate(name, poolChanges(asked, live))
	return fixed
}

// planRollingProperties is a step of its own, so that the pool's harmless changes do not wait with it.
func (p *planner) planRollingProperties(s *poolStages, set settings.Set, live *Pool) {
	edit := PoolEdit{NodePool: api.NodePool{Name: live.Name}, Settings: set.Where(rollingProperty)}
	if changes := edit.Changes(live); len(changes) > 0 {
		s.upgrade = append(s.upgrade, poolStep(UpdatePool, "set "+topNames(edit.Settings)+" of", api.RiskRolls, edit, changes))
	}
}

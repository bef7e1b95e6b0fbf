package plan

import (
	"cmp"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/settings"
)

// spotTaint is the key and effect of what Azure puts on the nodes of a Spot pool.
const spotTaint = spotLabel + ":NoSchedule"

// poolProperties returns all those of a listed pool.
func (p *planner) poolProperties(want api.NodePool, live *aks.Pool) settings.Set {
	return p.Policy.Settings.Pool(want.Name, cmp.Or(want.OSType, live.OSType) == windows)
}

// fitTogether returns the properties and the spec of a pool, each without what does not go with the pool's priority.
// Rancher's form gives every pool a maxSurge, and its refresher copies Azure's label and taint from a Spot pool.
func (p *planner) fitTogether(set settings.Set, want api.NodePool, live *aks.Pool) (settings.Set, api.NodePool) {
	if aks.IsSpot(set, live.Spot) {
		if !live.Spot {
			p.warn(settings.Pools.Warning(settings.Of(settings.Priority, "Spot")))
		}
		if !live.Spot && cmp.Or(want.Mode, live.Mode) == api.ModeSystem {
			p.refuse("node pool [%s] cannot be a Spot pool, since it is a System pool", want.Name)
		}
		aks.PoolFields.ClearForSpot(&want)
		return fitting(set, true), want
	}
	if set.Text(settings.Priority) != "" {
		want = *want.DeepCopy()
		delete(want.NodeLabels, spotLabel)
		want.NodeTaints = slices.DeleteFunc(want.NodeTaints, func(taint string) bool {
			return aks.TaintKey(taint) == spotTaint
		})
	}
	return fitting(set, false), want
}

// fitting leaves out what Azure drops from such a pool, which would be replaced for it again and again.
func fitting(set settings.Set, spot bool) settings.Set {
	unfit := []string{"spotMaxPrice", "scaleSetEvictionPolicy"}
	if spot {
		unfit = []string{"upgradeSettings.maxUnavailable"}
	}
	return set.Where(func(s settings.Setting) bool { return !slices.Contains(unfit, s.Name()) })
}

func harmlessProperty(s settings.Setting) bool {
	return settings.Pools.Know(s.Path).Risk == api.RiskHarmless
}

func rollingProperty(s settings.Setting) bool {
	return !harmlessProperty(s) && !settings.Pools.Fixed(s)
}

// fixedProperties returns those that a pool must be replaced to have.
func (p *planner) fixedProperties(name string, set settings.Set, live *aks.Pool) settings.Set {
	fixed := set.Where(settings.Pools.Fixed)
	p.checkMayRotate(name, live.SettingChanges(fixed))
	return fixed
}

// planRollingProperties is a step of its own, so that the pool's harmless changes do not wait with it.
func (p *planner) planRollingProperties(s *poolStages, set settings.Set, live *aks.Pool) {
	edit := aks.PoolEdit{NodePool: api.NodePool{Name: live.Name}, Settings: set.Where(rollingProperty)}
	if changes := edit.Changes(live); len(changes) > 0 {
		s.upgrade = append(s.upgrade,
			poolStep(UpdatePool, "set "+topNames(edit.Settings)+" of", api.RiskRolls, edit, changes))
	}
}

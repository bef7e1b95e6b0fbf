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
func (sit *situation) poolProperties(want api.NodePool, live *aks.Pool) settings.Set {
	return sit.Policy.Settings.Pool(want.Name, cmp.Or(want.OSType, live.OSType) == aks.Windows)
}

// fitTogether returns the properties and the spec of a pool, each without what does not go with the pool's priority.
// Rancher's form gives every pool a maxSurge, and its refresher copies Azure's label and taint from a Spot pool.
func (d *draft) fitTogether(set settings.Set, want api.NodePool, live *aks.Pool) (settings.Set, api.NodePool) {
	if aks.IsSpot(set, live.Spot) {
		if !live.Spot {
			d.warn(settings.Pools.Warning(settings.Of(settings.Priority, "Spot")))
		}
		if !live.Spot && cmp.Or(want.Mode, live.Mode) == api.ModeSystem {
			d.refuse("node pool [%s] cannot be a Spot pool, since it is a System pool", want.Name)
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

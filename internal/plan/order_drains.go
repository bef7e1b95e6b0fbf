package plan

import (
	"slices"

	"github.com/aksflow/aksflow/api"
)

func replacesNodes(risk api.Risk) bool { return risk == api.RiskRolls || risk == api.RiskOneWay }

// rolls reports whether the step may replace that pool's nodes.
func (s *Step) rolls(pool string) bool {
	everyPool := s.Pool.Name == "" && (s.Kind != UpgradeControlPlane || s.Cluster.WithPools)
	return replacesNodes(s.Risk) && (everyPool || s.Pool.Name == pool && s.Kind != AddPool)
}

// setDrainsFirst makes each change of how a pool is drained a step of its own, if an earlier step would drain the pool.
// That one then needs it.
func (d *draft) setDrainsFirst(ordered []*Step) {
	for i, step := range ordered {
		first := slices.IndexFunc(ordered[:i], func(s *Step) bool { return s.rolls(step.Pool.Name) })
		if step.Kind != UpdatePool || step.awaitedStart() != nil || first < 0 {
			continue
		}
		live := d.Observed.Pool(step.Pool.Name)
		part, rest := step.Pool.SplitDrainSettings()
		switch roll, moved := ordered[first], part.Changes(live); {
		case len(moved) == 0:
		// A write before a rollback would resume the failed upgrade, so the rollback carries the change.
		case roll.Kind == RollBackPool:
			roll.Pool.MaxSurge, roll.Pool.Settings = part.MaxSurge, part.Settings
			roll.Changes = append(roll.Changes, moved...)
		default:
			drainSettings := d.inheritRisk(poolStep(UpdatePool, "update", api.RiskHarmless, part, moved...), live.State)
			roll.needs = append(roll.needs, d.add(changing, drainSettings))
			step.Pool, step.Changes = rest, keep(step.Changes, func(c api.Change) bool { return !slices.Contains(moved, c) })
		}
	}
	d.steps = keep(d.steps, func(s *Step) bool { return s.Kind != UpdatePool || len(s.Changes) > 0 })
}

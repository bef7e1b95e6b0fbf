package plan

import (
	"slices"

	"github.com/aksflow/aksflow/api"
)

// rolls reports whether the step may replace that pool's nodes.
func (s *Step) rolls(pool string) bool {
	everyPool := s.Pool.Name == "" && (s.Kind != UpgradeControlPlane || s.Cluster.WithPools)
	return (s.Risk == api.RiskRolls || s.Risk == api.RiskOneWay) &&
		(everyPool || s.Pool.Name == pool && s.Kind != AddPool)
}

// governFirst moves each change of how a pool is drained ahead of the first step that drains it.
func (p *planner) governFirst() {
	before := make([][]Step, len(p.stages))
	for i, stage := range p.stages {
		for j := range stage {
			step, live := &stage[j], p.Observed.Pool(stage[j].Pool.Name)
			part, rest := step.Pool.Governing()
			rolls := func(s Step) bool { return s.rolls(step.Pool.Name) }
			first := slices.IndexFunc(p.stages[:i], func(stage []Step) bool { return slices.ContainsFunc(stage, rolls) })
			if step.Kind != UpdatePool || step.asleep || first < 0 || live == nil || len(part.Changes(live)) == 0 {
				continue
			}
			// A write before a rollback would resume the failed upgrade, so the rollback carries the change.
			if roll := &p.stages[first][0]; roll.Kind == RollBackPool {
				roll.Pool.MaxSurge, roll.Pool.Settings, roll.Changes = part.MaxSurge, part.Settings,
					append(roll.Changes, part.Changes(live)...)
				continue
			}
			moved := part.Changes(live)
			before[first] = append(before[first],
				p.inheritRisk(poolStep(UpdatePool, "update", api.RiskHarmless, part, moved), live.State))
			step.Pool, step.Changes = rest, keep(step.Changes, func(c api.Change) bool { return !slices.Contains(moved, c) })
		}
	}

	stages := p.stages
	p.stages = nil
	for i, stage := range stages {
		p.add(before[i]...)
		p.add(keep(stage, func(s Step) bool { return s.Kind != UpdatePool || len(s.Changes) > 0 })...)
	}
}

package plan

import (
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
)

// A run ends at a failure. So a step that keeps failing goes last, or it would starve the steps that may cure it.

// passFailures moves ahead of the steps that have failed all that can safely go without them.
func (d *draft) passFailures(ordered stages) stages {
	steps := slices.Concat(ordered...)
	for _, step := range steps {
		step.Independent = d.takesNothingAway(step) && len(step.needs) == 0 && !step.Awaits
	}
	if !slices.ContainsFunc(steps, d.hasFailed) {
		d.Record.Planned = collect.Map(steps, (*Step).key)
		return ordered
	}
	clusterFailed := d.Observed.StateOf("").Broken() && d.unfinished("").Failure != ""
	// What has failed to replace the nodes of one pool is likely to fail on the next.
	rolls := func(s *Step) bool { return replacesNodes(s.Risk) }
	rollFailed := slices.ContainsFunc(keep(steps, d.hasFailed), rolls)
	ahead, behind := ordered.split(func(s *Step) bool {
		askedSince := d.Record.Planned != nil && !slices.Contains(d.Record.Planned, s.key())
		mild := d.takesNothingAway(s) || s.Risk == api.RiskDisrupts && s.Kind == UpdatePool
		switch {
		case s.phase == awaiting:
			return true
		case d.hasFailed(s), s.phase == finishing, d.removesSystemPool(s), rollFailed && rolls(s):
			return false
		case s.Handover != nil && d.unfinished(s.Handover.To).Failure != "": // That pool must take the load first.
			return false
		}
		return askedSince || mild && !clusterFailed
	})
	for _, stage := range ordered {
		if left := keep(stage, func(s *Step) bool { return slices.Contains(behind, s) }); len(left) > 0 {
			ahead = append(ahead, left)
		}
	}
	return ahead
}

// hasFailed reports whether Azure has turned the step away, or has failed at a write that the step would resume.
func (sit *situation) hasFailed(s *Step) bool {
	w := sit.unfinished(s.Pool.Name)
	if w.Rejected && !sit.Observed.StateOf(w.Pool).Broken() {
		return w.Failure != "" && w.Step == string(s.Kind) && (s.Kind != UpdateSettings || w.Fields == s.Fields())
	}
	return w.Failure != "" && (s.Kind != UpdateTags || w.Step == string(s.Kind))
}

// key tells a step from the others of an update, whatever its values.
func (s *Step) key() string { return string(s.Kind) + " " + s.Pool.Name }

func (sit *situation) takesNothingAway(s *Step) bool {
	return s.Risk == api.RiskHarmless && s.prepares == nil && s.phase != shrinking && s.phase != rotating &&
		s.phase != finishing
}

// removesSystemPool reports whether the step deletes or demotes one. The pool that has failed may be its successor.
func (sit *situation) removesSystemPool(s *Step) bool {
	pool := sit.Observed.Pool(s.Pool.Name)
	return pool != nil && pool.Mode == api.ModeSystem && (s.Kind == DeletePool || s.Pool.Demotes(pool))
}

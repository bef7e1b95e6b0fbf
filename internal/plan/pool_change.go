package plan

import (
	"cmp"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
)

// planChange brings a pool, or the temporary pool that the edit was meant for, up to the edit in place.
func (p *planner) planChange(s *poolStages, edit aks.PoolEdit, live *aks.Pool) {
	edit.Name = live.Name
	changes := edit.Changes(live)
	if p.needsRepair(live.Name, live.State) {
		changes = append(changes, p.repairOf(live.Name, live.State))
	} else if live.State.Broken() && !p.switching(live.Name, live.State) {
		p.drift("node pool [%s] is %s after an operation that aksflow did not start; a retry or an edit of the pool "+
			"sends it again", live.Name, live.State)
	}
	step := p.inheritRisk(poolStep(UpdatePool, "update", aks.PoolFields.Risk(&edit, live), edit, changes), live.State)
	if write, _ := p.pending(live.Name); live.State.Broken() &&
		(write.Version != "" || write.Step == string(UpgradeNodeImage)) {
		step.Action = "drain and upgrade node pool [" + live.Name + "] again"
	}
	switch {
	case len(changes) == 0:
	// A pool that is not built yet must have its nodes before the one that stands in for it goes.
	case edit.Demotes(live) && (p.sound(live) || p.temporary(live.Name) == nil):
		s.shrink = append(s.shrink, step)
	case edit.Mode == api.ModeSystem && live.Mode != api.ModeSystem:
		s.grow = append(s.grow, step)
	default:
		s.change = append(s.change, step)
	}
}

// checkPoolIdentity covers the fields that not even a rotation changes.
func (p *planner) checkPoolIdentity(want api.NodePool, live *aks.Pool) {
	for _, c := range aks.PoolFields.Changed(aks.Never).Differences(want, live.NodePool) {
		p.refuse("field [%s] of node pool [%s] in cluster %s cannot be changed: add a pool under a new name instead",
			c.Field, want.Name, p.label)
	}
}

// poolEdit returns what can be changed in place, of the fields that are asked for.
func (p *planner) poolEdit(want api.NodePool, live *aks.Pool) aks.PoolEdit {
	edit := aks.PoolEdit{NodePool: aks.PoolFields.Changed(aks.InPlace, aks.ByRolling).Pick(want)}
	edit.Name = want.Name
	labels, taints := p.liveNames(want.Name)
	edit.DropLabels, edit.DropTaints = p.drops(want.Name, labelsName, labels), p.drops(want.Name, taintsName, taints)
	if live.Spot {
		aks.PoolFields.ClearForSpot(&edit.NodePool)
	}
	p.checkSizing(&edit, live)
	if edit.Autoscales(live) {
		edit.Count = nil
	} else {
		edit.MinCount, edit.MaxCount = nil, nil
	}
	if len(edit.Changes(live)) > 0 {
		p.problems = append(p.problems, checkPoolEdit(edit, live)...)
	}
	return edit
}

// checkSizing speaks of a count for a pool that autoscales, and of bounds for one that does not.
func (p *planner) checkSizing(edit *aks.PoolEdit, live *aks.Pool) {
	listed, base := cmp.Or(p.listed(edit.Name), &api.NodePool{}),
		cmp.Or(FindPool(p.base.NodePools, edit.Name), &api.NodePool{})
	bounded := cmp.Or(edit.MinCount, edit.MaxCount) != nil
	switch autoscales := edit.Autoscales(live); {
	case autoscales && !isTrue(listed.EnableAutoScaling) && edit.Count != nil && base.Count != nil &&
		!ptr.Equal(edit.Count, base.Count):
		p.drift("count of node pool [%s] has no effect while it autoscales; set enableAutoScaling: false, or fix its drift",
			edit.Name)
	case autoscales || !bounded:
	case isTrue(listed.EnableAutoScaling):
		p.drift("minCount and maxCount of node pool [%s] have no effect while autoscaling is off in Azure; run aksflow "+
			"drift fix %s", edit.Name, p.Name)
	case listed.MinCount == nil || listed.MaxCount == nil:
	case !ptr.Equal(listed.MinCount, base.MinCount), !ptr.Equal(listed.MaxCount, base.MaxCount),
		isTrue(base.EnableAutoScaling) && listed.EnableAutoScaling != nil:
		p.refuse("%s", boundsWithoutAutoscaling(edit.Name, p.label))
	}
}

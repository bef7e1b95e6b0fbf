package plan

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
)

// planChange brings a pool, or the temporary pool that the edit was meant for, up to the edit in place.
func (p *planner) planChange(s *poolStages, edit PoolEdit, live *Pool) {
	edit.Name = live.Name
	changes := edit.Changes(live)
	if p.needsRepair(live.Name, live.State) {
		changes = append(changes, p.repairOf(live.Name, live.State))
	} else if live.State.Broken() && len(changes) == 0 && !p.switching(live.Name, live.State) {
		p.drift("node pool [%s] is %s after an operation that aksflow did not start; a retry sends it again", live.Name, live.State)
	}
	step := p.inheritRisk(poolStep(UpdatePool, "update", poolFields.risk(&edit, live), edit, changes), live.State)
	if write, _ := p.pending(live.Name); live.State.Broken() && (write.Version != "" || write.Step == string(UpgradeNodeImage)) {
		step.Action = "drain and upgrade node pool [" + live.Name + "] again"
	}
	switch {
	case len(changes) == 0:
	case edit.demotes(live):
		s.shrink = append(s.shrink, step)
	case edit.Mode == api.ModeSystem && live.Mode != api.ModeSystem:
		s.grow = append(s.grow, step)
	default:
		s.change = append(s.change, step)
	}
}

func (e *PoolEdit) demotes(live *Pool) bool {
	return e.Mode == api.ModeUser && live.Mode == api.ModeSystem
}

// checkPoolIdentity covers the fields that not even a rotation changes.
func (p *planner) checkPoolIdentity(want, base api.NodePool, live *Pool) {
	fields := poolFields.changed(never)
	for _, c := range fields.differences(want, live.NodePool) {
		if hasField(fields.differences(want, base), c.Field) {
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
	edit := PoolEdit{NodePool: poolFields.changed(inPlace, byRolling).pick(want)}
	edit.Name = want.Name
	labels, taints := p.liveNames(want.Name)
	edit.DropLabels = dropped(owned.Labels, keys(want.NodeLabels), labels)
	if want.NodeTaints != nil {
		edit.DropTaints = dropped(owned.Taints, taintKeys(want.NodeTaints), taints)
	}
	if live.Spot {
		poolFields.clearForSpot(&edit.NodePool)
	}

	if edit.Autoscales(live) {
		edit.Count = nil
		if want.EnableAutoScaling == nil && want.Count != nil && base.Count != nil && !ptr.Equal(want.Count, base.Count) {
			p.drift("count of node pool [%s] has no effect while it autoscales; set enableAutoScaling: false", want.Name)
		}
	} else {
		edit.MinCount, edit.MaxCount = nil, nil
		sameBounds := ptr.Equal(want.MinCount, base.MinCount) && ptr.Equal(want.MaxCount, base.MaxCount)
		turnedOff := isTrue(base.EnableAutoScaling) && want.EnableAutoScaling != nil
		if want.MinCount != nil && want.MaxCount != nil && (!sameBounds || turnedOff) {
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

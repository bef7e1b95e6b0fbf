package plan

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
)

// In a rotation, each deletion drains one pool onto another. The autoscaler or a person may have changed their sizes
// since the copy was made, so the step compares them just before it drains, and the next plan makes up what is missing.

// Handover is where the load of a pool goes when that is deleted.
type Handover struct {
	To string `json:"to"`
	// MostNodes is the size that the edit has asked for, or the autoscaler's limit.
	MostNodes *int64 `json:"mostNodes,omitempty"`
}

// NodesNeeded returns how many nodes the other pool must have before this one is drained.
func (h *Handover) NodesNeeded(from *aks.Pool) int64 {
	if from == nil || from.State != aks.Succeeded {
		return 0 // It carries no load, or its deletion has begun.
	}
	return min(ptr.Deref(from.Count, 0), ptr.Deref(h.MostNodes, maxNodes))
}

// handOver plans a deletion, after any steps that give the other pool enough nodes.
// That is nil if the plan adds it first.
func (p *planner) handOver(s *poolStages, r rotation, deletion Step, to string, successor *aks.Pool) {
	deletion.Handover = &Handover{To: to, MostNodes: r.edit.Count}
	if r.edit.Autoscales(r.source) {
		deletion.Handover.MostNodes = cmp.Or(r.edit.MaxCount, cmp.Or(successor, r.source).MaxCount)
	}
	needed := deletion.Handover.NodesNeeded(p.Observed.Pool(deletion.Pool.Name))
	if successor != nil && (r.edit.Count == nil || r.edit.Demotes(successor)) && ptr.Deref(successor.Count, 0) < needed {
		s.rotate = append(s.rotate, r.scaleUp(successor, needed, r.edit.Autoscales(successor))...)
	}
	s.rotate = append(s.rotate, deletion)
}

// scaleUp turns autoscaling off meanwhile, since Azure may ignore a count for a pool that autoscales.
func (r *rotation) scaleUp(pool *aks.Pool, count int64, autoscales bool) []Step {
	step := func(verb string, edit api.NodePool, changes ...api.Change) Step {
		edit.Name = pool.Name
		s := poolStep(UpdatePool, verb, api.RiskHarmless, aks.PoolEdit{NodePool: edit}, changes)
		s.dependent = true
		return s
	}
	grow := step("add nodes to", api.NodePool{Count: &count}, changed(CountName, fmt.Sprint(ptr.Deref(pool.Count, 0)), fmt.Sprint(count)))
	if !autoscales {
		return []Step{grow}
	}
	bounds := api.Bounds{
		Min: ptr.Deref(cmp.Or(r.edit.MinCount, pool.MinCount), 0),
		Max: ptr.Deref(cmp.Or(r.edit.MaxCount, pool.MaxCount), count),
	}
	grow.Pool.EnableAutoScaling, grow.Autoscaling = new(false), &bounds
	resume := api.NodePool{EnableAutoScaling: new(true), MinCount: &bounds.Min, MaxCount: &bounds.Max}
	return []Step{grow, step("turn autoscaling on again in", resume, changed(autoscalingName, "false", "true"))}
}

// pausedAutoscaling returns the bounds of a pool whose autoscaling aksflow may have left off, or nil.
func (p *planner) pausedAutoscaling(pool string) *api.Bounds {
	for _, r := range p.Record.Rotations {
		if r.Pool == pool {
			return r.Autoscaling
		}
	}
	return nil
}

// withAutoscalingResumed adds that to what is asked of the pool, unless an edit says otherwise.
func (p *planner) withAutoscalingResumed(want api.NodePool) api.NodePool {
	if bounds := p.pausedAutoscaling(want.Name); bounds != nil && ptr.Deref(want.EnableAutoScaling, true) {
		want.EnableAutoScaling = new(true)
		want.MinCount, want.MaxCount = cmp.Or(want.MinCount, &bounds.Min), cmp.Or(want.MaxCount, &bounds.Max)
	}
	return want
}

// forgetResumedAutoscaling forgets the bounds once the rotation has ended with a pool that autoscales again.
func (p *planner) forgetResumedAutoscaling() {
	p.Record.Rotations = slices.Clone(p.Record.Rotations)
	for i, r := range p.Record.Rotations {
		if pool := p.source(r.Pool); pool != nil && p.atRest(PoolField(r.Pool)) && isTrue(pool.EnableAutoScaling) {
			p.Record.Rotations[i].Autoscaling = nil
		}
	}
}

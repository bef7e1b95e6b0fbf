package plan

import (
	"cmp"
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/record"
)

// In a rotation, each deletion drains one pool onto another. The autoscaler or a person may have changed their sizes
// since the copy was made, so the step compares them just before it drains, and the next plan makes up what is missing.

// Handover is where the load of a pool goes when that is deleted.
type Handover struct {
	To string `json:"to"`
	// MostNodes is the size that the edit has asked for, or the autoscaler's limit.
	MostNodes *int64 `json:"mostNodes,omitempty"`
	// InUse says that the pool carries load even if its last operation has failed, or another is running.
	InUse bool `json:"inUse,omitempty"`
}

// NodesNeeded returns how many nodes the other pool must have before this one is drained.
func (h *Handover) NodesNeeded(from *aks.Pool) int64 {
	if from == nil || from.State == aks.Deleting || from.State != aks.Succeeded && !h.InUse {
		return 0 // It carries no load, or its deletion has begun.
	}
	return min(ptr.Deref(from.Count, 0), ptr.Deref(h.MostNodes, maxNodes))
}

// handOver plans a deletion, after any steps that give the other pool enough nodes.
// That is nil if the plan adds it first.
func (p *poolDraft) handOver(deletion *Step, to string, successor *aks.Pool) {
	write := p.unfinished(deletion.Pool.Name)
	deletion.Handover = &Handover{
		To: to, MostNodes: cmp.Or(p.edit.Count, p.mostNodes),
		InUse: (deletion.replaced || record.ReplacementOf(&p.Record, deletion.Pool.Name) != nil) && !write.New &&
			write.Risk != api.RiskDeletes,
	}
	if p.edit.Autoscales(p.live) {
		deletion.Handover.MostNodes = cmp.Or(p.edit.MaxCount, cmp.Or(successor, p.live).MaxCount)
	}
	needed := deletion.Handover.NodesNeeded(p.Observed.Pool(deletion.Pool.Name))
	if successor != nil && (p.edit.Count == nil || p.edit.Demotes(successor)) && ptr.Deref(successor.Count, 0) < needed {
		p.scaleUp(successor, needed, deletion)
	}
	p.then(deletion)
}

// scaleUp turns autoscaling off meanwhile, since Azure may ignore a count for a pool that autoscales.
func (p *poolDraft) scaleUp(pool *aks.Pool, count int64, deletion *Step) {
	update := func(verb string, edit api.NodePool, change api.Change) *Step {
		edit.Name = pool.Name
		step := poolStep(UpdatePool, verb, api.RiskHarmless, aks.PoolEdit{NodePool: edit}, change)
		step.prepares = deletion
		p.then(step)
		return step
	}
	grow := update("add nodes to", api.NodePool{Count: &count},
		changed(CountName, fmt.Sprint(ptr.Deref(pool.Count, 0)), fmt.Sprint(count)))
	if !p.edit.Autoscales(pool) {
		return
	}
	bounds := api.Bounds{
		Min: ptr.Deref(cmp.Or(p.edit.MinCount, pool.MinCount), 0),
		Max: ptr.Deref(cmp.Or(p.edit.MaxCount, pool.MaxCount), count),
	}
	grow.Pool.EnableAutoScaling, grow.Autoscaling = new(false), &bounds
	resume := api.NodePool{EnableAutoScaling: new(true), MinCount: &bounds.Min, MaxCount: &bounds.Max}
	update("turn autoscaling on again in", resume, changed(AutoscalingName, "false", "true"))
}

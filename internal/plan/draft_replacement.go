package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/record"
)

// A replacement adds a copy of a pool under a new name, sets the old pool aside, and deletes it after a soak.
// The deletion is what drains it, since Azure does not promise that scaling down honours disruption budgets.
// It goes on while the spec lists the new pool and not the old one. Otherwise the old pool is restored.

// planCopy adds the new pool. What the spec does not say of it, its size included, is as in the old one.
func (d *draft) planCopy(want api.NodePool, old *aks.Pool, deletion *Step) {
	if old.Stopped && !d.Observed.Stopped {
		d.obstruct("node pool [%s] is stopped, so it is not copied before it runs", old.Name).
			advise("Run aksflow start %s --pool %s", d.Name, old.Name)
		return
	}
	properties, want := d.fitTogether(d.poolProperties(want, old), want, old)
	d.problems.checkNewPool(want, d.label)
	d.checkZones(want)
	to := d.poolVersion(want.Name, cmp.Or(aks.VersionOf(want.OrchestratorVersion), old.Version()))
	edit := aks.PoolEdit{NodePool: want, CopyOf: old.Name, Settings: properties}
	edit.OrchestratorVersion, edit.Mode = to.String(), cmp.Or(want.Mode, record.ReplacementOf(&d.Record, old.Name).Mode,
		old.Mode)
	if d.setAside(old.Name) {
		edit.DropTaints = []string{aks.TaintKey(replacedTaint)}
	}
	step := poolStep(AddPool, "add", api.RiskRolls, edit, edit.Changes(old)...)
	step.Action = fmt.Sprintf("add node pool [%s] as a copy of [%s]", want.Name, old.Name)
	d.add(growing, step, deletion, d.hopFor(to))
	if edit.Mode == api.ModeSystem {
		d.systemPools = append(d.systemPools, want.Name)
	}
	d.pools[want.Name] = &poolDraft{draft: d, name: want.Name, live: old, edit: edit}
}

// planReplacements comes after the steps for the listed pools.
func (d *draft) planReplacements() {
	for _, entry := range d.Record.Replacements {
		old, successor := d.Observed.Pool(entry.Pool), d.pools[entry.With]
		switch {
		case d.lists(entry.Pool) || old == nil:
		case d.deletionBegan(old):
			d.add(shrinking, deletePool(old.Name))
		case successor != nil:
			successor.takeOverFrom(old, entry)
		case !d.lists(entry.With) || !d.asksFor(*d.listed(entry.With)):
			d.planPool(api.NodePool{Name: old.Name})
			d.warn(fmt.Sprintf("node pool [%s] stays, since [%s] no longer replaces it. To manage it again, run "+
				"aksflow adopt %s %[1]s", old.Name, entry.With, d.Name))
		}
	}
}

// takeOverFrom sets the old pool aside once this one has its nodes, and deletes it.
func (p *poolDraft) takeOverFrom(old *aks.Pool, entry api.Replacement) {
	if !p.awaitOwnSteps(old.Name) {
		return
	}
	ready := !p.isAdded() && p.hasNodes(p.live)
	// A write to a pool that has failed would resume what failed, and a stopped one takes none.
	if writable := !old.State.Broken() && (!old.Stopped || p.Observed.Stopped); writable && !p.setAside(old.Name) {
		p.then(setAsideStep(old))
		ready = false
	}
	if ready && entry.Since.IsZero() {
		entry.Since = p.Now.UTC().Truncate(time.Second)
		record.NoteReplacement(&p.Record, entry)
	}
	deletion := deletePool(old.Name)
	p.soakBefore(deletion, entry)
	p.drainOntoThis(deletion)
}

func setAsideStep(old *aks.Pool) *Step {
	edit := emptyEdit(old.Name)
	edit.NodeTaints = []string{replacedTaint}
	if old.Mode == api.ModeSystem {
		edit.Mode = api.ModeUser
	}
	var bounds *api.Bounds
	if isTrue(old.EnableAutoScaling) {
		edit.EnableAutoScaling, bounds = new(false), &api.Bounds{
			Min: ptr.Deref(old.MinCount, 0),
			Max: ptr.Deref(old.MaxCount, 0),
		}
	}
	step := poolStep(UpdatePool, "keep new pods off", api.RiskHarmless, edit, edit.Changes(old)...)
	step.Autoscaling, step.Intact = bounds, true
	return step
}

// restore has the edit of a pool that was set aside bring back its mode, and lift its taint.
func (p *poolDraft) restore() {
	if p.setAside(p.name) {
		p.edit.DropTaints = collect.Union(p.edit.DropTaints, []string{aks.TaintKey(replacedTaint)})
		p.edit.Mode = cmp.Or(p.edit.Mode, record.ReplacementOf(&p.Record, p.name).Mode)
	}
}

// planDrop deletes a pool that the spec has dropped. If it was to replace another, that one takes the load back.
func (d *draft) planDrop(name string) {
	deletion := d.dropPool(name)
	entry := d.replacedBy(name)
	switch {
	case entry == nil || d.pools[entry.Pool] == nil || d.deletionBegan(d.Observed.Pool(name)) || d.unfinished(name).New:
		d.add(shrinking, deletion)
	case d.pools[entry.Pool].awaitOwnSteps(name):
		d.pools[entry.Pool].drainOntoThis(deletion)
	}
}

func (p *poolDraft) ownSteps() []*Step {
	return keep(p.steps, func(s *Step) bool { return s.owner == p.name })
}

// awaitOwnSteps has what follows need the steps that make this pool fit to take another's load.
// It reports false if no step would.
func (p *poolDraft) awaitOwnSteps(other string) bool {
	own := keep(p.ownSteps(), func(s *Step) bool { return s.phase != upgrading || p.live.State != aks.Succeeded })
	live := p.Observed.Pool(p.name)
	if live != nil && !p.Observed.Stopped && (live.Stopped || live.State.Broken() && len(own) == 0) {
		p.obstruct("node pool [%s] is stopped or has failed, so [%s] is not drained onto it", p.name, other).
			advise("Start it, or run aksflow retry %s", p.Name)
		return false
	}
	p.before = own
	return true
}

// drainOntoThis plans a deletion whose load this pool takes.
func (p *poolDraft) drainOntoThis(deletion *Step) {
	successor := p.Observed.Pool(p.name)
	if p.isAdded() {
		successor = nil
	}
	if p.replacedBy(p.name) != nil && p.lists(p.name) { // It has a count only if somebody has asked for one.
		p.mostNodes = p.listed(p.name).Count
	}
	p.handOver(deletion, p.name, successor)
}

func (p *poolDraft) isAdded() bool {
	return slices.ContainsFunc(p.ownSteps(), func(s *Step) bool { return s.Kind == AddPool })
}

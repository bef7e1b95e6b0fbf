package plan

import (
	"cmp"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/settings"
)

// poolDraft is what is wanted of one pool that Azure has.
type poolDraft struct {
	*draft
	name string
	// live is the pool, or its temporary pool while it is gone.
	live *aks.Pool
	// want has the fields that are asked for, and earlier is the pool in the spec that the update started from.
	want, earlier api.NodePool
	// properties are those that are asked for in the annotation.
	properties settings.Set

	// edit holds the changes that can be made in place, and fixed the fields that only a new pool can be given.
	edit    aks.PoolEdit
	fixed   api.NodePool
	version aks.Version

	// rollback is nil if there is none, and rotation is the last step so far of one.
	rollback, rotation *Step
	// before has the steps after which it can take the load of a pool that it replaces, and mostNodes its size then.
	before    []*Step
	mostNodes *int64
}

func (d *draft) planPool(listed api.NodePool) {
	name, live := listed.Name, d.source(listed.Name)
	if live == nil || live.State == aks.Deleting {
		d.planAbsent(listed)
		return
	}
	p := &poolDraft{draft: d, name: name, live: live, earlier: d.earlierPool(name)}
	asked := d.askedSettings(settings.Pools, name, d.poolProperties(listed, live))
	p.properties, p.want = d.fitTogether(asked, d.withAutoscalingResumed(d.askedOf(listed)), live)
	if d.failedToAppear(live) && (d.deletionBegan(live) || len(p.rebuildFor(p.want, live)) > 0) {
		d.planAddition(listed, d.add(shrinking, deleteToReplace(name)))
		return
	}

	p.planRollback()
	p.dropUnattainable()
	p.checkIdentity()
	p.edit, p.version, p.fixed = p.inPlaceEdit(), p.targetVersion(), p.fixedFields()
	p.restore()
	if cmp.Or(p.edit.Mode, live.Mode) == api.ModeSystem {
		d.systemPools = append(d.systemPools, name)
	}
	d.pools[name] = p
	p.planSteps()
}

func (p *poolDraft) planSteps() {
	stopped := keep(p.withTemporary(p.name), func(pool *aks.Pool) bool { return pool.Stopped })
	if len(stopped) > 0 {
		p.leaveStopped(stopped[0])
		halfDeleted := p.temporary(p.name) != nil && p.deletionBegan(p.live) // Its rotation goes on after the start.
		if stopped[0].Name != p.name || p.live.Name != p.name || halfDeleted {
			return
		}
		p.edit, p.properties = emptyEdit(p.name), nil // A repair and an upgrade are left.
	} else if p.planRotation() {
		return
	}
	if p.deletionBegan(p.live) {
		p.refuse("node pool [%s] cannot be kept: its deletion began and failed, and Azure takes no other request for it",
			p.name).advise("Drop it from the spec again, and list it once it is gone or under another name")
	}
	p.planInPlace()
	if p.at.pools[p.name].Below(p.version) {
		p.planPoolUpgrade(p.name, p.version)
	}
}

// planInPlace gives the properties that roll nodes a step of their own, so that harmless changes do not wait with it.
func (p *poolDraft) planInPlace() {
	p.planChange(p.edit, p.live)
	edit := emptyEdit(p.live.Name)
	edit.Settings = p.properties.Where(rollingProperty)
	if changes := edit.Changes(p.live); len(changes) > 0 {
		p.add(upgrading, poolStep(UpdatePool, "set "+topNames(edit.Settings)+" of", api.RiskRolls, edit, changes...))
	}
}

// planChange brings a pool, or the temporary pool that the edit was meant for, up to the edit in place.
func (p *poolDraft) planChange(edit aks.PoolEdit, live *aks.Pool) {
	edit.Name = live.Name
	changes := edit.Changes(live)
	joins := p.joinsUpgrade(PoolField(live.Name, VersionName))
	if joins || p.needsRepair(live.Name, live.State) {
		changes = append(changes, p.repairOf(live.Name, live.State))
	} else if live.State.Broken() && !p.switching(live.Name, live.State) {
		p.drift("node pool [%s] is %s after an operation that aksflow did not start; a retry or an edit of the pool "+
			"sends it again", live.Name, live.State)
	}
	step := p.inheritRisk(poolStep(UpdatePool, "update", aks.PoolFields.Risk(&edit, live), edit, changes...), live.State)
	step.Awaits = step.Awaits || joins
	if write := p.unfinished(live.Name); live.State.Broken() &&
		(write.Version != "" || write.Risk == api.RiskRolls && !write.New) {
		step.Action = "drain and upgrade node pool [" + live.Name + "] again"
	}
	// Before a rollback, any write would resume the failed upgrade.
	switch {
	case len(changes) == 0:
	// A pool that is not built yet must have its nodes before the one that stands in for it goes.
	case edit.Demotes(live) && (p.hasNodes(live) || p.temporary(live.Name) == nil):
		p.add(shrinking, step, p.rollback)
	case edit.Mode == api.ModeSystem && live.Mode != api.ModeSystem:
		p.add(growing, step, p.rollback)
	default:
		p.add(changing, step, p.rollback)
	}
}

// leaveStopped keeps an edit waiting until the pool runs. Of the writes to a stopped
// pool, Azure documents only an upgrade; and a copy of one would have no nodes.
func (p *poolDraft) leaveStopped(stopped *aks.Pool) {
	changes := slices.Concat(p.edit.Changes(p.live), p.rebuildFor(p.fixed, p.live),
		p.live.SettingChanges(p.properties.Where(rollingProperty)))
	switch waits, onPurpose := len(changes) > 0 || p.temporary(p.name) != nil, p.stoppedOnPurpose(stopped.Name); {
	case waits && onPurpose:
		p.planForStart(stopped)
	case waits:
		p.obstruct("node pool [%s] is stopped, so its changes wait until it runs", stopped.Name).
			advise("Start it with az aks nodepool start, or with aksflow start %s --pool %s", p.Name, stopped.Name)
	case !p.Observed.Stopped && !onPurpose:
		p.drift("node pool [%s] is stopped", stopped.Name)
	}
	// Another System pool may be waiting for this one to take its place.
	promoted := p.edit.Mode == api.ModeSystem && p.live.Mode != api.ModeSystem
	p.onlyHarmless = p.onlyHarmless || promoted && !p.Observed.Stopped
}

// planForStart shows the steps that wait for a stopped pool, with their risks. They are planned again after the start.
func (p *poolDraft) planForStart(stopped *aks.Pool) {
	first := len(p.steps)
	if !p.planRotation() {
		p.planInPlace()
	}
	slices.SortStableFunc(p.steps[first:], byPhase)
	for _, step := range p.steps[first:] {
		step.phase, step.needs = rotating, append(step.needs, startOf(stopped.Name))
	}
}

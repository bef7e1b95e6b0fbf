package plan

import (
	"fmt"
	"strconv"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
)

// A rotation replaces a pool in four steps: add a temporary copy with the new
// settings, delete the pool, add it again as a copy of the temporary one, and
// delete that. Only the temporary name is recorded. How far it has come is read
// from Azure, so it resumes, or unwinds, from any point.

// planRotation plans what is left of a pool's rotation, and reports whether the
// pool will be created anew.
func (p *poolDraft) planRotation() bool {
	temporary, gone := p.temporary(p.name), p.live.Name != p.name
	if !gone && p.fits(p.live) && (temporary == nil || !p.deletionBegan(p.live)) {
		if temporary != nil {
			p.handOver(deletePool(temporary.Name), p.name, p.live)
		}
		return false
	}
	p.checkStillOffered()

	standIn := *p.live
	standIn.Name = p.temporaryName()
	if p.hasNodes(p.live) {
		p.updateMeanwhile(p.live)
	}
	if !gone {
		p.planStandIn(standIn.Name)
	}
	p.then(p.copyStep(p.name, &standIn, api.RiskHarmless))
	p.handOver(deletePool(standIn.Name), p.name, nil)
	return true
}

// then adds the rotation's next step, which needs the one before it. A new pool also needs the control plane's upgrade.
func (p *poolDraft) then(step *Step) {
	needs := append([]*Step{p.rotation}, p.before...)
	if step.Kind == AddPool {
		needs = append(needs, p.at.lastHop)
	}
	p.rotation = p.add(rotating, step, needs...)
}

// planStandIn moves the pool's load to a temporary pool, and deletes the pool.
func (p *poolDraft) planStandIn(standIn string) {
	temporary := p.temporary(p.name)
	// A temporary pool with an earlier edit's settings will do if nothing else has nodes.
	if temporary != nil && (p.hasNodes(temporary) && (p.fits(temporary) || !p.hasNodes(p.live)) ||
		p.tookOver(temporary)) {
		p.updateMeanwhile(temporary)
		p.handOver(deleteToReplace(p.name), standIn, temporary)
		return
	}
	if temporary != nil &&
		(!p.fits(temporary) || p.deletionBegan(temporary) || temporary.Version() != p.version) {
		p.handOver(deletePool(standIn), p.name, p.live)
	}
	add := p.copyStep(standIn, p.live, api.RiskRolls)
	add.Action = fmt.Sprintf("add node pool [%s] to stand in for [%s]", standIn, p.name)
	p.then(add)
	p.handOver(deleteToReplace(p.name), standIn, nil)
}

// tookOver reports whether the temporary pool has the load, even if a change to it has failed since.
func (p *poolDraft) tookOver(temporary *aks.Pool) bool {
	return p.deletionBegan(p.live) && !p.deletionBegan(temporary) && !p.unfinished(temporary.Name).New
}

// updateMeanwhile makes the harmless changes on a pool that is going to be deleted: it
// carries the load until then, and the rotation may be held for days.
func (p *poolDraft) updateMeanwhile(pool *aks.Pool) {
	if !p.edit.Demotes(pool) { // That comes last, when only the new pool is left.
		p.planChange(p.edit, pool)
	}
}

// checkStillOffered refuses to replace a pool at a version that Azure no longer gives to new ones.
func (p *poolDraft) checkStillOffered() {
	if p.version != p.at.controlPlane && p.catalog().Known() && !p.catalog().Resolve(p.version).Valid() {
		p.refuse("node pool [%s] cannot be replaced at Kubernetes %s, which Azure does not offer", p.name, p.version).
			advise("Set its orchestratorVersion to %s", p.at.controlPlane)
	}
}

func (p *poolDraft) fits(pool *aks.Pool) bool { return len(p.rebuildFor(p.fixed, pool)) == 0 }

// copyStep adds a pool as a copy of another, with the edit laid over it.
func (p *poolDraft) copyStep(name string, of *aks.Pool, risk api.Risk) *Step {
	edit := p.edit
	rotatedFields.Overlay(&edit.NodePool, p.fixed)
	edit.Name, edit.CopyOf = name, of.Name
	edit.OrchestratorVersion, edit.Settings = p.version.String(), p.properties
	if of.Spot && !edit.MakesSpot(true) {
		edit.DropLabels = collect.Union(edit.DropLabels, []string{spotLabel})
		edit.DropTaints = collect.Union(edit.DropTaints, []string{spotTaint})
	}
	return poolStep(AddPool, "add", risk, edit, edit.Changes(of)...)
}

// temporaryName returns the recorded name, or one that nothing has.
func (p *poolDraft) temporaryName() string {
	if temporary := p.temporary(p.name); temporary != nil {
		return temporary.Name
	}
	limit := maxPoolName
	if p.live.OSType == aks.Windows {
		limit = maxWindowsPoolName
	}
	for n := 0; ; n++ {
		suffix := "tmp"
		if n > 0 {
			suffix = "t" + strconv.Itoa(n)
		}
		candidate := p.name[:min(len(p.name), limit-len(suffix))] + suffix
		if p.Observed.Pool(candidate) == nil && !p.lists(candidate) && p.ownerOf(candidate) == candidate {
			p.standIns[p.name] = candidate
			return candidate
		}
	}
}

// ownerOf is originalOf for the temporary pools that this plan adds too.
func (d *draft) ownerOf(name string) string {
	for pool, standIn := range d.standIns {
		if standIn == name {
			return pool
		}
	}
	return d.originalOf(name)
}

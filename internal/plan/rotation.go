package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/settings"
)

// A rotation replaces a pool in four steps: add a temporary copy with the new
// settings, delete the pool, add it again as a copy of the temporary one, and
// delete that. Only the temporary name is recorded. How far it has come is read
// from Azure, so it resumes, or unwinds, from any point.

// rotation is what is wanted of a pool that may need replacing.
type rotation struct {
	// edit holds the changes that could be made in place.
	edit aks.PoolEdit
	// source is the pool, or its temporary pool while it is gone.
	source *aks.Pool
	// fixed holds the settings that only a new pool can be given.
	fixed   api.NodePool
	version aks.Version
	// properties are all that a new pool gets from the annotation, and fixedProperties those that a pool is replaced for.
	properties, fixedProperties settings.Set
}

// temporary returns the pool that stands in for the named one, or nil.
func (p *planner) temporary(name string) *aks.Pool {
	for _, r := range p.Record.Rotations {
		// Once a spec lists it, it is a pool like any other.
		if r.Pool == name && p.Observed != nil && p.listed(r.Temporary) == nil {
			return p.Observed.Pool(r.Temporary)
		}
	}
	return nil
}

// replacedBy returns the pool for which name is the temporary one, or else name.
func (p *planner) replacedBy(name string) string {
	for _, r := range p.Record.Rotations {
		if r.Temporary == name && p.temporary(r.Pool) != nil {
			return r.Pool
		}
	}
	return name
}

// ownerOf is replacedBy for the temporary pools that this plan adds too.
func (p *planner) ownerOf(name string) string {
	for pool, standIn := range p.standIns {
		if standIn == name {
			return pool
		}
	}
	return p.replacedBy(name)
}

// source returns the pool that holds the named one's settings now, or nil.
func (p *planner) source(name string) *aks.Pool {
	if p.Observed == nil {
		return nil
	}
	pool, temporary := p.Observed.Pool(name), p.temporary(name)
	if temporary != nil && (pool == nil || pool.State == aks.Deleting) {
		return temporary
	}
	return pool
}

func (p *planner) rotating(name string) bool {
	return record.Rotating(&p.Record, name)
}

// fixedSettings returns the settings that a pool is to end with: live's, with the edit laid over them.
func (p *planner) fixedSettings(want, base api.NodePool, live *aks.Pool) api.NodePool {
	if len(want.AvailabilityZones)+len(base.AvailabilityZones) == 0 {
		want.AvailabilityZones = nil // Rancher's form saves [] for a pool whose zones it does not know.
	}
	kept := fixedPart(live.NodePool)
	kept.Name, kept.AvailabilityZones = want.Name, append([]string{}, live.AvailabilityZones...)

	changes := fixedChanges(want, live.NodePool)
	if len(changes) == 0 {
		return kept
	}
	p.checkMayRotate(want.Name, changes)
	p.problems = append(p.problems, checkFixedSettings(want, live.NodePool)...)
	p.checkZones(want)
	return overlayFixed(kept, want)
}

// checkMayRotate refuses changes that need a rotation, unless the policy allows one or it has begun.
func (p *planner) checkMayRotate(pool string, changes []api.Change) {
	for _, c := range changes {
		if !p.Policy.Rotate && p.temporary(pool) == nil {
			p.refuse("changing %s for node pool [%s] in cluster %s is not permitted, since Azure cannot do it in place "+
				"(%s). To have the pool replaced, %s",
				strings.Replace(c.Field, "availabilityZones", "availability zones", 1), pool, p.label, c,
				p.Policy.HowToSet(api.AnnotationRotation, "allow"))
		}
	}
}

// planRotation plans what is left of a pool's rotation, and reports whether the
// pool will be created anew.
func (p *planner) planRotation(s *poolStages, r rotation, at versions) bool {
	name := r.edit.Name
	temporary := p.temporary(name)
	gone := r.source.Name != name
	if !gone && r.fits(r.source) && (temporary == nil || !p.condemned(r.source)) {
		if temporary != nil {
			p.handOver(s, r, deletePool(temporary.Name), name, r.source)
		}
		return false
	}
	p.checkStillOffered(name, r.version, at.controlPlane)

	standIn := *r.source
	standIn.Name = p.temporaryName(r.source, name)
	if p.sound(r.source) {
		p.keepUp(s, r, r.source)
	}
	if !gone {
		p.planHandOver(s, r, standIn.Name)
	}
	again := r.copyStep(name, &standIn, api.RiskHarmless)
	again.dependent = !gone || aks.VersionOf(p.Observed.KubernetesVersion).Below(at.controlPlane)
	s.rotate = append(s.rotate, again)
	p.handOver(s, r, deletePool(standIn.Name), name, nil)
	return true
}

// planHandOver moves a pool's load to a temporary pool, and deletes the pool.
func (p *planner) planHandOver(s *poolStages, r rotation, standIn string) {
	name := r.edit.Name
	temporary := p.temporary(name)
	// A temporary pool with an earlier edit's settings will do if nothing else has nodes.
	if temporary != nil && p.sound(temporary) && (r.fits(temporary) || !p.sound(r.source)) {
		p.keepUp(s, r, temporary)
		p.handOver(s, r, makeWay(name), standIn, temporary)
		return
	}
	if temporary != nil &&
		(!r.fits(temporary) || p.condemned(temporary) || aks.VersionOf(temporary.OrchestratorVersion) != r.version) {
		p.handOver(s, r, deletePool(standIn), name, r.source)
	}
	add := r.copyStep(standIn, r.source, api.RiskRolls)
	add.Action = fmt.Sprintf("add node pool [%s] to stand in for [%s]", standIn, name)
	s.rotate = append(s.rotate, add)
	p.handOver(s, r, makeWay(name), standIn, nil)
}

// keepUp makes the harmless changes on a pool that is going to be deleted: it
// carries the load until then, and the rotation may be held for days.
func (p *planner) keepUp(s *poolStages, r rotation, pool *aks.Pool) {
	if !r.edit.Demotes(pool) { // That comes last, when only the new pool is left.
		p.planChange(s, r.edit, pool)
	}
}

// checkStillOffered refuses to replace a pool at a version that Azure no longer gives to new ones.
func (p *planner) checkStillOffered(pool string, v, controlPlane aks.Version) {
	offered := func(r aks.Release) bool { return aks.VersionOf(r.Version).Compare(v) == 0 }
	if v != controlPlane && p.region().Releases != nil && !slices.ContainsFunc(p.releases(), offered) {
		p.refuse("node pool [%s] cannot be replaced at Kubernetes %s, which Azure does not offer. "+
			"Set its orchestratorVersion to %s", pool, v, controlPlane)
	}
}

func (r *rotation) fits(pool *aks.Pool) bool {
	return len(fixedChanges(r.fixed, pool.NodePool))+len(pool.SettingChanges(r.fixedProperties)) == 0
}

// overlayFixed returns base with each fixed setting that over has.
func overlayFixed(base, over api.NodePool) api.NodePool {
	if over.VMSize != "" {
		base.VMSize = over.VMSize
	}
	if ptr.Deref(over.OSDiskSizeGB, 0) != 0 {
		base.OSDiskSizeGB = over.OSDiskSizeGB
	}
	if over.OSDiskType != "" {
		base.OSDiskType = over.OSDiskType
	}
	if over.MaxPods != nil {
		base.MaxPods = over.MaxPods
	}
	if over.AvailabilityZones != nil {
		base.AvailabilityZones = over.AvailabilityZones
	}
	return base
}

// copyStep adds a pool as a copy of another, with the edit laid over it.
func (r *rotation) copyStep(name string, of *aks.Pool, risk api.Risk) Step {
	edit := r.edit
	edit.NodePool = overlayFixed(edit.NodePool, r.fixed)
	edit.Name, edit.CopyOf, edit.OrchestratorVersion = name, of.Name, r.version.String()
	if edit.Settings = r.properties; of.Spot && !edit.MakesSpot(true) {
		edit.DropLabels, edit.DropTaints = union(edit.DropLabels, []string{spotLabel}),
			union(edit.DropTaints, []string{spotTaint})
	}
	return poolStep(AddPool, "add", risk, edit, edit.Changes(of))
}

// temporaryName returns the recorded name, or one that nothing has.
func (p *planner) temporaryName(pool *aks.Pool, name string) string {
	if temporary := p.temporary(name); temporary != nil {
		return temporary.Name
	}
	limit := maxPoolName
	if pool.OSType == windows {
		limit = maxWindowsPoolName
	}
	for n := 0; ; n++ {
		suffix := "tmp"
		if n > 0 {
			suffix = "t" + strconv.Itoa(n)
		}
		candidate := name[:min(len(name), limit-len(suffix))] + suffix
		if p.Observed.Pool(candidate) == nil && p.listed(candidate) == nil && p.ownerOf(candidate) == candidate {
			p.standIns[name] = candidate
			return candidate
		}
	}
}

// claimRotations records the temporary names of the rotations that may start.
func (p *planner) claimRotations(plan *Plan) {
	rotations := slices.Clone(p.Record.Rotations)
	for _, step := range plan.Steps() {
		if step.Kind == AddPool && p.standIns[step.Pool.CopyOf] == step.Pool.Name {
			rotations = keep(rotations, func(r api.Rotation) bool {
				return r.Pool != step.Pool.CopyOf && r.Temporary != step.Pool.Name
			})
			rotations = append(rotations, api.Rotation{
				Pool: step.Pool.CopyOf, Temporary: step.Pool.Name, Autoscaling: p.pausedAutoscaling(step.Pool.CopyOf),
			})
		}
	}
	p.record.Rotations = rotations
}

// fixedPart returns the settings that only replacing a pool can change.
func fixedPart(p api.NodePool) api.NodePool { return aks.PoolFields.Changed(aks.ByRotation).Pick(p) }

func fixedChanges(want, live api.NodePool) []api.Change {
	return aks.PoolFields.Changed(aks.ByRotation).Differences(want, live)
}

package plan

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/aksflow/aksflow/api"
)

// A rotation replaces a pool in four steps: add a temporary copy with the new
// settings, delete the pool, add it again as a copy of the temporary one, and
// delete that. Only the temporary name is recorded. How far it has come is read
// from Azure, so it resumes, or unwinds, from any point.

// rotation is what is wanted of a pool that may need replacing.
type rotation struct {
	// edit holds the changes that could be made in place.
	edit PoolEdit
	// source is the pool, or its stand-in while it is gone.
	source *Pool
	// fixed holds the settings that only a new pool can have; nil if none is to change.
	fixed   *api.NodePool
	version version
	demoted bool
}

// temporary returns the pool that stands in for the named one, or nil.
func (p *planner) temporary(name string) *Pool {
	for _, r := range p.Record.Rotations {
		// Once a spec lists it, it is a pool like any other.
		if r.Pool == name && p.Observed != nil && p.listed(r.Temporary) == nil {
			return p.Observed.Pool(r.Temporary)
		}
	}
	return nil
}

// standsInFor returns the pool for which name is the temporary one, or else name.
func (p *planner) standsInFor(name string) string {
	for _, r := range p.Record.Rotations {
		if r.Temporary == name && p.temporary(r.Pool) != nil {
			return r.Pool
		}
	}
	return name
}

// source returns the pool that holds the named one's settings now, or nil.
func (p *planner) source(name string) *Pool {
	if p.Observed == nil {
		return nil
	}
	pool, temporary := p.Observed.Pool(name), p.temporary(name)
	if temporary != nil && (pool == nil || pool.State == Deleting) {
		return temporary
	}
	return pool
}

func (p *planner) rotating(name string) bool {
	return slices.ContainsFunc(p.Record.Rotations, func(r api.Rotation) bool { return r.Pool == name })
}

// rotatedFields returns the fixed settings to give a pool, or nil if it keeps its own.
func (p *planner) rotatedFields(want, base api.NodePool, live *Pool) *api.NodePool {
	edited := fixedChanges(want, base)
	var asked []Change
	for _, c := range fixedChanges(want, live.NodePool) {
		// Rancher's form saves [] for a pool whose zones it does not know.
		unset := c.Field == "availabilityZones" && c.To == "" && len(base.AvailabilityZones) == 0
		switch {
		case p.rotating(want.Name) || hasField(edited, c.Field) && !unset:
			asked = append(asked, c)
		case !unset:
			p.poolDrift(want.Name, c)
		}
	}
	if asked == nil {
		return nil
	}
	if !p.Policy.Rotate && p.temporary(want.Name) == nil {
		for _, c := range asked {
			field := c.Field
			if field == "availabilityZones" {
				field = "availability zones"
			}
			p.refuse("changing %s for node pool [%s] in cluster %s is not permitted, since Azure cannot do it in place (%s). To have the pool replaced, set the annotation %s to allow",
				field, want.Name, p.label, c, api.AnnotationRotation)
		}
	}
	fixed := onlyFields(want, asked)
	fixed.Name = want.Name
	p.problems = append(p.problems, checkFixedSettings(fixed)...)
	p.checkZones(fixed)
	return &fixed
}

// onlyFields returns the fixed settings of pool that the changes name, so that
// a rotation does not undo drift in the others.
func onlyFields(pool api.NodePool, changes []Change) api.NodePool {
	var only api.NodePool
	for _, c := range changes {
		switch c.Field {
		case "vmSize":
			only.VMSize = pool.VMSize
		case "osDiskSizeGB":
			only.OSDiskSizeGB = pool.OSDiskSizeGB
		case "osDiskType":
			only.OSDiskType = pool.OSDiskType
		case "maxPods":
			only.MaxPods = pool.MaxPods
		case "availabilityZones":
			only.AvailabilityZones = pool.AvailabilityZones
		}
	}
	return only
}

// planRotation plans what is left of a pool's rotation, and reports whether the
// pool will be created anew.
func (p *planner) planRotation(s *poolStages, r rotation, at versions) bool {
	name := r.edit.Name
	temporary := p.temporary(name)
	gone := r.source.Name != name
	write, _ := p.pending(name)
	// Once Azure has begun to delete a pool, it takes no other request for it.
	doomed := temporary != nil && write.Risk == api.RiskDeletes && r.source.State.Broken()
	if r.fixed == nil && !gone && !doomed {
		if temporary != nil {
			s.rotate = append(s.rotate, deletePool(temporary.Name))
		}
		return false
	}

	temporaryName := p.temporaryName(r.source, name)
	if !gone {
		fits := temporary != nil && (r.fixed == nil || len(fixedChanges(*r.fixed, temporary.NodePool)) == 0)
		holdsTheLoad := temporary != nil && temporary.State == Succeeded && (fits || r.source.State != Succeeded)
		if temporary != nil && !fits && !holdsTheLoad {
			s.rotate = append(s.rotate, deletePool(temporaryName))
		}
		if !holdsTheLoad {
			add := p.copyStep(r, temporaryName, r.source, api.RiskRolls)
			add.Action = fmt.Sprintf("add node pool [%s] to stand in for [%s]", temporaryName, name)
			s.rotate = append(s.rotate, add)
		}
		s.rotate = append(s.rotate, deletePool(name))
	}

	standIn := *r.source
	standIn.Name = temporaryName
	if temporary != nil {
		// The copy must undo whatever an earlier edit gave the stand-in.
		standIn = *temporary
		if r.fixed = new(fixedPart(r.source.NodePool)); p.listed(name) != nil {
			r.fixed = new(overlayFixed(*r.fixed, *p.listed(name)))
		}
	}
	again := p.copyStep(r, name, &standIn, api.RiskHarmless)
	again.dependent = !gone || versionOf(p.Observed.KubernetesVersion).below(at.controlPlane)
	s.rotate = append(s.rotate, again, deletePool(temporaryName))
	return true
}

// overlayFixed returns base with each fixed setting that over has.
func overlayFixed(base, over api.NodePool) api.NodePool {
	if over.VMSize != "" {
		base.VMSize = over.VMSize
	}
	if over.OSDiskSizeGB != nil {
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
func (p *planner) copyStep(r rotation, name string, of *Pool, risk api.Risk) Step {
	edit := r.edit
	if r.demoted {
		edit = PoolEdit{} // It stays a System pool until the last stage.
	}
	edit.NodePool = overlayFixed(edit.NodePool, *r.fixed)
	edit.Name, edit.CopyOf, edit.OrchestratorVersion = name, of.Name, r.version.String()
	return poolStep(AddPool, "add", risk, edit, edit.Changes(of))
}

// temporaryName returns the recorded name, or one that nothing has.
func (p *planner) temporaryName(pool *Pool, name string) string {
	if temporary := p.temporary(name); temporary != nil {
		return temporary.Name
	}
	limit := maxPoolName
	if pool.OSType == "Windows" {
		limit = maxWindowsPoolName
	}
	for n := 0; ; n++ {
		suffix := "tmp"
		if n > 0 {
			suffix = "t" + strconv.Itoa(n)
		}
		candidate := name[:min(len(name), limit-len(suffix))] + suffix
		if p.Observed.Pool(candidate) == nil && p.listed(candidate) == nil && !slices.Contains(p.temporaries, candidate) {
			p.temporaries = append(p.temporaries, candidate)
			return candidate
		}
	}
}

// claimRotations records the temporary names of the rotations that may start.
func (p *planner) claimRotations(plan *Plan) {
	rotations := slices.Clone(p.Record.Rotations)
	for _, step := range plan.Steps() {
		if step.Kind == AddPool && slices.Contains(p.temporaries, step.Pool.Name) {
			rotations = keep(rotations, func(r api.Rotation) bool { return r.Pool != step.Pool.CopyOf && r.Temporary != step.Pool.Name })
			rotations = append(rotations, api.Rotation{Pool: step.Pool.CopyOf, Temporary: step.Pool.Name})
		}
	}
	p.record.Rotations = rotations
}

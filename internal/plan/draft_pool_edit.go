package plan

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/settings"
)

// dropUnattainable leaves out what cannot or must not be applied to the pool, and reports it as drift.
func (p *poolDraft) dropUnattainable() {
	p.want = p.withoutAzureNames(p.want, p.live)
	if p.live.ScaleProfiles {
		sizing := aks.PoolFields.Named(CountName, SizeName, AutoscalingName, MinCountName, MaxCountName)
		for _, c := range (&aks.PoolEdit{NodePool: sizing.Pick(p.want)}).Changes(p.live) {
			p.drift("%s of node pool [%s] is %q in the spec, but a pool of type VirtualMachines has no such setting. "+
				"Change its scale profiles in Azure", c.Field, p.name, c.To)
		}
		sizing.Copy(&p.want, api.NodePool{})
	}
	if slices.Contains(p.Record.StoppedAtZero, p.name) {
		p.want.Count = nil
	}
}

// checkIdentity covers the fields that not even a rotation changes.
func (p *poolDraft) checkIdentity() {
	for _, c := range aks.PoolFields.Changed(aks.Never).Differences(p.want, p.live.NodePool) {
		p.refuse("field [%s] of node pool [%s] in cluster %s cannot be changed: add a pool under a new name instead",
			c.Field, p.name, p.label)
	}
}

// inPlaceEdit returns what can be changed in place, of the fields that are asked for.
func (p *poolDraft) inPlaceEdit() aks.PoolEdit {
	labels, taints := p.liveNames(p.name)
	edit := aks.PoolEdit{
		NodePool:   aks.PoolFields.Changed(aks.InPlace).Pick(p.want),
		DropLabels: p.drops(p.name, LabelsName, labels), DropTaints: p.drops(p.name, TaintsName, taints),
	}
	edit.Name = p.name
	if p.live.Spot {
		aks.PoolFields.ClearForSpot(&edit.NodePool)
	}
	p.checkSizing(&edit)
	if edit.Autoscales(p.live) {
		edit.Count = nil
	} else {
		edit.MinCount, edit.MaxCount = nil, nil
	}
	if len(edit.Changes(p.live)) > 0 {
		p.problems.checkPoolEdit(edit, p.live)
	}
	edit.Settings = p.properties.Where(harmlessProperty)
	return edit
}

// checkSizing speaks of a count for a pool that autoscales, and of bounds for one that does not.
func (p *poolDraft) checkSizing(edit *aks.PoolEdit) {
	listed, base := cmp.Or(p.listed(edit.Name), &api.NodePool{}), p.earlier
	bounded := cmp.Or(edit.MinCount, edit.MaxCount) != nil
	switch autoscales := edit.Autoscales(p.live); {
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

// targetVersion returns the version that the pool is to end at.
func (p *poolDraft) targetVersion() aks.Version {
	from, to := p.at.pools[p.live.Name], aks.VersionOf(p.want.OrchestratorVersion)
	what, live := "orchestratorVersion of node pool ["+p.name+"]", p.live.Version()
	if !p.rises(what, p.live.Name, live, to, p.earlier.OrchestratorVersion) || !from.Below(to) {
		return from
	}
	return p.poolVersion(p.name, to)
}

// fixedFields returns those that the pool is to end with: its own, with the edit laid over them.
func (p *poolDraft) fixedFields() api.NodePool {
	want := p.want
	if len(want.AvailabilityZones)+len(p.earlier.AvailabilityZones) == 0 {
		want.AvailabilityZones = nil // Rancher's form saves [] for a pool whose zones it does not know.
	}
	fixed := rotatedFields.Pick(p.live.NodePool)
	fixed.AvailabilityZones = append([]string{}, p.live.AvailabilityZones...)

	for _, c := range p.rebuildFor(want, p.live) {
		if !p.Policy.Rotate && p.temporary(p.name) == nil {
			p.refuse("changing %s for node pool [%s] in cluster %s is not permitted, since Azure cannot do it in place (%s)",
				strings.Replace(c.Field, zonesName, "availability zones", 1), p.name, p.label, c).
				advise("To have the pool replaced, %s", p.Policy.HowToSet(api.AnnotationRotation, "allow"))
		}
	}
	if len(rotatedFields.Differences(want, p.live.NodePool)) > 0 {
		p.problems.checkFixedSettings(want, p.live.NodePool)
		p.checkZones(want)
		p.releaseLocalDisk(&fixed)
		rotatedFields.Overlay(&fixed, want)
	}
	return fixed
}

// releaseLocalDisk lets Azure choose the OS disk for a new VM size, as it may have done for the old one.
// What the spec lists stays, but for the type in Rancher, whose refresher copies Azure's choice into the spec.
func (p *poolDraft) releaseLocalDisk(fixed *api.NodePool) {
	if p.live.OSDiskType != aks.Ephemeral || p.want.VMSize == "" || strings.EqualFold(p.want.VMSize, p.live.VMSize) {
		return
	}
	listed := cmp.Or(p.listed(p.name), &api.NodePool{})
	if ptr.Deref(listed.OSDiskSizeGB, 0) == 0 {
		fixed.OSDiskSizeGB = nil
	}
	if p.want.OSDiskType == "" && (listed.OSDiskType != aks.Ephemeral || p.Provenance != nil) {
		fixed.OSDiskType = ""
		p.warn("node pool [" + p.name + "] keeps an ephemeral OS disk only if " + p.want.VMSize + " has room for it")
	}
}

// rotatedFields are those that only replacing a pool can change.
var rotatedFields = aks.PoolFields.Changed(aks.ByRotation)

// rebuildFor returns what a pool would have to be replaced for, of those fields and of the properties.
func (p *poolDraft) rebuildFor(want api.NodePool, pool *aks.Pool) []api.Change {
	properties := p.properties.Where(settings.Pools.Fixed)
	return append(rotatedFields.Differences(want, pool.NodePool), pool.SettingChanges(properties)...)
}

// withAutoscalingResumed asks for autoscaling that aksflow may have left off, unless an edit says otherwise.
func (sit *situation) withAutoscalingResumed(want api.NodePool) api.NodePool {
	if bounds := sit.pausedAutoscaling(want.Name); bounds != nil && ptr.Deref(want.EnableAutoScaling, true) {
		want.EnableAutoScaling = new(true)
		want.MinCount, want.MaxCount = cmp.Or(want.MinCount, &bounds.Min), cmp.Or(want.MaxCount, &bounds.Max)
	}
	return want
}

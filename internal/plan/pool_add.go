package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/settings"
)

// spotLabel is what Azure puts on the nodes of a Spot pool.
const spotLabel = azurePrefix + "scalesetpriority"

// planAbsent adds a listed pool that Azure lacks. One that somebody deleted there
// is added only on request: it would come back without every setting that the
// spec has no field for.
func (p *planner) planAbsent(s *poolStages, want api.NodePool, at versions) {
	if p.asksFor(want) {
		p.planAddition(s, want, at, false)
		return
	}
	if !p.repairs(want.Name) {
		return
	}
	// A retry may be meant for something else, which this pool must not get refused.
	before, stages := p.problems, *s
	p.problems = nil
	if p.planAddition(s, want, at, false); len(p.problems) > 0 {
		*s = stages
		p.drift("node pool [%s] cannot be added again as the spec has it: %s", want.Name, strings.Join(p.problems, "; "))
	} else {
		p.found = keep(p.found, func(f Finding) bool { return f.Field != PoolField(want.Name) })
	}
	p.problems = before
}

// asksFor reports whether this update is about the pool: it has an edit of it, or an unfinished write to it.
func (p *planner) asksFor(want api.NodePool) bool {
	_, pending := p.pending(want.Name)
	// A setting may be meant for every pool that there is.
	inSpec := func(field api.Field) bool { return pathOf(field).scope == "" }
	return slices.ContainsFunc(p.editsOf(want.Name), inSpec) || pending || p.temporary(want.Name) != nil
}

// written reports whether this update may have changed the pool in Azure.
func (p *planner) written(pool string) bool {
	_, pending := p.pending(pool)
	return pending || p.rotating(pool) || slices.Contains(p.Record.Written, pool) || slices.Contains(p.Record.Added, pool)
}

func (p *planner) planAddition(s *poolStages, want api.NodePool, at versions, afterDeletion bool) {
	base := cmp.Or(FindPool(p.base.NodePools, want.Name), &api.NodePool{})
	spot := p.Record.Settled != nil && base.NodeLabels[spotLabel] == "spot" && want.NodeLabels[spotLabel] == "spot"
	properties, want := p.fitTogether(p.poolProperties(want, &aks.Pool{}), p.withoutAzureNames(want, *base, &aks.Pool{}),
		&aks.Pool{Spot: spot})
	spot = spot && properties.Text(settings.Priority) == ""
	p.problems = append(p.problems, checkNewPool(want, p.label)...)
	if want.OSType == windows && p.Observed.NetworkPlugin == "kubenet" {
		p.refuse(windowsOnKubenet, want.Name)
	}
	p.checkZones(want)
	edit := aks.PoolEdit{NodePool: withPoolDefaults(want), Spot: spot, Settings: properties}
	p.place(&edit)
	to := at.controlPlane
	if v := aks.VersionOf(want.OrchestratorVersion); v.Valid() {
		to = p.poolVersion(want.Name, v, at.controlPlane)
	}
	edit.OrchestratorVersion = to.String()

	step := poolStep(AddPool, "add", api.RiskHarmless, edit, edit.Changes(&aks.Pool{}))
	if spot {
		step.Changes = append(step.Changes, api.Change{Field: "scaleSetPriority", To: "Spot"})
	}
	step.dependent = afterDeletion || at.together || aks.VersionOf(p.Observed.KubernetesVersion).Below(to)
	s.grow = append(s.grow, step)
	if edit.Mode == api.ModeSystem {
		s.system = append(s.system, want.Name)
	}
}

// withoutAzureNames leaves out the labels and taints of Azure's own that Rancher
// copied into an earlier spec, and that the pool does not have. Nobody may set them.
func (p *planner) withoutAzureNames(want, base api.NodePool, live *aks.Pool) api.NodePool {
	if p.Record.Settled == nil {
		return want
	}
	want = *want.DeepCopy()
	maps.DeleteFunc(want.NodeLabels, func(key, value string) bool {
		return strings.HasPrefix(key, azurePrefix) && base.NodeLabels[key] == value && live.NodeLabels[key] != value
	})
	want.NodeTaints = slices.DeleteFunc(want.NodeTaints, func(taint string) bool {
		return strings.HasPrefix(taint, azurePrefix) && slices.Contains(base.NodeTaints, taint) &&
			!slices.Contains(live.NodeTaints, taint)
	})
	return want
}

func withPoolDefaults(pool api.NodePool) api.NodePool {
	pool.Mode, pool.OSType = cmp.Or(pool.Mode, api.ModeUser), cmp.Or(pool.OSType, "Linux")
	count := ptr.Deref(pool.Count, 1)
	if isTrue(pool.EnableAutoScaling) {
		count = min(max(count, ptr.Deref(pool.MinCount, count)), ptr.Deref(pool.MaxCount, count))
	} else {
		pool.MinCount, pool.MaxCount = nil, nil
	}
	pool.Count = &count
	return pool
}

func (p *planner) checkZones(pool api.NodePool) {
	zonal := func(pool aks.Pool) bool { return len(pool.AvailabilityZones) > 0 }
	if len(pool.AvailabilityZones) == 0 || p.Observed != nil && slices.ContainsFunc(p.Observed.Pools, zonal) {
		return
	}
	if p.region().NoZones {
		p.refuse("availability zones are not supported in region %s: remove them from node pool [%s]",
			p.spec.ResourceLocation, pool.Name)
	}
}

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
func (d *draft) planAbsent(want api.NodePool) {
	switch {
	case d.asksFor(want):
		d.planAddition(want, nil)
	case d.repairs(want.Name):
		// A retry may be meant for something else, which this pool must not get refused.
		trial := *d
		trial.problems = nil
		trial.planAddition(want, nil)
		if problems := trial.problems.texts(); problems != nil {
			d.drift("node pool [%s] cannot be added again as the spec has it: %s", want.Name, strings.Join(problems, "; "))
			return
		}
		d.planAddition(want, nil)
		d.findings = keep(d.findings, func(f Finding) bool { return f.Field != PoolField(want.Name) })
	}
}

// planAddition takes the deletion that makes way for the pool, or nil.
func (d *draft) planAddition(want api.NodePool, deletion *Step) {
	if entry := d.replacedBy(want.Name); entry != nil && !d.lists(entry.Pool) {
		if old := d.Observed.Pool(entry.Pool); old != nil && old.State != aks.Deleting {
			d.planCopy(want, old, deletion)
			return
		}
	}
	base := d.earlierPool(want.Name)
	spot := d.Record.Settled != nil && base.NodeLabels[spotLabel] == "spot" && want.NodeLabels[spotLabel] == "spot"
	properties, want := d.fitTogether(d.poolProperties(want, &aks.Pool{}), d.withoutAzureNames(want, &aks.Pool{}),
		&aks.Pool{Spot: spot})
	spot = spot && properties.Text(settings.Priority) == ""
	d.problems.checkNewPool(want, d.label)
	if want.OSType == aks.Windows && d.Observed.NetworkPlugin == kubenet {
		d.refuse(windowsOnKubenet, want.Name)
	}
	d.checkZones(want)
	edit := aks.PoolEdit{NodePool: withPoolDefaults(want), Spot: spot, Settings: properties}
	d.place(&edit)
	to := d.at.controlPlane
	if v := aks.VersionOf(want.OrchestratorVersion); v.Valid() {
		to = d.poolVersion(want.Name, v)
	}
	edit.OrchestratorVersion = to.String()

	step := poolStep(AddPool, "add", api.RiskHarmless, edit, edit.Changes(&aks.Pool{})...)
	if spot {
		step.Changes = append(step.Changes, added("scaleSetPriority", "Spot"))
	}
	d.add(growing, step, deletion, d.hopFor(to))
	if edit.Mode == api.ModeSystem {
		d.systemPools = append(d.systemPools, want.Name)
	}
}

// withoutAzureNames leaves out the labels and taints of Azure's own that Rancher
// copied into an earlier spec, and that the pool does not have. Nobody may set them.
func (sit *situation) withoutAzureNames(want api.NodePool, live *aks.Pool) api.NodePool {
	if sit.Record.Settled == nil {
		return want
	}
	base := sit.earlierPool(want.Name)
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

func (d *draft) checkZones(pool api.NodePool) {
	zonal := func(pool aks.Pool) bool { return len(pool.AvailabilityZones) > 0 }
	if len(pool.AvailabilityZones) == 0 || d.Observed != nil && slices.ContainsFunc(d.Observed.Pools, zonal) {
		return
	}
	if d.azure.ReadRegion().NoZones {
		d.refuse("availability zones are not supported in region %s: remove them from node pool [%s]",
			d.spec.ResourceLocation, pool.Name)
	}
}

// WithoutAzureNames returns a pool that was read from Azure as a spec may ask for it anew.
func WithoutAzureNames(pool api.NodePool) *api.NodePool {
	own := pool.DeepCopy()
	maps.DeleteFunc(own.NodeLabels, func(key, _ string) bool { return strings.HasPrefix(key, azurePrefix) })
	own.NodeTaints = slices.DeleteFunc(own.NodeTaints, func(taint string) bool {
		return strings.HasPrefix(taint, azurePrefix) || taint == replacedTaint
	})
	return own
}

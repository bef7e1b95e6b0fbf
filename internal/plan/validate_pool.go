package plan

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/failure"
)

const (
	maxPoolName        = 12
	maxWindowsPoolName = 6
	maxNodes           = 1000
	// azurePrefix starts the labels and taints that Azure itself puts on nodes.
	azurePrefix = "kubernetes.azure.com/"
)

var (
	poolNamePattern = regexp.MustCompile(`^[a-z][a-z0-9]{0,11}$`)
	surgePattern    = regexp.MustCompile(`^\d{1,4}%?$`)
	taintPattern    = regexp.MustCompile(`^[^=:\s]+(=[^=:\s]*)?:(NoSchedule|PreferNoSchedule|NoExecute)$`)
)

func (p *failures) checkNewPool(pool api.NodePool, label string) {
	p.unless(pool.Name == "" || poolNamePattern.MatchString(pool.Name),
		"node pool name %q must be up to %d lower-case letters and digits, starting with a letter", pool.Name, maxPoolName)
	p.require(pool.VMSize != "", "NodePool.VMSize", label)
	p.oneOf("node pool ["+pool.Name+"] osType", pool.OSType, aks.OSTypes)
	p.unless(pool.OSType != aks.Windows || len(pool.Name) <= maxWindowsPoolName,
		"the name of Windows node pool [%s] must be up to %d characters", pool.Name, maxWindowsPoolName)
	p.unless(isTrue(pool.EnableAutoScaling) || pool.MinCount == nil || pool.MaxCount == nil, "%s",
		boundsWithoutAutoscaling(pool.Name, label))
	p.checkFixedSettings(pool, api.NodePool{})
	p.checkPoolEdit(aks.PoolEdit{NodePool: withPoolDefaults(pool)}, &aks.Pool{})
}

func boundsWithoutAutoscaling(pool, label string) string {
	return fmt.Sprintf(
		"min and max node count must be nil for node pool [%s] for cluster %s, because autoscaling is disabled",
		pool, label)
}

// checkFixedSettings judges the fields that the pool would be replaced for.
func (p *failures) checkFixedSettings(pool, live api.NodePool) {
	changes := rotatedFields.Differences(pool, live)
	rotatedFields.Where(func(name string) bool { return !hasField(changes, name) }).Copy(&pool, api.NodePool{})
	pods, disk := ptr.Deref(pool.MaxPods, 10), ptr.Deref(pool.OSDiskSizeGB, 0)
	p.unless(pods >= 10, "node pool [%s]: InsufficientMaxPods: maxPods is %d, and Azure needs at least 10",
		pool.Name, pods)
	p.unless(pods <= 250, "node pool [%s]: maxPods is %d, and Azure allows 250", pool.Name, pods)
	p.unless(disk >= 0 && disk <= 2048, "node pool [%s]: osDiskSizeGB is %d, and must be 0 to 2048", pool.Name, disk)
	p.oneOf("node pool ["+pool.Name+"] osDiskType", pool.OSDiskType, aks.DiskTypes)
}

// checkPoolEdit judges what the edit changes in the pool. A promotion to System mode has all of it judged.
func (p *failures) checkPoolEdit(edit aks.PoolEdit, live *aks.Pool) {
	name := edit.Name
	system := cmp.Or(edit.Mode, live.Mode) == api.ModeSystem
	promoted := system && live.Mode != api.ModeSystem
	changes := edit.Changes(live)
	resized := slices.ContainsFunc([]string{CountName, AutoscalingName, MinCountName, MaxCountName},
		func(field string) bool { return hasField(changes, field) })
	if resized || promoted {
		p.checkPoolSize(edit, live, system)
	}
	p.unless(!promoted || !live.Spot && live.OSType != aks.Windows,
		"node pool [%s] cannot be a System pool: Azure needs regular Linux nodes for that", name)
	p.unless(!hasField(changes, SurgeName) || surgePattern.MatchString(edit.MaxSurge),
		"node pool [%s]: maxSurge %q is not a number or a percentage", name, edit.MaxSurge)

	for _, key := range collect.Keys(edit.NodeLabels) {
		value := edit.NodeLabels[key]
		if old, ok := live.NodeLabels[key]; ok && old == value {
			continue
		}
		faults := slices.Concat(content.IsLabelKey(key), content.IsLabelValue(value))
		p.unless(faults == nil, "node pool [%s]: label %q=%q is not a valid Kubernetes label", name, key, value)
		p.unless(!strings.HasPrefix(key, azurePrefix) && !strings.HasPrefix(key, "kubernetes.io/"),
			"node pool [%s]: label %q has a reserved prefix", name, key)
	}
	p.unless(!hasField(changes, TaintsName) || len(aks.TaintKeys(edit.NodeTaints)) == len(edit.NodeTaints),
		"node pool [%s]: two taints have the same key and effect", name)
	for _, taint := range edit.MergeTaints(live.NodeTaints) {
		known := slices.Contains(live.NodeTaints, taint)
		p.unless(known || taintPattern.MatchString(taint),
			"node pool [%s]: taint %q is not key=value:Effect, with NoSchedule, PreferNoSchedule or NoExecute", name, taint)
		p.unless(!system || known && !promoted || strings.HasPrefix(aks.TaintKey(taint), "CriticalAddonsOnly:") ||
			strings.HasSuffix(taint, ":PreferNoSchedule"),
			"node pool [%s]: a System pool takes only the taint CriticalAddonsOnly or the effect PreferNoSchedule, not %q",
			name, taint)
	}
}

func (p *failures) checkPoolSize(edit aks.PoolEdit, live *aks.Pool, system bool) {
	var floor int64
	if system {
		floor = 1
	}
	size := func(field string, n int64) {
		p.unless(n >= floor && n <= maxNodes,
			"node pool [%s]: agentPoolProfile.%s was %d. It must be greater or equal to minCount:%d and less than or equal "+
				"to maxCount:%d", edit.Name, field, n, floor, maxNodes)
	}
	switch low, high := cmp.Or(edit.MinCount, live.MinCount), cmp.Or(edit.MaxCount, live.MaxCount); {
	case !edit.Autoscales(live):
		if edit.Count != nil || !live.Stopped {
			size("count", ptr.Deref(cmp.Or(edit.Count, live.Count), floor))
		}
	case low == nil || high == nil:
		p.add(failure.Refused("node pool [%s]: autoscaling needs minCount and maxCount", edit.Name))
	default:
		size("minCount", *low)
		size("maxCount", *high)
		p.unless(*low <= *high, "node pool [%s]: minCount %d is above maxCount %d", edit.Name, *low, *high)
	}
}

func hasField(changes []api.Change, field string) bool {
	return slices.ContainsFunc(changes, func(c api.Change) bool { return c.Field == field })
}

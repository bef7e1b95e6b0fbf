package simulation

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

// field is the oracle's name for one value of a cluster or, if pool is set, of a pool.
type field struct{ pool, name string }

// The names of fields. A tag, a label and a taint each have one of their own, which begins with the prefix.
const (
	exists      = "exists"
	versionOf   = "version"
	ranges      = "ranges"
	routing     = "routing"
	monitoring  = "monitoring"
	tier        = "tier"
	engine      = "engine"
	maintenance = "maintenance"
	stopped     = "stopped"
	count       = "count"
	size        = "size"
	mode        = "mode"
	surge       = "surge"
	maxPods     = "maxPods"
	autoscaling = "autoscaling"
	image       = "image"

	tagPrefix   = "tag "
	labelPrefix = "label "
	taintPrefix = "taint "
)

const yes = "yes"

func (f field) String() string { return strings.TrimSpace(f.pool + " " + f.name) }

func compareFields(a, b field) int {
	return cmp.Or(cmp.Compare(a.pool, b.pool), cmp.Compare(a.name, b.name))
}

// facts are the values of a spec or of a cluster in Azure. In a spec, "" asks for none, and a missing key for nothing.
type facts map[field]string

func yesIf(set bool) string {
	if set {
		return yes
	}
	return ""
}

func (f facts) addAll(pool, prefix string, values map[string]string) {
	for key, value := range values {
		f[field{pool, prefix + key}] = value
	}
}

func (f facts) addPool(pool string, labels map[string]string, taints []string) {
	f[field{pool, exists}] = yes
	f.addAll(pool, labelPrefix, labels)
	for _, taint := range taints {
		f[field{pool, taintPrefix + taint}] = yes
	}
}

func joinRanges(list []string) string { return strings.Join(slices.Sorted(slices.Values(list)), " ") }

func bounds(on bool, least, most int64) string {
	if !on {
		return ""
	}
	return fmt.Sprint(least, " to ", most)
}

// factsOfSpec has the fields that a spec sets.
func factsOfSpec(spec *api.Spec) facts {
	f := facts{}
	set := func(pool, name, value string, isSet bool) {
		if isSet {
			f[field{pool, name}] = value
		}
	}
	set("", versionOf, spec.KubernetesVersion, spec.KubernetesVersion != "")
	set("", ranges, joinRanges(spec.AuthorizedIPRanges), spec.AuthorizedIPRanges != nil)
	set("", routing, yesIf(valueOf(spec.HTTPApplicationRouting)), spec.HTTPApplicationRouting != nil)
	set("", monitoring, yesIf(valueOf(spec.Monitoring)), spec.Monitoring != nil)
	set("", engine, spec.NetworkPolicy, spec.NetworkPolicy != "")
	f.addAll("", tagPrefix, spec.Tags)
	for _, p := range spec.NodePools {
		f.addPool(p.Name, p.NodeLabels, p.NodeTaints)
		set(p.Name, versionOf, p.OrchestratorVersion, p.OrchestratorVersion != "")
		set(p.Name, size, p.VMSize, p.VMSize != "")
		set(p.Name, mode, p.Mode, p.Mode != "")
		set(p.Name, surge, p.MaxSurge, p.MaxSurge != "")
		set(p.Name, count, strconv.FormatInt(valueOf(p.Count), 10), p.Count != nil)
		set(p.Name, maxPods, strconv.FormatInt(valueOf(p.MaxPods), 10), p.MaxPods != nil)
		set(p.Name, autoscaling, bounds(valueOf(p.EnableAutoScaling), valueOf(p.MinCount), valueOf(p.MaxCount)),
			p.EnableAutoScaling != nil)
	}
	return f
}

func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

// factsInAzure has the values that were last sent, whether or not their operation has succeeded.
// It includes some that no story asks for, and that must therefore never change.
func factsInAzure(cluster *emulator.Cluster) facts {
	if cluster.ID == "" {
		return facts{}
	}
	f := facts{
		{"", exists}:     yesIf(cluster.State != deleting),
		{"", versionOf}:  cluster.Version,
		{"", ranges}:     joinRanges(cluster.AuthorizedIPRanges),
		{"", routing}:    yesIf(cluster.Addon("httpApplicationRouting").Enabled),
		{"", monitoring}: yesIf(cluster.Addon("omsagent").Enabled),
		{"", tier}:       cmp.Or(cluster.Tier, "Free"),
		{"", stopped}:    yesIf(cluster.State == "Stopping" || cluster.Stopped && cluster.State != "Starting"),
		{"", engine}:     cluster.NetworkPolicy,
		{"", "identity"}: cluster.IdentityType,
	}
	f.addAll("", tagPrefix, cluster.Tags)
	for _, p := range cluster.Pools {
		f.addPool(p.Name, p.NodeLabels, p.NodeTaints)
		f.addAll(p.Name, tagPrefix, p.Tags)
		for name, value := range map[string]string{
			exists: yesIf(p.State != deleting), versionOf: p.Version, size: p.VMSize, mode: p.Mode, surge: p.MaxSurge,
			count: strconv.Itoa(p.Count), maxPods: strconv.Itoa(p.MaxPods), stopped: yesIf(p.Stopped),
			autoscaling: bounds(p.EnableAutoScaling, int64(p.MinCount), int64(p.MaxCount)),
			"disk":      strconv.Itoa(p.OSDiskSizeGB),
		} {
			f[field{p.Name, name}] = value
		}
	}
	return f
}

// changed lists the fields that have other values in the two, in order.
func changed(before, after facts) (fields []field) {
	for f, value := range before {
		if after[f] != value {
			fields = append(fields, f)
		}
	}
	for f, value := range after {
		if _, had := before[f]; !had && value != "" {
			fields = append(fields, f)
		}
	}
	slices.SortFunc(fields, compareFields)
	return fields
}

// Azure's provisioning states.
const (
	succeeded = "Succeeded"
	upgrading = "Upgrading"
	deleting  = "Deleting"
)

func hasFailed(state string) bool { return state == "Failed" || state == "Canceled" }

// isAbove compares two versions. A minor version alone is neither above nor below its patches.
func isAbove(a, b string) bool {
	first, firstErr := version.ParseGeneric(a)
	second, secondErr := version.ParseGeneric(b)
	if firstErr != nil || secondErr != nil {
		return false
	}
	n := min(len(first.Components()), len(second.Components()))
	return slices.Compare(first.Components()[:n], second.Components()[:n]) > 0
}

// nodeImage returns the nth image that Azure releases. A later one sorts after an earlier.
func nodeImage(n int) string {
	return fmt.Sprintf("AKSUbuntu-2204gen2containerd-2025%02d.%02d.0", n/4+1, n%4*7+7)
}

// standsInFor returns the pool whose temporary pool this is, or "".
func standsInFor(pool string) string {
	for _, suffix := range []string{"tmp", "t1", "t2"} {
		if name, temporary := strings.CutSuffix(pool, suffix); temporary {
			return name
		}
	}
	return ""
}

package plan

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
)

// An edit says what to make true and is silent about everything else, so it can
// be laid over whatever Azure holds when its step runs. The same comparison
// decides whether a step is planned and whether it has taken effect.

// ClusterEdit is a change to a cluster. A zero field changes nothing.
type ClusterEdit struct {
	Tags     map[string]string `json:"tags,omitempty"`
	DropTags []string          `json:"dropTags,omitempty"`

	AddOnRouting *bool `json:"addOnRouting,omitempty"`
	AppRouting   *bool `json:"appRouting,omitempty"`

	Monitoring *bool     `json:"monitoring,omitempty"`
	Workspace  Workspace `json:"workspace,omitzero"`
	// ConnectLogs has monitoring use the cluster's identity and a data collection rule, without which no logs arrive.
	ConnectLogs bool `json:"connectLogs,omitempty"`

	// IPRanges replaces the list, and DropIPRanges takes from it.
	IPRanges     []string `json:"ipRanges,omitempty"`
	DropIPRanges []string `json:"dropIpRanges,omitempty"`

	Version string `json:"version,omitempty"`
	// WithPools upgrades every pool but Spot ones in the same call.
	WithPools bool `json:"withPools,omitempty"`
}

// Changes lists what the edit would still change in live.
func (e *ClusterEdit) Changes(live *Cluster) []Change {
	var d diff
	d.entries("tags", live.Tags, e.MergeTags(live.Tags))
	d.flag("httpApplicationRouting", live.HTTPApplicationRouting, e.AddOnRouting)
	d.flag("webAppRouting", &live.AppRouting, e.AppRouting)
	d.flag("monitoring", live.Monitoring, e.Monitoring)
	d.word("logAnalyticsWorkspaceGroup", live.LogAnalyticsWorkspaceGroup, e.Workspace.Group)
	d.word("logAnalyticsWorkspaceName", live.LogAnalyticsWorkspaceName, e.Workspace.Name)
	if e.ConnectLogs && isTrue(live.Monitoring) {
		d.flag("useAADAuth", &live.MonitorsWithIdentity, &e.ConnectLogs)
	}
	d.set("authorizedIpRanges", live.AuthorizedIPRanges, e.MergeIPRanges(live.AuthorizedIPRanges))
	d.version("kubernetesVersion", live.KubernetesVersion, e.Version)
	return d
}

// MergeTags returns live with the edit applied. Azure ignores the case of tag keys.
func (e *ClusterEdit) MergeTags(live map[string]string) map[string]string {
	merged := map[string]string{}
	spelling := map[string]string{}
	for key, value := range live {
		if !containsFold(e.DropTags, key) {
			merged[key], spelling[strings.ToLower(key)] = value, key
		}
	}
	for key, value := range e.Tags {
		if known, ok := spelling[strings.ToLower(key)]; ok {
			key = known
		}
		merged[key] = value
	}
	return merged
}

// MergeIPRanges returns live with the edit applied.
func (e *ClusterEdit) MergeIPRanges(live []string) []string {
	if len(e.IPRanges) > 0 {
		return e.IPRanges
	}
	return keep(live, func(r string) bool { return !slices.Contains(e.DropIPRanges, r) })
}

// PoolEdit is a change to a pool, or a new pool. A zero field changes nothing;
// labels and taints are added to those that are there.
type PoolEdit struct {
	api.NodePool

	DropLabels []string `json:"dropLabels,omitempty"`
	// DropTaints holds key:Effect.
	DropTaints []string `json:"dropTaints,omitempty"`

	// CopyOf is the pool from which a new one takes every setting not given here.
	CopyOf      string `json:"copyOf,omitempty"`
	PodSubnetID string `json:"podSubnetID,omitempty"`
	// Spot makes a new pool a Spot pool.
	Spot bool `json:"spot,omitempty"`
}

// Changes lists what the edit would still change in live.
func (e *PoolEdit) Changes(live *Pool) []Change {
	d := diff(fixedChanges(e.NodePool, live.NodePool))
	d.word("mode", live.Mode, e.Mode)
	d.flag("enableAutoScaling", live.EnableAutoScaling, e.EnableAutoScaling)
	if e.Autoscales(live) {
		d.number("minCount", live.MinCount, e.MinCount)
		d.number("maxCount", live.MaxCount, e.MaxCount)
	} else {
		d.number("count", live.Count, e.Count)
	}
	d.word("maxSurge", live.MaxSurge, e.MaxSurge)
	d.entries("nodeLabels", live.NodeLabels, e.MergeLabels(live.NodeLabels))
	d.set("nodeTaints", live.NodeTaints, e.MergeTaints(live.NodeTaints))
	d.version("orchestratorVersion", live.OrchestratorVersion, e.OrchestratorVersion)
	return d
}

// Autoscales reports whether live autoscales once the edit is applied.
func (e *PoolEdit) Autoscales(live *Pool) bool {
	return ptr.Deref(e.EnableAutoScaling, isTrue(live.EnableAutoScaling))
}

// MergeLabels returns live with the edit applied.
func (e *PoolEdit) MergeLabels(live map[string]string) map[string]string {
	merged := map[string]string{}
	maps.Copy(merged, live)
	maps.DeleteFunc(merged, func(key, _ string) bool { return slices.Contains(e.DropLabels, key) })
	maps.Copy(merged, e.NodeLabels)
	return merged
}

// MergeTaints returns live with the edit applied.
func (e *PoolEdit) MergeTaints(live []string) []string {
	replaced := slices.Concat(e.DropTaints, taintKeys(e.NodeTaints))
	kept := keep(live, func(t string) bool { return !slices.Contains(replaced, taintKey(t)) })
	return append(kept, e.NodeTaints...)
}

// fixedPart returns the settings that only replacing a pool can change.
func fixedPart(p api.NodePool) api.NodePool {
	return api.NodePool{
		VMSize: p.VMSize, OSDiskSizeGB: p.OSDiskSizeGB, OSDiskType: p.OSDiskType,
		MaxPods: p.MaxPods, AvailabilityZones: p.AvailabilityZones,
	}
}

func fixedChanges(want, live api.NodePool) []Change {
	var d diff
	d.word("vmSize", live.VMSize, want.VMSize)
	if ptr.Deref(want.OSDiskSizeGB, 0) != 0 { // 0 lets Azure choose.
		d.number("osDiskSizeGB", live.OSDiskSizeGB, want.OSDiskSizeGB)
	}
	d.word("osDiskType", live.OSDiskType, want.OSDiskType)
	d.number("maxPods", live.MaxPods, want.MaxPods)
	if want.AvailabilityZones != nil {
		d.set("availabilityZones", live.AvailabilityZones, want.AvailabilityZones)
	}
	return d
}

// diff collects differences in meaning. A wanted value that is unset is none.
type diff []Change

func (d *diff) word(field, live, want string) {
	if want != "" && !strings.EqualFold(live, want) {
		*d = append(*d, Change{field, live, want})
	}
}

func (d *diff) flag(field string, live, want *bool) {
	if want != nil {
		d.word(field, strconv.FormatBool(isTrue(live)), strconv.FormatBool(*want))
	}
}

func (d *diff) number(field string, live, want *int64) {
	show := func(n *int64) string {
		if n == nil {
			return ""
		}
		return strconv.FormatInt(*n, 10)
	}
	d.word(field, show(live), show(want))
}

// version counts only a rise, so that a step never undoes an upgrade that
// somebody else made while it waited.
func (d *diff) version(field, live, want string) {
	if want != "" && versionOf(live).below(versionOf(want)) {
		*d = append(*d, Change{field, live, want})
	}
}

func (d *diff) set(field string, live, want []string) {
	if live, want := sortedSet(live), sortedSet(want); !slices.Equal(live, want) {
		*d = append(*d, Change{field, strings.Join(live, ", "), strings.Join(want, ", ")})
	}
}

func (d *diff) entries(field string, live, want map[string]string) {
	show := func(m map[string]string, key string) string {
		if value, ok := m[key]; ok {
			return strconv.Quote(value)
		}
		return ""
	}
	for _, key := range union(keys(live), keys(want)) {
		if from, to := show(live, key), show(want, key); from != to {
			*d = append(*d, Change{field + "[" + key + "]", from, to})
		}
	}
}

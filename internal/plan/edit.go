package plan

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/settings"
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

	Monitoring *bool         `json:"monitoring,omitempty"`
	Workspace  aks.Workspace `json:"workspace,omitzero"`
	// ConnectLogs has monitoring use the cluster's identity and a data collection rule, without which no logs arrive.
	ConnectLogs bool `json:"connectLogs,omitempty"`

	// IPRanges replaces the list, and DropIPRanges takes from it.
	IPRanges     []string `json:"ipRanges,omitempty"`
	DropIPRanges []string `json:"dropIpRanges,omitempty"`

	Version string `json:"version,omitempty"`
	// WithPools upgrades every pool but Spot ones in the same call.
	WithPools bool `json:"withPools,omitempty"`

	Settings settings.Set `json:"settings,omitempty"`
}

// Changes lists what the edit would still change in live.
func (e *ClusterEdit) Changes(live *aks.Cluster) []Change {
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
	return append(d, changesOf(e.Settings.Differences(settings.Cluster, live.Document))...)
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
	// NodeImage is the image that a rollback goes back to, or the latest one.
	NodeImage string `json:"nodeImage,omitempty"`
	// Spot makes a new pool a Spot pool.
	Spot bool `json:"spot,omitempty"`

	Settings settings.Set `json:"settings,omitempty"`
}

// Changes lists what the edit would still change in live.
func (e *PoolEdit) Changes(live *aks.Pool) []Change {
	return append(poolFields.changed(inPlace, byRolling, byUpgrade, byRotation).changes(e, live),
		poolChanges(e.Settings, live)...)
}

// Patch returns what the edit changes in a pool that exists.
func (e *PoolEdit) Patch(live *aks.Pool) Patch {
	return append(poolFields.changed(inPlace, byRolling, byUpgrade).patch(e, live),
		e.Settings.Patch(settings.Pools, live.Properties)...)
}

// RollbackPatch returns what takes a pool back to the edit's version and image, with the edit's settings for the drain.
func (e *PoolEdit) RollbackPatch(live *aks.Pool) Patch {
	governing, _ := e.governing()
	patch := append(governing.Patch(live), patchAt("orchestratorVersion", encodeIf(true, e.OrchestratorVersion)))
	if e.NodeImage != "" {
		patch = append(patch, patchAt("nodeImageVersion", encodeIf(true, e.NodeImage)))
	}
	return patch
}

// PowerPatch returns what stops or starts a pool.
func PowerPatch(stop bool) Patch {
	code := "Running"
	if stop {
		code = "Stopped"
	}
	return Patch{patchAt("powerState.code", encodeIf(true, code))}
}

// NewPoolPatch returns what makes the new pool out of the one that it copies, or out of an empty one.
func (e *PoolEdit) NewPoolPatch(original *aks.Pool) Patch {
	from := *original
	from.OrchestratorVersion = "" // A new pool may have any version.
	patch := poolFields.patch(e, &from)
	if e.PodSubnetID != "" {
		patch = append(patch, patchAt("podSubnetID", encodeIf(true, e.PodSubnetID)))
	}
	if e.CopyOf == "" {
		patch = append(patch, json.RawMessage(`{"type":"VirtualMachineScaleSets"}`))
	}
	switch spot := e.spot(original.Spot); {
	case spot && !original.Spot:
		patch = append(patch, json.RawMessage(`{"scaleSetPriority":"Spot","upgradeSettings":null}`))
	case !spot && original.Spot:
		patch = append(patch, json.RawMessage(`{"scaleSetEvictionPolicy":null,"spotMaxPrice":null}`))
	}
	return append(patch, e.Settings.Patch(settings.Pools, original.Properties)...)
}

// spot reports whether a new pool is a Spot pool, given whether the one that it copies is.
func (e *PoolEdit) spot(original bool) bool { return e.Spot || isSpot(e.Settings, original) }

// Autoscales reports whether live autoscales once the edit is applied.
func (e *PoolEdit) Autoscales(live *aks.Pool) bool {
	return ptr.Deref(e.EnableAutoScaling, isTrue(live.EnableAutoScaling))
}

// mergeLabels returns live with the edit applied.
func (e *PoolEdit) mergeLabels(live map[string]string) map[string]string {
	merged := map[string]string{}
	maps.Copy(merged, live)
	maps.DeleteFunc(merged, func(key, _ string) bool { return slices.Contains(e.DropLabels, key) })
	maps.Copy(merged, e.NodeLabels)
	return merged
}

// mergeTaints returns live with the edit applied.
func (e *PoolEdit) mergeTaints(live []string) []string {
	replaced := slices.Concat(e.DropTaints, taintKeys(e.NodeTaints))
	kept := keep(live, func(t string) bool { return !slices.Contains(replaced, taintKey(t)) })
	return append(kept, e.NodeTaints...)
}

// fixedPart returns the settings that only replacing a pool can change.
func fixedPart(p api.NodePool) api.NodePool { return poolFields.changed(byRotation).pick(p) }

func fixedChanges(want, live api.NodePool) []Change {
	return poolFields.changed(byRotation).differences(want, live)
}

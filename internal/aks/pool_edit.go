package aks

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/settings"
)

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
func (e *PoolEdit) Changes(live *Pool) []api.Change {
	return append(PoolFields.Changed(InPlace, ByUpgrade, ByRotation).changes(e, live),
		live.SettingChanges(e.Settings)...)
}

// Patch returns what the edit changes in a pool that exists.
func (e *PoolEdit) Patch(live *Pool) Patch {
	return append(PoolFields.Changed(InPlace, ByUpgrade).patch(e, live),
		e.Settings.Patch(settings.Pools, live.Properties)...)
}

// RollbackPatch returns what takes a pool back to the edit's version and image, with the edit's settings for the drain.
func (e *PoolEdit) RollbackPatch(live *Pool) Patch {
	drainSettings, _ := e.SplitDrainSettings()
	patch := append(drainSettings.Patch(live), patchAt("orchestratorVersion", e.OrchestratorVersion))
	if e.NodeImage != "" {
		patch = append(patch, patchAt("nodeImageVersion", e.NodeImage))
	}
	return patch
}

// PowerPatch returns what stops or starts a pool.
func PowerPatch(stop bool) Patch {
	code := "Running"
	if stop {
		code = "Stopped"
	}
	return Patch{patchAt("powerState.code", code)}
}

// NewPoolPatch returns what makes the new pool out of the one that it copies, or out of an empty one.
func (e *PoolEdit) NewPoolPatch(original *Pool) Patch {
	from := *original
	from.OrchestratorVersion = "" // A new pool may have any version.
	patch := append(e.withoutOldHardware(original), PoolFields.patch(e, &from)...)
	if e.PodSubnetID != "" {
		patch = append(patch, patchAt("podSubnetID", e.PodSubnetID))
	}
	if e.CopyOf == "" {
		patch = append(patch, json.RawMessage(`{"type":"VirtualMachineScaleSets"}`))
	}
	switch spot := e.MakesSpot(original.Spot); {
	case spot && !original.Spot:
		patch = append(patch, json.RawMessage(`{"scaleSetPriority":"Spot","upgradeSettings":null}`))
	case !spot && original.Spot:
		patch = append(patch, json.RawMessage(`{"scaleSetEvictionPolicy":null,"spotMaxPrice":null}`))
	}
	return append(patch, e.Settings.Patch(settings.Pools, original.Properties)...)
}

// withoutOldHardware takes from a copy what may not suit its new VM size.
// Azure chooses anew what the edit does not set.
func (e *PoolEdit) withoutOldHardware(original *Pool) (patch Patch) {
	if e.CopyOf == "" || e.VMSize == "" || strings.EqualFold(e.VMSize, original.VMSize) {
		return nil
	}
	if original.OSDiskType == Ephemeral {
		patch = append(patch, json.RawMessage(`{"osDiskType":null,"osDiskSizeGB":null}`))
	}
	if !strings.HasPrefix(strings.ToLower(e.VMSize), "standard_n") { // Only the N series has GPUs.
		patch = append(patch, json.RawMessage(`{"gpuProfile":null,"gpuInstanceProfile":null}`))
	}
	return patch
}

// MakesSpot reports whether a new pool is a Spot pool, given whether the one that it copies is.
func (e *PoolEdit) MakesSpot(original bool) bool { return e.Spot || IsSpot(e.Settings, original) }

// Autoscales reports whether live autoscales once the edit is applied.
func (e *PoolEdit) Autoscales(live *Pool) bool {
	return ptr.Deref(e.EnableAutoScaling, ptr.Deref(live.EnableAutoScaling, false))
}

// mergeLabels returns live with the edit applied.
func (e *PoolEdit) mergeLabels(live map[string]string) map[string]string {
	kept := maps.Clone(live)
	maps.DeleteFunc(kept, func(key, _ string) bool { return slices.Contains(e.DropLabels, key) })
	return collect.Merge(kept, e.NodeLabels)
}

// MergeTaints returns live with the edit applied.
func (e *PoolEdit) MergeTaints(live []string) []string {
	replaced := slices.Concat(e.DropTaints, TaintKeys(e.NodeTaints))
	kept := slices.DeleteFunc(append([]string{}, live...), func(t string) bool {
		return slices.Contains(replaced, TaintKey(t))
	})
	return append(kept, e.NodeTaints...)
}

// SplitDrainSettings returns the part of an edit that says how the pool's nodes are drained, and the rest.
func (e *PoolEdit) SplitDrainSettings() (part, rest PoolEdit) {
	aboutDrains := func(s settings.Setting) bool { return s.Path[0] == "upgradeSettings" }
	part = PoolEdit{NodePool: api.NodePool{Name: e.Name, MaxSurge: e.MaxSurge}, Settings: e.Settings.Where(aboutDrains)}
	rest = *e
	rest.MaxSurge, rest.Settings = "", e.Settings.Where(func(s settings.Setting) bool { return !aboutDrains(s) })
	return part, rest
}

// IsSpot reports whether the properties make a pool a Spot pool, given what it would be without them.
func IsSpot(set settings.Set, otherwise bool) bool {
	priority := set.Text(settings.Priority)
	return priority == "Spot" || priority == "" && otherwise
}

// Demotes reports whether the edit makes a System pool a User pool.
func (e *PoolEdit) Demotes(live *Pool) bool {
	return e.Mode == api.ModeUser && live.Mode == api.ModeSystem
}

// RemovesNodes reports whether the edit leaves a pool with fewer nodes than it has.
func RemovesNodes(edit *PoolEdit, live *Pool) bool {
	limit := edit.Count
	if edit.Autoscales(live) {
		limit = edit.MaxCount
	}
	return limit != nil && *limit < ptr.Deref(live.Count, 0)
}

// evicts reports whether the edit adds a taint that drives running pods off the nodes.
func evicts(edit *PoolEdit, live *Pool) bool {
	return slices.ContainsFunc(edit.NodeTaints, func(taint string) bool {
		return strings.HasSuffix(taint, ":NoExecute") && !slices.Contains(live.NodeTaints, taint)
	})
}

// SettingChanges lists what the settings would still change in the pool.
func (p *Pool) SettingChanges(set settings.Set) []api.Change {
	return diffSettings(settings.Pools, p.Properties, set)
}

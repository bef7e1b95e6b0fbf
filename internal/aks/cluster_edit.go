package aks

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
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
	// Force has upgrades ignore disruption budgets and removed APIs, or ends that.
	Force *bool `json:"force,omitempty"`

	Settings settings.Set `json:"settings,omitempty"`
}

// Changes lists what the edit would still change in live.
func (e *ClusterEdit) Changes(live *Cluster) []api.Change {
	var withIdentity *bool
	if e.ConnectLogs && ptr.Deref(live.Monitoring, false) {
		withIdentity = new(true)
	}
	return slices.Concat(
		diffEntries("tags", live.Tags, e.MergeTags(live.Tags)),
		diffFlag("httpApplicationRouting", live.HTTPApplicationRouting, e.AddOnRouting),
		diffFlag("webAppRouting", &live.AppRouting, e.AppRouting),
		diffFlag("monitoring", live.Monitoring, e.Monitoring),
		diffWord("logAnalyticsWorkspaceGroup", live.LogAnalyticsWorkspaceGroup, e.Workspace.Group),
		diffWord("logAnalyticsWorkspaceName", live.LogAnalyticsWorkspaceName, e.Workspace.Name),
		diffFlag("useAADAuth", &live.MonitorsWithIdentity, withIdentity),
		diffSet("authorizedIpRanges", live.AuthorizedIPRanges, e.MergeIPRanges(live.AuthorizedIPRanges)),
		diffVersion("kubernetesVersion", live.KubernetesVersion, e.Version),
		diffFlag("forceUpgrade", &live.Forced, e.Force),
		diffSettings(settings.Cluster, live.Document, e.Settings),
	)
}

// MergeTags returns live with the edit applied. Azure ignores the case of tag keys.
func (e *ClusterEdit) MergeTags(live map[string]string) map[string]string {
	merged := collect.Merge(live, nil)
	maps.DeleteFunc(merged, func(key, _ string) bool { return collect.ContainsFold(e.DropTags, key) })
	kept := collect.Keys(merged)
	for key, value := range e.Tags {
		merged[collect.Spelling(kept, key)] = value
	}
	return merged
}

// MergeIPRanges returns live with the edit applied.
func (e *ClusterEdit) MergeIPRanges(live []string) []string {
	if len(e.IPRanges) > 0 {
		return e.IPRanges
	}
	left := append([]string{}, live...) // Never nil, which to Azure is no change.
	return slices.DeleteFunc(left, func(r string) bool { return slices.Contains(e.DropIPRanges, r) })
}

// Opens reports whether the edit lets everybody reach an API server that only some could.
func (e *ClusterEdit) Opens(live *Cluster) bool {
	open := func(ranges []string) bool {
		return len(ranges) == 0 || slices.ContainsFunc(ranges, func(r string) bool { return strings.HasSuffix(r, "/0") })
	}
	return open(e.MergeIPRanges(live.AuthorizedIPRanges)) && !open(live.AuthorizedIPRanges)
}

// NewCluster is all that the request for a new cluster holds.
type NewCluster struct {
	Spec *api.Spec
	// Edit has its add-ons and settings, and PoolSettings those of each pool.
	Edit         *ClusterEdit
	PoolSettings map[string]settings.Set
}

// WindowsAdministrator is the property that a new cluster needs a password with.
const WindowsAdministrator = "windowsProfile.adminUsername"

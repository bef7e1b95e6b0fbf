package v1alpha1

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/aksflow/aksflow/api"
)

// Change is an edit that can be made to any cluster, whatever its spec has now.
// A field that is left out changes nothing.
//
// +kubebuilder:validation:MinProperties=1
// +kubebuilder:validation:XValidation:rule="!has(self.controlPlaneOnly) || has(self.kubernetesVersion)",message="controlPlaneOnly needs a kubernetesVersion"
type Change struct {
	// KubernetesVersion raises the control plane and every pool. It lowers nothing. Besides a version, it takes patch
	// (the newest of the same minor version), stable (the minor version before the newest) and latest.
	// +kubebuilder:validation:Pattern=`^([0-9]+\.[0-9]+(\.[0-9]+)?|patch|stable|latest)$`
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`
	// ControlPlaneOnly keeps that version from the pools.
	ControlPlaneOnly bool `json:"controlPlaneOnly,omitempty"`
	// NodeImage brings every pool to the latest image.
	// +kubebuilder:validation:Enum=latest
	NodeImage string `json:"nodeImage,omitempty"`
	// Tags are set. One that is null is removed, but kubectl apply drops a null, so use removeTags there.
	Tags       map[string]*string `json:"tags,omitempty"`
	RemoveTags []string           `json:"removeTags,omitempty"`
	// +optional
	IPRanges IPRangeChange `json:"ipRanges,omitzero"`

	Pools       []PoolChange   `json:"pools,omitempty"`
	AddPools    []api.NodePool `json:"addPools,omitempty"`
	RemovePools []string       `json:"removePools,omitempty"`

	// Fields gives a value to any field of the spec, by a path such as nodePools.work.maxCount or
	// nodePools.*.nodeLabels.tier. Each value is text, and a list has commas between its items.
	Fields map[api.Field]string `json:"fields,omitempty"`
	// RemoveFields removes labels and taints, and leaves any other field to Azure.
	RemoveFields []api.Field `json:"removeFields,omitempty"`

	// Settings is laid over each cluster's settings annotation.
	// +kubebuilder:pruning:PreserveUnknownFields
	Settings *runtime.RawExtension `json:"settings,omitempty"`
	// DropSettings takes names such as cluster.sku out of that annotation, which leaves them to Azure.
	DropSettings []string `json:"dropSettings,omitempty"`
	// Policies are set, by their names without aksflow.io/. One that is null is removed, like those in removePolicies.
	Policies       map[string]*string `json:"policies,omitempty"`
	RemovePolicies []string           `json:"removePolicies,omitempty"`

	// Held edits nothing, and so stands alone. It approves the steps that each member holds when the rollout begins.
	Held bool `json:"held,omitempty"`
}

// LatestImage is the one value of [Change.NodeImage].
const LatestImage = "latest"

// IPRangeChange adds authorized IP ranges and removes some.
type IPRangeChange struct {
	Add    []string `json:"add,omitempty"`
	Remove []string `json:"remove,omitempty"`
}

// PoolChange gives new values to the listed pools that match.
type PoolChange struct {
	Match PoolMatch  `json:"match"`
	Set   PoolValues `json:"set"`
}

// PoolMatch chooses pools. An empty one chooses all that the spec lists.
type PoolMatch struct {
	Name   string `json:"name,omitempty"`
	VMSize string `json:"vmSize,omitempty"`
}

// PoolValues are what a pool is to have.
//
// +kubebuilder:validation:MinProperties=1
type PoolValues struct {
	VMSize string `json:"vmSize,omitempty"`
	// +kubebuilder:validation:Minimum=0
	Count *int64 `json:"count,omitempty"`
	// KubernetesVersion raises these pools, and neither the control plane nor any other.
	// +kubebuilder:validation:Pattern=`^([0-9]+\.[0-9]+(\.[0-9]+)?|patch|stable|latest)$`
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`
	// NodeImage brings these pools to the latest image.
	// +kubebuilder:validation:Enum=latest
	NodeImage string `json:"nodeImage,omitempty"`
}

// AllTags returns the tags to set, with nil for each to remove.
func (c *Change) AllTags() map[string]*string { return withRemovals(c.Tags, c.RemoveTags) }

// AllPolicies is [Change.AllTags] for policies.
func (c *Change) AllPolicies() map[string]*string { return withRemovals(c.Policies, c.RemovePolicies) }

func withRemovals(values map[string]*string, removed []string) map[string]*string {
	all := map[string]*string{}
	for _, name := range removed {
		all[name] = nil
	}
	maps.Copy(all, values)
	return all
}

// AsksForVersions reports whether the change raises the version of anything.
func (c *Change) AsksForVersions() bool {
	return c.KubernetesVersion != "" ||
		slices.ContainsFunc(c.Pools, func(pool PoolChange) bool { return pool.Set.KubernetesVersion != "" })
}

// AsksForImages reports whether it brings any pool to the latest node image.
func (c *Change) AsksForImages() bool {
	return c.NodeImage != "" || slices.ContainsFunc(c.Pools,
		func(pool PoolChange) bool { return pool.Set.NodeImage != "" })
}

// VersionFor returns the version that it asks of a pool, or "".
func (c *Change) VersionFor(pool *api.NodePool) (version string) {
	if !c.ControlPlaneOnly {
		version = c.KubernetesVersion
	}
	for _, change := range c.Pools {
		if change.Match.Matches(pool) {
			version = cmp.Or(change.Set.KubernetesVersion, version)
		}
	}
	return version
}

// AsksForImage reports whether it brings that pool to the latest node image.
func (c *Change) AsksForImage(pool *api.NodePool) bool {
	return c.NodeImage != "" || slices.ContainsFunc(c.Pools, func(change PoolChange) bool {
		return change.Set.NodeImage != "" && change.Match.Matches(pool)
	})
}

// Matches reports whether the pool is chosen.
func (m PoolMatch) Matches(pool *api.NodePool) bool {
	return (m.Name == "" || m.Name == pool.Name) && (m.VMSize == "" || strings.EqualFold(m.VMSize, pool.VMSize))
}

// Package aks says what Azure has, as plain types. It does no I/O.
package aks

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
)

// State is a resource's provisioning state. Azure adds new names for work in
// progress at will, so only the final ones are listed.
type State string

// The states that the planner tells apart.
const (
	Succeeded      State = "Succeeded"
	Failed         State = "Failed"
	Canceled       State = "Canceled"
	Canceling      State = "Canceling"
	Creating       State = "Creating"
	Updating       State = "Updating"
	Upgrading      State = "Upgrading"
	UpgradingImage State = "UpgradingNodeImageVersion"
	Stopping       State = "Stopping"
	Starting       State = "Starting"
	Deleting       State = "Deleting"

	RotatingCertificates       State = "RotatingClusterCertificates"
	RefreshingServicePrincipal State = "RefreshingServicePrincipalProfile"
)

// Busy reports whether an operation is running.
func (s State) Busy() bool { return s != Succeeded && !s.Broken() }

// Broken reports whether the last operation ended without success.
func (s State) Broken() bool { return s == Failed || s == Canceled }

// Cluster is a cluster as observed in Azure.
type Cluster struct {
	// ChangedBy is who last changed it, if Azure tells.
	ChangedBy string
	// Spec holds the observed values in the terms of a spec, but for the pools.
	// Its version is the one that runs, or the target of an unfinished upgrade.
	api.Spec
	Pools []Pool
	// Document is all of the cluster as Azure sent it, to compare settings with.
	Document json.RawMessage

	// UID is Azure's resourceUID, and CreateMark what a create of ours left on its first pool.
	UID, CreateMark string

	// Hosts has the names of its API server.
	Hosts []string
	// ServicePrincipal is the client ID of a cluster that has no managed identity.
	ServicePrincipal string

	State   State
	Stopped bool
	RBAC    *bool
	// WorkspaceSubscription is that of the monitoring workspace.
	WorkspaceSubscription string
	// MonitorsWithIdentity is false in the retired mode, which uses the workspace's key.
	MonitorsWithIdentity bool
	// AppRouting is the successor of the HTTP application routing add-on.
	AppRouting bool
	// AutoUpgrade says that an upgrade channel is set, under which Azure does not
	// upgrade the control plane alone.
	AutoUpgrade bool
	// NodeOSUpgrade says that Azure updates the node images by itself.
	NodeOSUpgrade   bool
	LongTermSupport bool
	NoLocalAccounts bool
	// Overlay says that pods take no addresses from the virtual network.
	Overlay bool
	// VNetIntegration says that the API server is in the cluster's network, where it can be made private or public.
	VNetIntegration bool
	// Forced says that Azure drains through disruption budgets, which it does until ForcedUntil.
	Forced      bool
	ForcedUntil time.Time
}

// Pool is a node pool as observed in Azure.
type Pool struct {
	api.NodePool
	// Properties are all that Azure sent, to compare settings with.
	Properties json.RawMessage

	State State
	// Running is the version that Azure gives as current. In an unfinished upgrade that may be the old one or the new.
	Running   string
	NodeImage string
	Spot      bool
	// MaxUnavailable is set if it lets an upgrade do without extra nodes.
	MaxUnavailable string
	// DrainTimeout and NodeSoak are how long an upgrade waits for a node's pods to leave, and after they have.
	DrainTimeout, NodeSoak time.Duration

	AvailabilitySet bool
	PodSubnetID     string
	// Stopped pools read a count of 0, and start with the count that they had.
	Stopped bool
	// ScaleProfiles marks the type VirtualMachines, which has no single count or VM size.
	ScaleProfiles bool
}

// Version returns the one that the pool runs, or is on its way to.
func (p *Pool) Version() Version { return VersionOf(p.OrchestratorVersion) }

// Version returns the one that the control plane runs, or is on its way to.
func (c *Cluster) Version() Version { return VersionOf(c.KubernetesVersion) }

// Pool returns the pool of that name, or nil. A cluster that does not exist has none.
func (c *Cluster) Pool(name string) *Pool {
	if c == nil {
		return nil
	}
	return collect.Find(c.Pools, func(p Pool) bool { return p.Name == name })
}

// PoolNames returns the name of every pool.
func (c *Cluster) PoolNames() []string {
	return collect.Map(c.Pools, func(p Pool) string { return p.Name })
}

// StateOf returns the state of a pool, or of the cluster for "". What does not exist is at rest.
func (c *Cluster) StateOf(pool string) State {
	switch {
	case c == nil:
	case pool == "":
		return c.State
	case c.Pool(pool) != nil:
		return c.Pool(pool).State
	}
	return Succeeded
}

// Seen returns what is kept of the cluster for people.
func (c *Cluster) Seen() api.Seen {
	seen := api.Seen{
		KubernetesVersion: c.KubernetesVersion, Stopped: c.Stopped, Failed: c.State.Broken(),
		Restricted: len(c.AuthorizedIPRanges) > 0, Region: c.ResourceLocation, LongTermSupport: c.LongTermSupport,
		Retiring: Retiring(c),
	}
	for _, pool := range c.Pools {
		seen.Pools = append(seen.Pools, pool.seen())
		seen.NodeVersions = append(seen.NodeVersions, pool.seen().Version)
		if pool.Stopped && !c.Stopped {
			seen.StoppedPools = append(seen.StoppedPools, pool.Name)
		}
		if pool.State.Broken() {
			seen.FailedPools = append(seen.FailedPools, pool.Name)
		}
	}
	slices.SortFunc(seen.NodeVersions, func(a, b string) int { return VersionOf(a).Compare(VersionOf(b)) })
	seen.NodeVersions = slices.Compact(seen.NodeVersions)
	return seen
}

func (p *Pool) seen() api.SeenPool {
	seen := api.SeenPool{
		Name: p.Name, Mode: p.Mode, VMSize: p.VMSize, Count: ptr.Deref(p.Count, 0),
		Version: cmp.Or(p.Running, p.OrchestratorVersion), NodeImage: p.NodeImage,
	}
	if ptr.Deref(p.EnableAutoScaling, false) {
		seen.Autoscaling = &api.Bounds{Min: ptr.Deref(p.MinCount, 0), Max: ptr.Deref(p.MaxCount, 0)}
	}
	return seen
}

// ResourceName names a pool, or the cluster for "".
func ResourceName(pool string) string {
	if pool == "" {
		return "the cluster"
	}
	return "node pool [" + pool + "]"
}

// VersionOf returns the version that a pool was last sent, or the control plane for "". It is empty if there is none.
func (c *Cluster) VersionOf(pool string) string {
	switch {
	case c == nil:
		return ""
	case pool == "":
		return c.KubernetesVersion
	}
	return cmp.Or(c.Pool(pool), &Pool{}).OrchestratorVersion
}

// PoolProperties returns Azure's document for each of the chosen pools.
func (c *Cluster) PoolProperties(chosen func(name string) bool) map[string]json.RawMessage {
	all := map[string]json.RawMessage{}
	for _, pool := range c.Pools {
		if chosen(pool.Name) {
			all[pool.Name] = pool.Properties
		}
	}
	return all
}

package emulator

import (
	"maps"
	"slices"
	"time"
)

// Cluster is a copy of a cluster's true state, which never lags.
type Cluster struct {
	ID, Name string
	// UID tells apart the clusters that have had one name.
	UID string
	// State is the provisioningState.
	State   string
	Stopped bool
	// Busy says that an operation is running on the cluster or one of its pools.
	Busy bool
	// Version is the kubernetesVersion as sent, perhaps a minor alias.
	Version string
	// CurrentVersion is the full version that the control plane runs. Unlike
	// currentKubernetesVersion, it never changes before an upgrade has succeeded.
	CurrentVersion string
	Tags           map[string]string
	// Addons has the keys as sent. [Cluster.Addon] finds one in any case.
	Addons             map[string]Addon
	WebAppRouting      bool
	AuthorizedIPRanges []string
	IdentityType       string
	// Tier is that of its SKU.
	Tier              string
	NodeResourceGroup string
	FQDN              string
	NetworkPolicy     string
	// Forced says that an upgrade would ignore disruption budgets now.
	Forced bool
	// PrincipalSecret is that of its service principal, if it has one.
	PrincipalSecret string
	// LogsGoTo has the lower-case ID of each workspace that gets its logs.
	LogsGoTo []string
	// CA is the PEM certificate in its kubeconfig, once that has been asked for.
	CA []byte
	// Pools are in the order of their creation.
	Pools []Pool
}

// Pool is a copy of an agent pool's true state.
type Pool struct {
	Name string
	// State is the provisioningState.
	State                            string
	Mode, VMSize, OSType, OSDiskType string
	Count, MaxPods, OSDiskSizeGB     int
	// Version and CurrentVersion are as for a [Cluster].
	Version, CurrentVersion string
	AvailabilityZones       []string
	MaxSurge                string
	EnableAutoScaling       bool
	// MinCount and MaxCount are zero without autoscaling.
	MinCount, MaxCount int
	VnetSubnetID       string
	NodeLabels, Tags   map[string]string
	NodeTaints         []string
	Spot               bool
	// Stopped is the pool's own power state. Count is then what it starts with.
	Stopped   bool
	NodeImage string
	// FailedAlone says that its own operation has failed, which one on the cluster does not take up.
	FailedAlone bool
	// Mixed says that only some of its nodes have been replaced.
	Mixed bool
	// NodeRolls counts the upgrades that have replaced its nodes.
	NodeRolls int
}

// Addon returns the add-on of that name in any case, or a disabled one.
func (c Cluster) Addon(name string) Addon {
	_, addon := findFold(c.Addons, name)
	return addon
}

// Pool returns the pool of that name, if there is one.
func (c Cluster) Pool(name string) (Pool, bool) {
	i := slices.IndexFunc(c.Pools, func(p Pool) bool { return p.Name == name })
	if i < 0 {
		return Pool{}, false
	}
	return c.Pools[i], true
}

// Cluster returns a cluster's state, if it exists.
func (sub *Subscription) Cluster(group, name string) (Cluster, bool) {
	sub.mu.Lock()
	defer sub.mu.Unlock()
	cl := sub.findCluster(group, name, time.Now())
	if cl == nil {
		return Cluster{}, false
	}
	return cl.view(), true
}

// ClusterJSON returns what a GET of a cluster would, but never lagging, and
// with no token, fault, throttling or journal entry.
func (s *Server) ClusterJSON(subscriptionID, group, name string) ([]byte, bool) {
	sub := s.subscription(subscriptionID)
	if sub == nil {
		return nil, false
	}
	sub.mu.Lock()
	defer sub.mu.Unlock()
	cl := sub.findCluster(group, name, time.Now())
	if cl == nil {
		return nil, false
	}
	return encode(cl.render(cl.poolProfiles())), true
}

func (cl *cluster) view() Cluster {
	properties := &cl.spec.Properties
	view := Cluster{
		ID: cl.id, Name: cl.name, UID: text(cl.doc, "properties.resourceUID"), LogsGoTo: cl.logsGoTo(),
		State: cl.shownState(), Stopped: cl.stopped, Busy: len(cl.operations) > 0,
		Version: properties.KubernetesVersion, CurrentVersion: cl.running.String(),
		Tags:               maps.Clone(cl.spec.Tags),
		Addons:             maps.Clone(properties.AddonProfiles),
		WebAppRouting:      properties.IngressProfile.WebAppRouting.Enabled,
		AuthorizedIPRanges: slices.Clone(properties.APIServerAccessProfile.AuthorizedIPRanges),
		IdentityType:       cl.spec.Identity.Type,
		Tier:               text(cl.doc, "sku.tier"),
		NodeResourceGroup:  properties.NodeResourceGroup,
		FQDN:               properties.FQDN,
		NetworkPolicy:      properties.NetworkProfile.NetworkPolicy,
		Forced:             cl.spec.forced(time.Now()),
		PrincipalSecret:    cl.secret,
	}
	for name, addon := range view.Addons {
		view.Addons[name] = Addon{Enabled: addon.Enabled, Config: maps.Clone(addon.Config)}
	}
	if cl.credential != nil {
		view.CA = slices.Clone(cl.credential.authority.certPEM)
	}
	for _, p := range cl.pools {
		view.Pools = append(view.Pools, p.view())
	}
	return view
}

func (p *pool) view() Pool {
	spec := &p.spec
	view := Pool{
		Name: p.name, State: p.state, NodeRolls: p.rolls, NodeImage: p.image(),
		FailedAlone: p.failedAlone, Mixed: p.mixed,
		Mode: spec.Mode, VMSize: spec.VMSize, OSType: spec.OSType, OSDiskType: spec.OSDiskType,
		Count: spec.Count, MaxPods: spec.MaxPods, OSDiskSizeGB: spec.OSDiskSizeGB,
		Version: spec.OrchestratorVersion, CurrentVersion: p.running.String(),
		AvailabilityZones: slices.Clone(spec.AvailabilityZones),
		MaxSurge:          spec.UpgradeSettings.MaxSurge,
		EnableAutoScaling: spec.EnableAutoScaling,
		VnetSubnetID:      spec.VnetSubnetID,
		NodeLabels:        maps.Clone(spec.NodeLabels),
		Tags:              maps.Clone(spec.Tags),
		NodeTaints:        slices.Clone(spec.NodeTaints),
		Spot:              spec.isSpot(),
		Stopped:           spec.isStopped(),
	}
	if spec.MinCount != nil && spec.MaxCount != nil {
		view.MinCount, view.MaxCount = *spec.MinCount, *spec.MaxCount
	}
	return view
}

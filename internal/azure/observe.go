package azure

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
)

// The names of the add-ons and their settings. Azure matches them without case,
// and stores them as they were first sent. Rancher reads only these spellings.
const (
	routingAddOn    = "httpApplicationRouting"
	monitoringAddOn = "omsAgent"
	workspaceKey    = "logAnalyticsWorkspaceResourceID"
	identityKey     = "useAADAuth"
)

// observeCluster puts Azure's answer in the planner's terms. Any part of it may be missing.
func observeCluster(mc *armcontainerservice.ManagedCluster, rawPools []json.RawMessage) (*aks.Cluster, error) {
	p := value(mc.Properties)
	network, access, linux := value(p.NetworkProfile), value(p.APIServerAccessProfile), value(p.LinuxProfile)
	spec := api.Spec{
		ResourceLocation:       value(mc.Location),
		KubernetesVersion:      versionOf(p.CurrentKubernetesVersion, p.KubernetesVersion, p.ProvisioningState),
		DNSPrefix:              value(p.DNSPrefix),
		NodeResourceGroup:      value(p.NodeResourceGroup),
		Tags:                   valueMap(mc.Tags),
		NetworkPlugin:          string(value(network.NetworkPlugin)),
		NetworkPolicy:          string(value(network.NetworkPolicy)),
		OutboundType:           string(value(network.OutboundType)),
		LoadBalancerSKU:        string(value(network.LoadBalancerSKU)),
		DNSServiceIP:           value(network.DNSServiceIP),
		ServiceCIDR:            value(network.ServiceCidr),
		PodCIDR:                value(network.PodCidr),
		LinuxAdminUsername:     value(linux.AdminUsername),
		PrivateCluster:         access.EnablePrivateCluster,
		PrivateDNSZone:         value(access.PrivateDNSZone),
		AuthorizedIPRanges:     values(access.AuthorizedIPRanges),
		HTTPApplicationRouting: value(p.AddonProfiles[spelling(p.AddonProfiles, routingAddOn)]).Enabled,
	}
	if keys := value(linux.SSH).PublicKeys; len(keys) > 0 {
		spec.SSHPublicKey = value(value(keys[0]).KeyData)
	}
	if identity := value(mc.Identity); cmp.Or(value(identity.Type), "None") != "None" {
		spec.ManagedIdentity = new(true)
		spec.UserAssignedIdentity = strings.Join(collect.Keys(identity.UserAssignedIdentities), ",")
	}
	monitoring := value(p.AddonProfiles[spelling(p.AddonProfiles, monitoringAddOn)])
	spec.Monitoring = monitoring.Enabled
	setting := func(key string) string { return value(monitoring.Config[spelling(monitoring.Config, key)]) }
	parsed, _ := arm.ParseResourceID(setting(workspaceKey)) // It is nil if there is no workspace.
	workspace := value(parsed)
	spec.LogAnalyticsWorkspaceGroup, spec.LogAnalyticsWorkspaceName = workspace.ResourceGroupName, workspace.Name

	cluster := &aks.Cluster{
		Spec:        aks.Normalize(spec),
		UID:         value(p.ResourceUID),
		State:       aks.State(value(p.ProvisioningState)),
		Stopped:     value(value(p.PowerState).Code) == armcontainerservice.CodeStopped,
		RBAC:        p.EnableRBAC,
		AppRouting:  value(value(value(p.IngressProfile).WebAppRouting).Enabled),
		AutoUpgrade: !strings.EqualFold(string(cmp.Or(value(value(p.AutoUpgradeProfile).UpgradeChannel), "none")), "none"),
		NodeOSUpgrade: slices.Contains([]armcontainerservice.NodeOSUpgradeChannel{
			armcontainerservice.NodeOSUpgradeChannelNodeImage, armcontainerservice.NodeOSUpgradeChannelSecurityPatch,
		}, value(value(p.AutoUpgradeProfile).NodeOSUpgradeChannel)),
		LongTermSupport: value(p.SupportPlan) == armcontainerservice.KubernetesSupportPlanAKSLongTermSupport,
		NoLocalAccounts: value(p.DisableLocalAccounts),
		Overlay:         strings.EqualFold(string(value(network.NetworkPluginMode)), "overlay"),
		VNetIntegration: value(access.EnableVnetIntegration),

		WorkspaceSubscription: workspace.SubscriptionID,
		MonitorsWithIdentity:  strings.EqualFold(setting(identityKey), "true"),
	}
	cluster.ChangedBy = value(value(mc.SystemData).LastModifiedBy)
	cluster.Hosts = []string{value(p.Fqdn), value(p.PrivateFQDN)}
	if spec.ManagedIdentity == nil {
		cluster.ServicePrincipal = value(value(p.ServicePrincipalProfile).ClientID)
	}
	if override := value(value(p.UpgradeSettings).OverrideSettings); value(override.ForceUpgrade) {
		cluster.ForcedUntil = value(override.Until)
		cluster.Forced = cluster.ForcedUntil.After(time.Now())
	}
	for i, profile := range p.AgentPoolProfiles {
		pool, err := observePool(profile, rawPools[i])
		if err != nil {
			return nil, err
		}
		pool.Stopped = pool.Stopped || cluster.Stopped
		cluster.Pools = append(cluster.Pools, pool)
		cluster.CreateMark = cmp.Or(cluster.CreateMark, value(value(profile).Tags[createMarkTag]))
		if subnet, err := arm.ParseResourceID(pool.VnetSubnetID); err == nil && cluster.Subnet == "" {
			cluster.VirtualNetworkResourceGroup = subnet.ResourceGroupName
			cluster.VirtualNetwork, cluster.Subnet = subnet.Parent.Name, subnet.Name
		}
	}
	sortPools(cluster.Pools)
	return cluster, nil
}

// defaultDrainTimeout is Azure's, for a pool that sets none.
const defaultDrainTimeout = 30 * time.Minute

// observePool takes the same properties twice: as the SDK knows them, and as Azure sent them.
func observePool(profile *armcontainerservice.ManagedClusterAgentPoolProfile, raw json.RawMessage) (aks.Pool, error) {
	p := value(profile)
	settings, err := aks.ReadPool(raw)
	if err != nil {
		return aks.Pool{}, fmt.Errorf("reading node pool %s: %w", value(p.Name), err)
	}
	settings.Name = value(p.Name)
	settings.OrchestratorVersion = versionOf(p.CurrentOrchestratorVersion, p.OrchestratorVersion, p.ProvisioningState)
	upgrades := value(p.UpgradeSettings)
	unavailable := value(upgrades.MaxUnavailable)
	if strings.Trim(unavailable, "0%") == "" {
		unavailable = ""
	}
	return aks.Pool{
		NodePool:        aks.NormalizePool(settings),
		Properties:      raw,
		State:           aks.State(value(p.ProvisioningState)),
		Running:         value(p.CurrentOrchestratorVersion),
		Spot:            value(p.ScaleSetPriority) == armcontainerservice.ScaleSetPrioritySpot,
		NodeImage:       value(p.NodeImageVersion),
		MaxUnavailable:  unavailable,
		DrainTimeout:    cmp.Or(time.Duration(value(upgrades.DrainTimeoutInMinutes))*time.Minute, defaultDrainTimeout),
		NodeSoak:        time.Duration(value(upgrades.NodeSoakDurationInMinutes)) * time.Minute,
		AvailabilitySet: value(p.Type) == armcontainerservice.AgentPoolTypeAvailabilitySet,
		PodSubnetID:     value(p.PodSubnetID),
		Stopped:         value(value(p.PowerState).Code) == armcontainerservice.CodeStopped,
		ScaleProfiles:   value(p.Type) == armcontainerservice.AgentPoolTypeVirtualMachines,
	}, nil
}

// versionOf returns the version that runs or, during an unfinished upgrade, the one
// that it ends at, since every later step starts from there. Azure may show either as current.
func versionOf(current, asked, state *string) string {
	if aks.State(value(state)) == aks.Succeeded || strings.HasPrefix(value(current)+".", value(asked)+".") {
		return cmp.Or(value(current), value(asked))
	}
	return cmp.Or(value(asked), value(current))
}

func sortPools(pools []aks.Pool) {
	slices.SortFunc(pools, func(a, b aks.Pool) int { return cmp.Compare(a.Name, b.Name) })
}

// spelling returns the key as m spells it, or as given if m lacks it.
func spelling[V any](m map[string]V, key string) string {
	return collect.Spelling(collect.Keys(m), key)
}

package azure

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/to"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"

	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/settings"
)

// createMarkTag marks a new cluster as ours, for the case that its create gets no
// answer. It goes on the first pool, since Rancher copies a cluster's own tags into its spec.
const createMarkTag = "aksflow-created-by"

// CreateCluster asks for a new cluster, which will carry the mark. Azure refuses if the name is taken.
func (c *Client) CreateCluster(ctx context.Context, id aks.ID, want aks.NewCluster, mark string) (*Operation, error) {
	cluster, err := newCluster(id, want, mark)
	if err != nil {
		return nil, failure.Blocked("building the request: %v", err)
	}
	if want.Edit.Settings.Text(aks.WindowsAdministrator) != "" {
		// The suffix meets Windows' rules for a password, whatever the random part is.
		cluster.Properties.WindowsProfile = &armcontainerservice.ManagedClusterWindowsProfile{
			AdminPassword: new(cmp.Or(c.windowsPassword, rand.Text()+"a1!")),
		}
	}
	body, err := patched(patchOf(cluster), want.Edit.Settings.Patch(settings.Cluster, nil)...)
	if err != nil {
		return nil, err
	}
	ctx, answer := c.catch(ctx)
	return answer.operation(c.clusters.BeginCreateOrUpdate(withRawBody(ctx, body), id.Group, id.Name,
		armcontainerservice.ManagedCluster{},
		&armcontainerservice.ManagedClustersClientBeginCreateOrUpdateOptions{IfNoneMatch: new("*")}))
}

// newCluster never sends the credential's own secret: the cluster gets a
// managed identity, which does not expire.
func newCluster(id aks.ID, want aks.NewCluster, mark string) (armcontainerservice.ManagedCluster, error) {
	spec, p := want.Spec, addOnProperties(id, want.Edit, nil)
	p.KubernetesVersion = optional[string](spec.KubernetesVersion)
	p.DNSPrefix, p.NodeResourceGroup = &spec.DNSPrefix, &spec.NodeResourceGroup
	p.EnableRBAC = new(true)
	p.NetworkProfile = &armcontainerservice.NetworkProfile{
		NetworkPlugin:   optional[armcontainerservice.NetworkPlugin](spec.NetworkPlugin),
		NetworkPolicy:   optional[armcontainerservice.NetworkPolicy](spec.NetworkPolicy),
		OutboundType:    optional[armcontainerservice.OutboundType](spec.OutboundType),
		LoadBalancerSKU: optional[armcontainerservice.LoadBalancerSKU](spec.LoadBalancerSKU),
		DNSServiceIP:    optional[string](spec.DNSServiceIP),
		ServiceCidr:     optional[string](spec.ServiceCIDR),
	}
	if spec.NetworkPlugin == "kubenet" {
		p.NetworkProfile.PodCidr = optional[string](spec.PodCIDR)
	}
	if spec.SSHPublicKey != "" {
		p.LinuxProfile = &armcontainerservice.LinuxProfile{
			AdminUsername: new(cmp.Or(spec.LinuxAdminUsername, "azureuser")),
			SSH: &armcontainerservice.SSHConfiguration{
				PublicKeys: []*armcontainerservice.SSHPublicKey{{KeyData: &spec.SSHPublicKey}},
			},
		}
	}
	if value(spec.PrivateCluster) {
		p.APIServerAccessProfile = &armcontainerservice.ManagedClusterAPIServerAccessProfile{
			EnablePrivateCluster: new(true), PrivateDNSZone: optional[string](spec.PrivateDNSZone),
		}
	} else if len(spec.AuthorizedIPRanges) > 0 {
		p.APIServerAccessProfile = &armcontainerservice.ManagedClusterAPIServerAccessProfile{
			AuthorizedIPRanges: to.SliceOfPtrs(spec.AuthorizedIPRanges...),
		}
	}
	for _, pool := range spec.NodePools {
		// A pool's properties are what the cluster lists as its profile.
		edit := aks.PoolEdit{NodePool: pool, Settings: want.PoolSettings[pool.Name]}
		body, err := patched([]byte("{}"), edit.NewPoolPatch(&aks.Pool{})...)
		profile := &armcontainerservice.ManagedClusterAgentPoolProfile{Name: &pool.Name}
		if err := cmp.Or(err, json.Unmarshal(body, profile)); err != nil {
			return armcontainerservice.ManagedCluster{}, err
		}
		p.AgentPoolProfiles = append(p.AgentPoolProfiles, profile)
	}
	p.AgentPoolProfiles[0].Tags = collect.Merge(map[string]*string{createMarkTag: &mark}, p.AgentPoolProfiles[0].Tags)

	identity := &armcontainerservice.ManagedClusterIdentity{
		Type: new(armcontainerservice.ResourceIdentityTypeSystemAssigned),
	}
	if spec.UserAssignedIdentity != "" {
		identity.Type = new(armcontainerservice.ResourceIdentityTypeUserAssigned)
		identity.UserAssignedIdentities = map[string]*armcontainerservice.ManagedServiceIdentityUserAssignedIdentitiesValue{
			spec.UserAssignedIdentity: {},
		}
	}
	return armcontainerservice.ManagedCluster{
		Location: &spec.ResourceLocation, Tags: pointerMap(spec.Tags), Identity: identity, Properties: p,
	}, nil
}

package azure

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v6"

	"github.com/aksflow/aksflow/internal/plan"
)

// ErrNameTaken means that somebody else's cluster has the name.
var ErrNameTaken = errors.New("a cluster of that name exists")

// Creator supervises a creation, and remembers whose the cluster is.
type Creator interface {
	Supervisor
	// Accepted notes that the cluster exists, and Rejected that it was never begun.
	Accepted(ctx context.Context) error
	Rejected(ctx context.Context) error
}

// Create makes a cluster and waits for it. Sent says that an earlier try may
// have reached Azure, so that a cluster of this name is ours.
func (c *Client) Create(ctx context.Context, id plan.ID, step *plan.Step, sent bool, s Creator) error {
	var taken bool
	err := c.run(ctx, id, &write{
		lifecycle: true,
		// A creation that failed unseen is left for the next plan to repair.
		cosmetic: true,
		notice: func(ctx context.Context, v *view) error {
			if v.cluster == nil {
				return nil
			}
			if taken = !sent; taken {
				return plan.Blocked("%v", ErrNameTaken)
			}
			return s.Accepted(ctx)
		},
		met: func(v *view) bool { return v.cluster != nil },
		prepare: func(ctx context.Context, _ *view) error {
			if err := c.ensureGroup(ctx, id.Group, step.Create.ResourceLocation); err != nil || !value(step.Cluster.Monitoring) {
				return err
			}
			return c.ensureWorkspace(ctx, step.Cluster.Workspace)
		},
		send: func(ctx context.Context, _ *view) (operation, error) {
			op, err := c.sendCreate(ctx, id, step)
			if !rejects(err, sent) {
				sent = true
				return op, err
			}
			sent = false
			return nil, cmp.Or(retry(ctx, c.tick, s.Waiting, func() error { return s.Rejected(ctx) }), err)
		},
	}, s)
	if taken {
		return ErrNameTaken
	}
	return adviseOnRouting(err, &step.Cluster)
}

// rejects reports whether err proves that no create of ours was accepted. After
// an unanswered try, "exists" or "busy" may be about that very try.
func rejects(err error, sent bool) bool {
	e, ok := errors.AsType[*Error](err)
	if !ok || e.Status < http.StatusBadRequest || e.Status == http.StatusRequestTimeout || e.Status >= http.StatusInternalServerError {
		return false
	}
	return !sent || e.Status == http.StatusBadRequest
}

func (c *Client) sendCreate(ctx context.Context, id plan.ID, step *plan.Step) (operation, error) {
	cluster, err := newCluster(id, step)
	if err != nil {
		return nil, plan.Blocked("building the request: %v", err)
	}
	op, err := c.clusters.BeginCreateOrUpdate(ctx, id.Group, id.Name, cluster,
		&armcontainerservice.ManagedClustersClientBeginCreateOrUpdateOptions{IfNoneMatch: new("*")})
	return op, c.classify(err)
}

// newCluster never sends the credential's own secret: the cluster gets a
// managed identity, which does not expire.
func newCluster(id plan.ID, step *plan.Step) (armcontainerservice.ManagedCluster, error) {
	spec := step.Create
	p := addOnProperties(id, &step.Cluster, nil)
	p.KubernetesVersion, p.DNSPrefix, p.NodeResourceGroup = &spec.KubernetesVersion, &spec.DNSPrefix, &spec.NodeResourceGroup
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
			SSH:           &armcontainerservice.SSHConfiguration{PublicKeys: []*armcontainerservice.SSHPublicKey{{KeyData: &spec.SSHPublicKey}}},
		}
	}
	if value(spec.PrivateCluster) {
		p.APIServerAccessProfile = &armcontainerservice.ManagedClusterAPIServerAccessProfile{
			EnablePrivateCluster: new(true), PrivateDNSZone: optional[string](spec.PrivateDNSZone),
		}
	} else if len(spec.AuthorizedIPRanges) > 0 {
		p.APIServerAccessProfile = &armcontainerservice.ManagedClusterAPIServerAccessProfile{AuthorizedIPRanges: pointers(spec.AuthorizedIPRanges)}
	}
	for _, pool := range spec.NodePools {
		// The SDK has two types for a pool's properties, alike in JSON.
		body, err := patched([]byte("{}"), newPoolPatch(&plan.PoolEdit{NodePool: pool}, &plan.Pool{}))
		profile := &armcontainerservice.ManagedClusterAgentPoolProfile{Name: &pool.Name}
		if err = cmp.Or(err, json.Unmarshal(body, profile)); err != nil {
			return armcontainerservice.ManagedCluster{}, err
		}
		p.AgentPoolProfiles = append(p.AgentPoolProfiles, profile)
	}

	identity := &armcontainerservice.ManagedClusterIdentity{Type: new(armcontainerservice.ResourceIdentityTypeSystemAssigned)}
	if spec.UserAssignedIdentity != "" {
		identity.Type = new(armcontainerservice.ResourceIdentityTypeUserAssigned)
		identity.UserAssignedIdentities = map[string]*armcontainerservice.ManagedServiceIdentityUserAssignedIdentitiesValue{spec.UserAssignedIdentity: {}}
	}
	return armcontainerservice.ManagedCluster{Location: &spec.ResourceLocation, Tags: pointerMap(spec.Tags), Identity: identity, Properties: p}, nil
}

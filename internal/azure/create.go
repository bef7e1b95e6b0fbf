package azure

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"

	"github.com/aksflow/aksflow/internal/plan"
)

// createMarkTag marks a new cluster as ours, for the case that its create gets no
// answer. It goes on the first pool, since Rancher copies a cluster's own tags into its spec.
const createMarkTag = "aksflow-created-by"

// Creator supervises a creation, and remembers whose the cluster is.
type Creator interface {
	Supervisor
	// Mark is the value by which a cluster of this creation is recognised.
	Mark() string
	// Accepted notes that the cluster exists, and Rejected that it was never begun.
	Accepted(context.Context, *plan.Cluster) error
	Rejected(context.Context) error
}

// creation adds to a creator what only this try knows.
type creation struct {
	Creator
	// sent says that a create may have reached Azure.
	sent bool
	// answered says that Azure has accepted one, and the creator does not know yet.
	answered bool
}

// Owns implements [Supervisor].
func (c *creation) Owns(cluster *plan.Cluster) bool { return c.answered || c.Creator.Owns(cluster) }

// Create makes a cluster and waits for it. Sent says that an earlier try may have
// reached Azure. If somebody else's cluster has the name, it returns [ErrNotOurs].
func (c *Client) Create(ctx context.Context, id plan.ID, step *plan.Step, sent bool, creator Creator) error {
	s := &creation{Creator: creator, sent: sent}
	err := c.run(ctx, id, &write{
		lifecycle: true,
		// A creation that failed unseen is left for the next plan to repair.
		cosmetic: true,
		notice: func(ctx context.Context, v *view) error {
			if v.cluster == nil {
				return nil
			}
			err := s.Accepted(ctx, v.cluster)
			s.answered = s.answered && err != nil
			return err
		},
		met: func(v *view) bool { return v.cluster != nil },
		prepare: func(ctx context.Context, _ *view) error {
			if err := c.ensureGroup(ctx, id.Group, step.Create.ResourceLocation); err != nil || !value(step.Cluster.Monitoring) {
				return err
			}
			_, err := c.ensureWorkspace(ctx, step.Cluster.Workspace)
			return err
		},
		send: func(ctx context.Context, _ *view) (operation, error) {
			op, err := c.sendCreate(ctx, id, step, s.Mark())
			if s.sent, s.answered = !rejects(err, s.sent), err == nil; s.sent {
				return op, err
			}
			return nil, cmp.Or(retry(ctx, c.tick, s.Waiting, func() error { return s.Rejected(ctx) }), err)
		},
	}, s)
	if err != nil {
		return advise(err, step)
	}
	return c.connectLogs(ctx, id, &step.Cluster, s)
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

func (c *Client) sendCreate(ctx context.Context, id plan.ID, step *plan.Step, mark string) (operation, error) {
	cluster, err := newCluster(id, step, mark)
	if err != nil {
		return nil, plan.Blocked("building the request: %v", err)
	}
	op, err := c.clusters.BeginCreateOrUpdate(ctx, id.Group, id.Name, cluster,
		&armcontainerservice.ManagedClustersClientBeginCreateOrUpdateOptions{IfNoneMatch: new("*")})
	return op, c.classify(err)
}

// newCluster never sends the credential's own secret: the cluster gets a
// managed identity, which does not expire.
func newCluster(id plan.ID, step *plan.Step, mark string) (armcontainerservice.ManagedCluster, error) {
	spec := step.Create
	p := addOnProperties(id, &step.Cluster, nil)
	p.KubernetesVersion, p.DNSPrefix, p.NodeResourceGroup = optional[string](spec.KubernetesVersion), &spec.DNSPrefix, &spec.NodeResourceGroup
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
	p.AgentPoolProfiles[0].Tags = map[string]*string{createMarkTag: &mark}

	identity := &armcontainerservice.ManagedClusterIdentity{Type: new(armcontainerservice.ResourceIdentityTypeSystemAssigned)}
	if spec.UserAssignedIdentity != "" {
		identity.Type = new(armcontainerservice.ResourceIdentityTypeUserAssigned)
		identity.UserAssignedIdentities = map[string]*armcontainerservice.ManagedServiceIdentityUserAssignedIdentitiesValue{spec.UserAssignedIdentity: {}}
	}
	return armcontainerservice.ManagedCluster{Location: &spec.ResourceLocation, Tags: pointerMap(spec.Tags), Identity: identity, Properties: p}, nil
}

package azure

import (
	"context"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"

	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/failure"
)

// RotateCertificates replaces a cluster's CA, and all that it has signed.
func (c *Client) RotateCertificates(ctx context.Context, id aks.ID) (*Operation, error) {
	ctx, answer := c.catch(ctx)
	return answer.operation(c.clusters.BeginRotateClusterCertificates(ctx, id.Group, id.Name, nil))
}

// CheckServicePrincipal fails unless the client's credential has a secret of the cluster's service principal.
// The secret of any other would reach every node, and give it all the rights of that one.
func (c *Client) CheckServicePrincipal(cluster *aks.Cluster) error {
	switch {
	case cluster.ServicePrincipal == "":
		return failure.Refused("the cluster has a managed identity, which has no secret to reset")
	case c.secret == "" || !strings.EqualFold(c.clientID, cluster.ServicePrincipal):
		return failure.Refused("cloud credential %s has no secret of the cluster's service principal, %s",
			c.name, c.Quote(cluster.ServicePrincipal)).
			Advise("Give the cluster a credential that has, or use az aks update-credentials")
	}
	return nil
}

// ResetServicePrincipal gives a cluster the secret of the client's credential.
func (c *Client) ResetServicePrincipal(ctx context.Context, id aks.ID, v *View) (*Operation, error) {
	if err := c.CheckServicePrincipal(v.Cluster); err != nil {
		return nil, err
	}
	ctx, answer := c.catch(ctx)
	return answer.operation(c.clusters.BeginResetServicePrincipalProfile(ctx, id.Group, id.Name,
		armcontainerservice.ManagedClusterServicePrincipalProfile{ClientID: &c.clientID, Secret: &c.secret}, nil))
}

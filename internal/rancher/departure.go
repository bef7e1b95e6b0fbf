package rancher

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/plan"
)

// Departure returns what Rancher's cluster says of the deletion of its config. A person
// who means to delete the Azure cluster deletes Rancher's, and the config goes after it.
func (c *Client) Departure(ctx context.Context, config *api.AKSClusterConfig) (plan.Departure, error) {
	owner := Owner(config)
	if owner == nil {
		return plan.Departure{}, nil
	}
	owned, err := c.ReadOrFail(ctx, config)
	if apierrors.IsForbidden(err) {
		return plan.Doubt("aksflow may not read the cluster in Rancher, which may protect it"), nil
	} else if err != nil {
		return plan.Departure{}, err
	}
	served, err := c.management.get(ctx)
	switch {
	case err != nil:
		return plan.Departure{}, err
	case served.Absent():
		return plan.Doubt("Rancher's CRD is gone, so it may have been Rancher that was removed"), nil
	case owned == nil || owned.cluster.GetDeletionTimestamp() != nil:
		return plan.Departure{}, nil
	case owned.cluster.GetUID() != owner.UID:
		return plan.Doubt("Rancher has a new cluster of the same name, as it does after a restore"), nil
	}
	return plan.Departure{Spared: "its cluster in Rancher has not been deleted"}, nil
}

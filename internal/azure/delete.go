package azure

import (
	"context"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"

	"github.com/aksflow/aksflow/internal/plan"
)

// Delete removes a cluster with its pools, and leaves its resource group and
// workspace. Until doubtEnds, an unanswered create may still make it appear.
// If the cluster is somebody else's, it returns [ErrNotOurs].
func (c *Client) Delete(ctx context.Context, id plan.ID, doubtEnds time.Time, s Supervisor) error {
	var seen bool
	w := &write{
		lifecycle: true, removes: true, preempts: true,
		notice: func(_ context.Context, v *view) error {
			seen = seen || v.cluster != nil
			return nil
		},
		met: func(v *view) bool { return v.cluster == nil },
		send: func(ctx context.Context, v *view) (operation, error) {
			return c.clusters.BeginDelete(ctx, id.Group, id.Name, &armcontainerservice.ManagedClustersClientBeginDeleteOptions{IfMatch: v.raw.eTag})
		},
	}
	for {
		if err := c.run(ctx, id, w, s); err != nil || seen || time.Now().After(doubtEnds) {
			return err
		}
		s.Waiting("making sure that a create which got no answer did not go through")
		if err := pause(ctx, 5*c.tick); err != nil {
			return err
		}
	}
}

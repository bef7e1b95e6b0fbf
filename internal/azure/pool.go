package azure

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/settings"
)

// withoutNodeImage keeps a pool's image out of a write. Azure takes one that is sent as a request to roll back to it,
// and the snapshot that the pool was made from as a request for that snapshot's image.
const withoutNodeImage = `{"nodeImageVersion":null,"creationData":null}`

// UpdatePool sends a pool as [Client.ReadPools] has read it, with the patch laid over it.
func (c *Client) UpdatePool(
	ctx context.Context, id aks.ID, v *View, name string, patch aks.Patch,
) (*Operation, error) {
	pool := v.rawPools[name]
	return c.putPool(ctx, id, name, pool.body, patch,
		&armcontainerservice.AgentPoolsClientBeginCreateOrUpdateOptions{IfMatch: pool.eTag})
}

// CreatePool makes a pool from the patch.
// If copyOf names a pool that was read, the patch is laid over that one's settings.
func (c *Client) CreatePool(
	ctx context.Context, id aks.ID, v *View, name, copyOf string, patch aks.Patch,
) (*Operation, error) {
	properties := []byte("{}")
	if copyOf != "" {
		properties, patch = v.rawPools[copyOf].body, append(aks.Patch{json.RawMessage(`{"powerState":null}`)}, patch...)
	}
	return c.putPool(ctx, id, name, properties, patch,
		&armcontainerservice.AgentPoolsClientBeginCreateOrUpdateOptions{IfNoneMatch: new("*")})
}

func (c *Client) putPool(ctx context.Context, id aks.ID, name string, properties []byte, patch aks.Patch,
	options *armcontainerservice.AgentPoolsClientBeginCreateOrUpdateOptions,
) (*Operation, error) {
	properties, err := patched(settings.Pools.Sendable(properties),
		append(aks.Patch{json.RawMessage(withoutNodeImage)}, patch...)...)
	if err != nil {
		return nil, err
	}
	body := fmt.Appendf(nil, `{"properties":%s}`, properties)
	ctx, answer := c.catch(ctx)
	return answer.operation(c.pools.BeginCreateOrUpdate(withRawBody(ctx, body), id.Group, id.Name, name,
		armcontainerservice.AgentPool{}, options))
}

// DeletePool deletes a pool that was read. Azure drains it first, within its disruption budgets.
func (c *Client) DeletePool(ctx context.Context, id aks.ID, v *View, name string) (*Operation, error) {
	ctx, answer := c.catch(ctx)
	return answer.operation(c.pools.BeginDelete(ctx, id.Group, id.Name, name,
		&armcontainerservice.AgentPoolsClientBeginDeleteOptions{IfMatch: v.rawPools[name].eTag}))
}

// PoolOffer returns the versions and the image that Azure offers for a pool.
func (c *Client) PoolOffer(ctx context.Context, id aks.ID, pool string) (aks.PoolOffer, error) {
	answer, err := c.pools.GetUpgradeProfile(ctx, id.Group, id.Name, pool, nil)
	profile := value(answer.Properties)
	offer := aks.PoolOffer{LatestImage: value(profile.LatestNodeImageVersion)}
	for _, upgrade := range profile.Upgrades {
		offer.Upgrades = append(offer.Upgrades, value(value(upgrade).KubernetesVersion))
	}
	for _, used := range values(profile.RecentlyUsedVersions) {
		offer.Earlier = append(offer.Earlier, aks.EarlierVersion{
			Version: value(used.OrchestratorVersion), NodeImage: value(used.NodeImageVersion), Until: value(used.Timestamp),
		})
	}
	return offer, c.classify(err)
}

// LatestImage returns the image that a pool would get. It asks once for each kind of image in a region.
func (c *Client) LatestImage(
	ctx context.Context, id aks.ID, region string, pool api.SeenPool, maxAge time.Duration,
) (string, error) {
	return c.shared.images.get(ctx, c, region+"/"+aks.ImageKind(pool.NodeImage), maxAge,
		func(ctx context.Context, _ string) (string, error) {
			offer, err := c.PoolOffer(ctx, id, pool.Name)
			return offer.LatestImage, err
		})
}

// UpgradeImage brings a pool to the latest node image. It returns no operation if the pool has that already.
func (c *Client) UpgradeImage(ctx context.Context, id aks.ID, pool string) (*Operation, error) {
	ctx, answer := c.catch(ctx)
	op, err := c.pools.BeginUpgradeNodeImageVersion(ctx, id.Group, id.Name, pool, nil)
	if refusal, ok := errors.AsType[*azcore.ResponseError](err); ok && refusal.StatusCode == http.StatusNotModified {
		return nil, nil
	}
	return answer.operation(op, err)
}

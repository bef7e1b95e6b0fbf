package azure

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"

	"github.com/aksflow/aksflow/internal/aks"
)

const (
	// withoutIdentity is a merge patch that takes from a pool what a copy must not have.
	withoutIdentity = `{"id":null, "name":null, "properties":{"eTag":null, "provisioningState":null,
		"powerState":null, "status":null, "currentOrchestratorVersion":null, "virtualMachineNodesStatus":null}}`
	// withoutNodeImage keeps a pool's image out of a write. Azure takes one that is sent as a request to roll back to it.
	withoutNodeImage = `{"nodeImageVersion":null}`
)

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
) (_ *Operation, err error) {
	body := []byte("{}")
	if copyOf != "" {
		if body, err = patched(v.rawPools[copyOf].body, json.RawMessage(withoutIdentity)); err != nil {
			return nil, err
		}
	}
	return c.putPool(ctx, id, name, body, patch,
		&armcontainerservice.AgentPoolsClientBeginCreateOrUpdateOptions{IfNoneMatch: new("*")})
}

func (c *Client) putPool(ctx context.Context, id aks.ID, name string, body []byte, patch aks.Patch,
	options *armcontainerservice.AgentPoolsClientBeginCreateOrUpdateOptions,
) (*Operation, error) {
	body, err := patchedPool(body, patch)
	if err != nil {
		return nil, err
	}
	ctx, answer := c.catch(ctx)
	return answer.operation(c.pools.BeginCreateOrUpdate(withRawBody(ctx, body), id.Group, id.Name, name,
		armcontainerservice.AgentPool{}, options))
}

func patchedPool(body []byte, patch aks.Patch) ([]byte, error) {
	var patches []json.Marshaler
	for _, properties := range append(aks.Patch{json.RawMessage(withoutNodeImage)}, patch...) {
		patches = append(patches, json.RawMessage(fmt.Appendf(nil, `{"properties":%s}`, properties)))
	}
	return patched(body, patches...)
}

// DeletePool deletes a pool that was read. Azure drains it first, within its disruption budgets.
func (c *Client) DeletePool(ctx context.Context, id aks.ID, v *View, name string) (*Operation, error) {
	ctx, answer := c.catch(ctx)
	return answer.operation(c.pools.BeginDelete(ctx, id.Group, id.Name, name,
		&armcontainerservice.AgentPoolsClientBeginDeleteOptions{IfMatch: v.rawPools[name].eTag}))
}

// PoolUpgrades returns the versions that Azure offers for a pool's next upgrade.
func (c *Client) PoolUpgrades(ctx context.Context, id aks.ID, pool string) ([]string, error) {
	profile, err := c.pools.GetUpgradeProfile(ctx, id.Group, id.Name, pool, nil)
	var offered []string
	for _, upgrade := range value(profile.Properties).Upgrades {
		offered = append(offered, value(value(upgrade).KubernetesVersion))
	}
	return offered, c.classify(err)
}

// EarlierVersions returns the versions to which Azure may take a pool back.
func (c *Client) EarlierVersions(ctx context.Context, id aks.ID, pool string) ([]aks.EarlierVersion, error) {
	profile, err := c.pools.GetUpgradeProfile(ctx, id.Group, id.Name, pool, nil)
	var earlier []aks.EarlierVersion
	for _, entry := range value(profile.Properties).RecentlyUsedVersions {
		used := value(entry)
		earlier = append(earlier, aks.EarlierVersion{
			Version: value(used.OrchestratorVersion), NodeImage: value(used.NodeImageVersion), Until: value(used.Timestamp),
		})
	}
	return earlier, c.classify(err)
}

// LatestImage returns the newest node image that Azure has for a pool.
func (c *Client) LatestImage(ctx context.Context, id aks.ID, pool string) (string, error) {
	profile, err := c.pools.GetUpgradeProfile(ctx, id.Group, id.Name, pool, nil)
	return value(value(profile.Properties).LatestNodeImageVersion), c.classify(err)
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

package azure

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/to"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"
	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/settings"
)

// patched lays JSON merge patches over a document. Going through the SDK's
// structs instead would lose every property that they do not know.
func patched(body []byte, patches ...json.RawMessage) (_ []byte, err error) {
	for _, patch := range patches {
		body, err = jsonpatch.MergePatch(body, patch)
		if err != nil {
			return nil, failure.Blocked("building the request: %v", err)
		}
	}
	return body, nil
}

// patchOf encodes one of the SDK's models, or other plain data. What cannot be encoded fails as a patch.
func patchOf[T any](model T) json.RawMessage {
	data, _ := json.Marshal(model)
	return data
}

// SetTags replaces all of a cluster's tags. It returns no operation if there is none to wait for.
func (c *Client) SetTags(ctx context.Context, id aks.ID, v *View, tags map[string]string) (*Operation, error) {
	ctx, caught := c.catch(ctx)
	op, err := c.clusters.BeginUpdateTags(ctx, id.Group, id.Name, armcontainerservice.TagsObject{Tags: pointerMap(tags)},
		&armcontainerservice.ManagedClustersClientBeginUpdateTagsOptions{IfMatch: v.raw.eTag})
	if answer, ok := errors.AsType[*azcore.ResponseError](err); ok && answer.StatusCode == http.StatusOK {
		return nil, nil // The SDK takes a cluster that had already failed for a failure of this call.
	}
	return caught.operation(op, err)
}

// DeleteCluster deletes a cluster with its pools, and leaves its resource group and workspace.
func (c *Client) DeleteCluster(ctx context.Context, id aks.ID, v *View) (*Operation, error) {
	ctx, answer := c.catch(ctx)
	return answer.operation(c.clusters.BeginDelete(ctx, id.Group, id.Name,
		&armcontainerservice.ManagedClustersClientBeginDeleteOptions{IfMatch: v.raw.eTag}))
}

// SetPower stops or starts a cluster.
func (c *Client) SetPower(ctx context.Context, id aks.ID, stop bool) (*Operation, error) {
	ctx, answer := c.catch(ctx)
	if stop {
		return answer.operation(c.clusters.BeginStop(ctx, id.Group, id.Name, nil))
	}
	return answer.operation(c.clusters.BeginStart(ctx, id.Group, id.Name, nil))
}

// UpdateCluster sends a cluster as it was read, with the edit laid over it.
// With an empty edit, that resumes a failed operation.
func (c *Client) UpdateCluster(ctx context.Context, id aks.ID, v *View, edit *aks.ClusterEdit) (*Operation, error) {
	body, err := clusterBody(id, edit, v)
	if err == nil && edit.WithPools && aks.Rises(v.Cluster.KubernetesVersion, edit.Version) {
		body, err = c.withUpgradedPools(ctx, id, body, edit.Version)
	}
	if err != nil {
		return nil, c.classify(err)
	}
	ctx, answer := c.catch(ctx)
	return answer.operation(c.clusters.BeginCreateOrUpdate(withRawBody(ctx, body), id.Group, id.Name,
		armcontainerservice.ManagedCluster{},
		&armcontainerservice.ManagedClustersClientBeginCreateOrUpdateOptions{IfMatch: v.raw.eTag}))
}

// forceTime ends a forced upgrade by itself, if its update never gets to that. Only an upgrade's start must fall in it.
const forceTime = 24 * time.Hour

func clusterBody(id aks.ID, edit *aks.ClusterEdit, v *View) ([]byte, error) {
	patch := addOnProperties(id, edit, value(v.model.Properties).AddonProfiles)
	// The cluster's eTag does not cover its pools, so listing them could undo a change to one.
	patch.AgentPoolProfiles = azcore.NullValue[[]*armcontainerservice.ManagedClusterAgentPoolProfile]()
	if len(edit.IPRanges)+len(edit.DropIPRanges) > 0 {
		patch.APIServerAccessProfile = &armcontainerservice.ManagedClusterAPIServerAccessProfile{
			AuthorizedIPRanges: to.SliceOfPtrs(edit.MergeIPRanges(v.Cluster.AuthorizedIPRanges)...),
		}
	}
	if aks.Rises(v.Cluster.KubernetesVersion, edit.Version) { // Sending one that Azure has passed would be a downgrade.
		patch.KubernetesVersion = &edit.Version
	}
	if edit.Force != nil {
		override := &armcontainerservice.UpgradeOverrideSettings{ForceUpgrade: edit.Force}
		if *edit.Force {
			override.Until = new(time.Now().Add(forceTime).UTC().Truncate(time.Second))
		}
		patch.UpgradeSettings = &armcontainerservice.ClusterUpgradeSettings{OverrideSettings: override}
	}
	return patched(settings.Cluster.Sendable(v.raw.body), append(edit.Settings.Patch(settings.Cluster, v.raw.body),
		patchOf(armcontainerservice.ManagedCluster{Properties: patch}))...)
}

// addOnProperties returns the edit's routing and monitoring settings, under the
// keys that live already uses: two spellings in one request confuse Azure.
func addOnProperties(
	id aks.ID, edit *aks.ClusterEdit, live map[string]*armcontainerservice.ManagedClusterAddonProfile,
) *armcontainerservice.ManagedClusterProperties {
	var p armcontainerservice.ManagedClusterProperties
	addOns := map[string]*armcontainerservice.ManagedClusterAddonProfile{}
	// An add-on that is absent is off. Naming a retired one could be refused.
	set := func(key string, enabled *bool, config map[string]*string) {
		if enabled != nil && (*enabled || live[key] != nil) {
			addOns[key] = &armcontainerservice.ManagedClusterAddonProfile{Enabled: enabled, Config: config}
			p.AddonProfiles = addOns
		}
	}
	set(spelling(live, routingAddOn), edit.AddOnRouting, nil)

	monitoring, config := spelling(live, monitoringAddOn), azcore.NullValue[map[string]*string]()
	if value(edit.Monitoring) {
		had := value(live[monitoring]).Config
		config = map[string]*string{spelling(had, workspaceKey): new(edit.Workspace.ID(id.Subscription))}
		if edit.ConnectLogs {
			config[spelling(had, identityKey)] = new("true")
		}
	}
	set(monitoring, edit.Monitoring, config)

	if edit.AppRouting != nil {
		p.IngressProfile = &armcontainerservice.ManagedClusterIngressProfile{
			WebAppRouting: &armcontainerservice.ManagedClusterIngressProfileWebAppRouting{Enabled: edit.AppRouting},
		}
	}
	return &p
}

// withUpgradedPools lists every pool in a cluster's body, at the new version
// unless it is a Spot pool, which Azure will not upgrade in the same call.
// The pools are read by themselves: a lagging view of one would undo a change to it.
func (c *Client) withUpgradedPools(ctx context.Context, id aks.ID, body []byte, version string) ([]byte, error) {
	var profiles []json.RawMessage
	for pager := c.pools.NewListPager(id.Group, id.Name, nil); pager.More(); {
		var resp *http.Response
		page, err := pager.NextPage(policy.WithCaptureResponse(ctx, &resp))
		var raw struct {
			Value []struct{ Properties json.RawMessage }
		}
		if err == nil {
			err = runtime.UnmarshalAsJSON(resp, &raw)
		}
		if err != nil {
			return nil, err
		}
		for i, pool := range page.Value {
			change := armcontainerservice.ManagedClusterAgentPoolProfile{Name: value(pool).Name}
			if value(value(value(pool).Properties).ScaleSetPriority) != armcontainerservice.ScaleSetPrioritySpot {
				change.OrchestratorVersion = &version
			}
			profile, err := patched(settings.Pools.Sendable(raw.Value[i].Properties), json.RawMessage(withoutNodeImage),
				patchOf(change))
			if err != nil {
				return nil, err
			}
			profiles = append(profiles, profile)
		}
	}
	return patched(body, fmt.Appendf(nil, `{"properties":{"agentPoolProfiles":%s}}`, patchOf(profiles)))
}

package azure

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"
	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/aksflow/aksflow/internal/plan"
)

// patched lays JSON merge patches over a document. Going through the SDK's
// structs instead would lose every property that they do not know.
func patched(body []byte, patches ...json.Marshaler) ([]byte, error) {
	for _, patch := range patches {
		data, err := patch.MarshalJSON()
		if err == nil {
			body, err = jsonpatch.MergePatch(body, data)
		}
		if err != nil {
			return nil, plan.Blocked("building the request: %v", err)
		}
	}
	return body, nil
}

func clusterMet(edit *plan.ClusterEdit) func(*view) bool {
	return func(v *view) bool { return v.cluster != nil && len(edit.Changes(v.cluster)) == 0 }
}

func (c *Client) updateTags(id plan.ID, edit *plan.ClusterEdit) *write {
	return &write{
		met: clusterMet(edit), cosmetic: true,
		send: func(ctx context.Context, v *view) (operation, error) {
			// The call replaces the whole set, so it carries the foreign tags too.
			tags := armcontainerservice.TagsObject{Tags: pointerMap(edit.MergeTags(v.cluster.Tags))}
			op, err := c.clusters.BeginUpdateTags(ctx, id.Group, id.Name, tags,
				&armcontainerservice.ManagedClustersClientBeginUpdateTagsOptions{IfMatch: v.raw.eTag})
			if answer, ok := errors.AsType[*azcore.ResponseError](err); ok && answer.StatusCode == http.StatusOK {
				return nil, nil // The SDK takes a cluster that had already failed for a failure of this call.
			}
			return op, err
		},
	}
}

// updateCluster sends the live cluster with one change. With an empty edit that
// resumes a failed operation.
func (c *Client) updateCluster(id plan.ID, edit *plan.ClusterEdit) *write {
	w := &write{
		met: clusterMet(edit),
		send: func(ctx context.Context, v *view) (operation, error) {
			body, err := clusterBody(id, edit, v)
			if err == nil && edit.WithPools && rises(edit, v) {
				body, err = c.withUpgradedPools(ctx, id, body, edit.Version)
			}
			if err != nil {
				return nil, err
			}
			return c.clusters.BeginCreateOrUpdate(withRawBody(ctx, body), id.Group, id.Name, armcontainerservice.ManagedCluster{},
				&armcontainerservice.ManagedClustersClientBeginCreateOrUpdateOptions{IfMatch: v.raw.eTag})
		},
	}
	if value(edit.Monitoring) {
		w.prepare = func(ctx context.Context, _ *view) error {
			_, err := c.ensureWorkspace(ctx, edit.Workspace)
			return err
		}
	}
	return w
}

func clusterBody(id plan.ID, edit *plan.ClusterEdit, v *view) ([]byte, error) {
	patch := addOnProperties(id, edit, value(v.model.Properties).AddonProfiles)
	// The cluster's eTag does not cover its pools, so listing them could undo a change to one.
	patch.AgentPoolProfiles = azcore.NullValue[[]*armcontainerservice.ManagedClusterAgentPoolProfile]()
	if len(edit.IPRanges)+len(edit.DropIPRanges) > 0 {
		patch.APIServerAccessProfile = &armcontainerservice.ManagedClusterAPIServerAccessProfile{
			AuthorizedIPRanges: pointers(edit.MergeIPRanges(v.cluster.AuthorizedIPRanges)),
		}
	}
	if rises(edit, v) {
		patch.KubernetesVersion = &edit.Version
	}
	return patched(v.raw.body, armcontainerservice.ManagedCluster{Properties: patch})
}

// rises is false for a version that Azure has already passed: sending it would be a downgrade.
func rises(edit *plan.ClusterEdit, v *view) bool {
	return len((&plan.ClusterEdit{Version: edit.Version}).Changes(v.cluster)) > 0
}

// addOnProperties returns the edit's routing and monitoring settings, under the
// keys that live already uses: two spellings in one request confuse Azure.
func addOnProperties(id plan.ID, edit *plan.ClusterEdit, live map[string]*armcontainerservice.ManagedClusterAddonProfile) *armcontainerservice.ManagedClusterProperties {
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
func (c *Client) withUpgradedPools(ctx context.Context, id plan.ID, body []byte, version string) ([]byte, error) {
	var patch struct {
		Properties struct {
			Profiles []json.RawMessage `json:"agentPoolProfiles"`
		} `json:"properties"`
	}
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
			change := armcontainerservice.ManagedClusterAgentPoolProfile{Name: value(pool).Name, NodeImageVersion: noNodeImage()}
			if value(value(value(pool).Properties).ScaleSetPriority) != armcontainerservice.ScaleSetPrioritySpot {
				change.OrchestratorVersion = &version
			}
			profile, err := patched(raw.Value[i].Properties, change)
			if err != nil {
				return nil, err
			}
			patch.Properties.Profiles = append(patch.Properties.Profiles, profile)
		}
	}
	data, err := json.Marshal(patch)
	if err != nil {
		return nil, plan.Blocked("building the request: %v", err)
	}
	return patched(body, json.RawMessage(data))
}

package azure

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v6"
	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/aksflow/aksflow/internal/plan"
)

// patched lays patch over a document as a JSON merge patch. Going through the
// SDK's structs instead would lose every property that they do not know.
func patched(body []byte, patch json.Marshaler) ([]byte, error) {
	data, err := patch.MarshalJSON()
	if err == nil {
		body, err = jsonpatch.MergePatch(body, data)
	}
	if err != nil {
		return nil, plan.Blocked("building the request: %v", err)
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
			if err != nil {
				return nil, err
			}
			return c.clusters.BeginCreateOrUpdate(withRawBody(ctx, body), id.Group, id.Name, armcontainerservice.ManagedCluster{},
				&armcontainerservice.ManagedClustersClientBeginCreateOrUpdateOptions{IfMatch: v.raw.eTag})
		},
	}
	if value(edit.Monitoring) {
		w.prepare = func(ctx context.Context, _ *view) error { return c.ensureWorkspace(ctx, edit.Workspace) }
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
	// A version that Azure has already passed is not sent: it would be a downgrade.
	rises := len((&plan.ClusterEdit{Version: edit.Version}).Changes(v.cluster)) > 0
	if rises {
		patch.KubernetesVersion = &edit.Version
	}
	body, err := patched(v.raw.body, armcontainerservice.ManagedCluster{Properties: patch})
	if err != nil || !rises || !edit.WithPools {
		return body, err
	}
	return withUpgradedPools(body, v, edit.Version)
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
		workspace := fmt.Sprintf("/subscriptions/%s/resourceGroups/%s/providers/Microsoft.OperationalInsights/workspaces/%s",
			id.Subscription, edit.Workspace.Group, edit.Workspace.Name)
		config = map[string]*string{spelling(value(live[monitoring]).Config, workspaceKey): &workspace}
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
func withUpgradedPools(body []byte, v *view, version string) ([]byte, error) {
	var pools poolList
	if err := json.Unmarshal(v.raw.body, &pools); err != nil {
		return nil, plan.Blocked("reading the cluster's pools: %v", err)
	}
	for i, raw := range pools.Properties.Profiles {
		profile := value(v.model.Properties.AgentPoolProfiles[i])
		if value(profile.ScaleSetPriority) == armcontainerservice.ScaleSetPrioritySpot {
			continue
		}
		var err error
		pools.Properties.Profiles[i], err = patched(raw, armcontainerservice.ManagedClusterAgentPoolProfile{OrchestratorVersion: &version})
		if err != nil {
			return nil, err
		}
	}
	patch, err := json.Marshal(pools)
	if err != nil {
		return nil, plan.Blocked("building the request: %v", err)
	}
	return patched(body, json.RawMessage(patch))
}

// poolList is the pools of a cluster's document, unparsed.
type poolList struct {
	Properties struct {
		Profiles []json.RawMessage `json:"agentPoolProfiles"`
	} `json:"properties"`
}

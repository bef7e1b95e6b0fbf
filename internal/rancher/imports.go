package rancher

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/api"
)

// Specs returns the spec of each of Rancher's clusters by name, with nil for one that is no AKS cluster.
// Without Rancher, the map is nil.
func (c *Client) Specs(ctx context.Context) (map[string]*api.Spec, error) {
	served, err := c.management.get(ctx)
	if err != nil || served.Absent() {
		return nil, err
	}
	list, err := c.dynamic.Resource(served.Resource).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	specs := map[string]*api.Spec{}
	for i := range list.Items {
		specs[list.Items[i].GetName()], err = specAt(&list.Items[i], specPath...)
		if err != nil {
			return nil, err
		}
	}
	return specs, nil
}

// ImportSpec is the part of a spec that names an existing cluster.
type ImportSpec struct {
	Imported              bool   `json:"imported"`
	AzureCredentialSecret string `json:"azureCredentialSecret"`
	ResourceGroup         string `json:"resourceGroup"`
	ClusterName           string `json:"clusterName"`
	ResourceLocation      string `json:"resourceLocation"`
}

// ClusterSpec is the spec that Rancher's form gives a cluster which it imports.
type ClusterSpec struct {
	DisplayName        string     `json:"displayName"`
	FleetWorkspaceName string     `json:"fleetWorkspaceName"`
	AKSConfig          ImportSpec `json:"aksConfig"`
}

// Importing returns the kind and the spec of a cluster that has Rancher import one from Azure.
func Importing(spec ImportSpec) (metav1.TypeMeta, ClusterSpec) {
	return metav1.TypeMeta{APIVersion: ManagementGroup + "/v3", Kind: "Cluster"},
		ClusterSpec{DisplayName: spec.ClusterName, FleetWorkspaceName: "fleet-default", AKSConfig: spec}
}

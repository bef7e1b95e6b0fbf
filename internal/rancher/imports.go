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

// ClusterSpec is the spec that Rancher's form gives a cluster.
type ClusterSpec[Spec ImportSpec | api.Spec] struct {
	DisplayName        string `json:"displayName"`
	FleetWorkspaceName string `json:"fleetWorkspaceName"`
	AKSConfig          Spec   `json:"aksConfig"`
}

// ClusterKind is that of a management cluster.
var ClusterKind = metav1.TypeMeta{APIVersion: ManagementGroup + "/v3", Kind: "Cluster"}

// DefaultWorkspace is where Rancher's form puts a cluster.
const DefaultWorkspace = "fleet-default"

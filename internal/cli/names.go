package cli

import (
	"cmp"

	"github.com/aksflow/aksflow/api"
)

// clusterName is how every command's output names a cluster.
type clusterName struct {
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	// ClusterName is the name in Azure.
	ClusterName string `json:"clusterName"`
}

func nameOf(c *api.AKSClusterConfig) clusterName {
	return clusterName{Namespace: c.Namespace, Name: c.Name, ClusterName: c.Spec.ClusterName}
}

func (n clusterName) title() string { return title(n.ClusterName, n.Name) }

// title names a cluster for people: in Azure, and by its config.
func title(azureName, config string) string {
	if azureName == "" || config == "" || azureName == config {
		return cmp.Or(azureName, config, "(no name)")
	}
	return azureName + " (" + config + ")"
}

func titleOf(c *api.AKSClusterConfig) string { return title(c.Spec.ClusterName, c.Name) }

func inNamespace(namespace string) string {
	if namespace == "" {
		return ""
	}
	return " in namespace " + namespace
}

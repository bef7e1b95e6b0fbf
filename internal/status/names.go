package status

import (
	"cmp"

	"github.com/aksflow/aksflow/api"
)

// Names are those of a config and of its cluster.
type Names struct {
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	// ClusterName is the name in Azure.
	ClusterName string `json:"clusterName"`
}

// NamesOf returns the names of a config.
func NamesOf(c *api.AKSClusterConfig) Names {
	return Names{Namespace: c.Namespace, Name: c.Name, ClusterName: c.Spec.ClusterName}
}

// Title is both names, for people.
func (n Names) Title() string { return Title(n.ClusterName, n.Name) }

// Title names a cluster for people: in Azure, and by its config.
func Title(azureName, config string) string {
	if azureName == "" || config == "" || azureName == config {
		return cmp.Or(azureName, config, "(no name)")
	}
	return azureName + " (" + config + ")"
}

// TitleOf is [Title] for a config.
func TitleOf(c *api.AKSClusterConfig) string { return Title(c.Spec.ClusterName, c.Name) }

// InNamespace returns the end of a sentence that names the namespace, or "".
func InNamespace(namespace string) string {
	if namespace == "" {
		return ""
	}
	return " in namespace " + namespace
}

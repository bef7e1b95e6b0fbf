package aks

// PoolLabel and ImageLabel are on every node of an AKS cluster.
const (
	PoolLabel  = "kubernetes.azure.com/agentpool"
	ImageLabel = "kubernetes.azure.com/node-image-version"
)

// Node is one of a cluster's nodes. Azure does not list them, but Rancher does.
type Node struct{ Pool, Version, Image string }

// Workloads is what only a cluster's own API server can tell.
type Workloads struct {
	// Budgets names, for each pool, the disruption budgets that allow no eviction.
	Budgets map[string][]string
	// Deprecated lists the APIs in use that a later version removes.
	Deprecated []DeprecatedAPI
	// BudgetsUnread and DeprecatedUnread say why those are not known, or are empty.
	BudgetsUnread, DeprecatedUnread string
}

// UnreadWorkloads returns those of which nothing is known.
func UnreadWorkloads(why string) Workloads {
	return Workloads{BudgetsUnread: why, DeprecatedUnread: why}
}

// DeprecatedAPI is a resource at one version, and the minor version of Kubernetes that no longer serves it.
type DeprecatedAPI struct{ Name, RemovedIn string }

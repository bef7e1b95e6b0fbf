package aks

import (
	"cmp"
	"fmt"
)

// Workspace is a Log Analytics workspace.
type Workspace struct {
	// Subscription is empty for the cluster's own. A workspace in another is never created.
	Subscription string `json:"subscription,omitempty"`
	Group        string `json:"group"`
	Name         string `json:"name"`
	// Location is where to create it if it is missing.
	Location string `json:"location"`
}

// ID returns the workspace's resource ID, given the cluster's subscription.
func (w Workspace) ID(subscription string) string {
	return fmt.Sprintf("/subscriptions/%s/resourceGroups/%s/providers/Microsoft.OperationalInsights/workspaces/%s",
		cmp.Or(w.Subscription, subscription), w.Group, w.Name)
}

// Workspace returns the one that monitoring uses.
func (c *Cluster) Workspace() Workspace {
	return Workspace{
		Subscription: c.WorkspaceSubscription, Group: c.LogAnalyticsWorkspaceGroup, Name: c.LogAnalyticsWorkspaceName,
	}
}

// Logs is where a cluster's data collection rules send its container logs.
type Logs struct {
	// Workspaces holds resource IDs.
	Workspaces []string
}

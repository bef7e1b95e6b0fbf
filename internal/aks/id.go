package aks

import "strings"

// ID names a cluster in Azure.
type ID struct {
	Subscription, Group, Name string
}

const clusterType = "/providers/Microsoft.ContainerService/managedClusters/"

// String returns the ARM resource ID.
func (id ID) String() string {
	return "/subscriptions/" + id.Subscription + "/resourceGroups/" + id.Group + clusterType + id.Name
}

// ParseID is the inverse of [ID.String].
func ParseID(s string) (id ID, ok bool) {
	parts := strings.Split(s, "/")
	if len(parts) != 9 {
		return ID{}, false
	}
	id = ID{Subscription: parts[2], Group: parts[4], Name: parts[8]}
	return id, strings.EqualFold(id.String(), s)
}

// Key is the same for every spelling of a cluster's resource group and name.
func (id ID) Key() string { return strings.ToLower(id.Group + "/" + id.Name) }

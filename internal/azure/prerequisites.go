package azure

import (
	"context"
	"fmt"

	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/failure"
)

// These create only what a 404 says is missing: a PUT would overwrite the tags
// and settings of one that exists.

const (
	groupsAPI     = "2021-04-01"
	workspacesAPI = "2021-06-01"
)

// nearestWorkspaceRegion is where the az command puts the workspace of a
// region that may have no Log Analytics.
var nearestWorkspaceRegion = map[string]string{
	"australiacentral2": "australiacentral", "canadaeast": "canadacentral", "francesouth": "francecentral",
	"germanynorth": "germanywestcentral", "japanwest": "japaneast", "koreasouth": "koreacentral",
	"norwaywest": "norwayeast", "southafricawest": "southafricanorth", "westcentralus": "eastus",
	"southindia": "centralindia", "westindia": "centralindia", "usgovtexas": "usgovvirginia",
	"chinaeast": "chinaeast2", "chinanorth": "chinaeast2", "chinanorth2": "chinaeast2",
}

// located is what aksflow reads of a resource group or a workspace.
type located struct {
	Location   string `json:"location"`
	Properties struct {
		ProvisioningState string `json:"provisioningState"`
	} `json:"properties"`
}

// EnsureGroup creates a resource group if it is missing.
func (c *Client) EnsureGroup(ctx context.Context, name, location string) error {
	group := resource{"/subscriptions/" + c.subscription + "/resourceGroups/" + name, groupsAPI}
	_, err := get[located](ctx, c, group)
	if isAbsent(err) {
		return c.put(ctx, group, fmt.Appendf(nil, `{"location":%q}`, location))
	}
	return err
}

// EnsureWorkspace creates a workspace if it is missing, and returns its region.
func (c *Client) EnsureWorkspace(ctx context.Context, w aks.Workspace) (string, error) {
	for {
		got, err := get[located](ctx, c, resource{w.ID(c.subscription), workspacesAPI})
		switch state := got.Properties.ProvisioningState; {
		case isAbsent(err) && w.Subscription != "":
			return "", failure.Blocked(
				"the monitoring workspace %s does not exist, and aksflow creates none in another subscription",
				c.Quote(w.ID(""))).
				Advise("Create it, or name a resource group of the cluster's subscription in logAnalyticsWorkspaceGroup")
		case isAbsent(err):
			err = c.createWorkspace(ctx, w)
		case err == nil && state != "Creating" && state != "ProvisioningAccount":
			return got.Location, nil
		}
		if err != nil {
			return "", err
		}
		if err := Pause(ctx, c.tick); err != nil {
			return "", err
		}
	}
}

func (c *Client) createWorkspace(ctx context.Context, w aks.Workspace) error {
	if err := c.EnsureGroup(ctx, w.Group, w.Location); err != nil {
		return err
	}
	create := func(location string) error {
		return c.put(ctx, resource{w.ID(c.subscription), workspacesAPI},
			fmt.Appendf(nil, `{"location":%q,"properties":{"sku":{"name":"PerGB2018"}}}`, location))
	}
	// The cluster's own region comes first, so that its logs leave it only where they must.
	err := create(w.Location)
	if nearest, ok := nearestWorkspaceRegion[w.Location]; ok && HasCode(err, "LocationNotAvailableForResourceType") {
		return create(nearest)
	}
	return err
}

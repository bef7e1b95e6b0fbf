package azure

import (
	"context"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/operationalinsights/armoperationalinsights"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"

	"github.com/aksflow/aksflow/internal/plan"
)

// These create only what a 404 says is missing: a PUT would overwrite the tags
// and settings of one that exists.

func (c *Client) ensureGroup(ctx context.Context, name, location string) error {
	_, err := c.groups.Get(ctx, name, nil)
	if isAbsent(c.classify(err)) {
		_, err = c.groups.CreateOrUpdate(ctx, name, armresources.ResourceGroup{Location: &location}, nil)
	}
	return c.classify(err)
}

func (c *Client) ensureWorkspace(ctx context.Context, w plan.Workspace) error {
	for {
		got, err := c.workspaces.Get(ctx, w.Group, w.Name, nil)
		switch state := value(value(got.Properties).ProvisioningState); {
		case isAbsent(c.classify(err)):
			err = c.createWorkspace(ctx, w)
		case err == nil && state != armoperationalinsights.WorkspaceEntityStatusCreating && state != armoperationalinsights.WorkspaceEntityStatusProvisioningAccount:
			return nil
		}
		if err != nil {
			return c.classify(err)
		}
		if err := pause(ctx, c.tick); err != nil {
			return err
		}
	}
}

func (c *Client) createWorkspace(ctx context.Context, w plan.Workspace) error {
	if err := c.ensureGroup(ctx, w.Group, w.Location); err != nil {
		return err
	}
	_, err := c.workspaces.BeginCreateOrUpdate(ctx, w.Group, w.Name, armoperationalinsights.Workspace{
		Location: &w.Location,
		Properties: &armoperationalinsights.WorkspaceProperties{
			SKU: &armoperationalinsights.WorkspaceSKU{Name: new(armoperationalinsights.WorkspaceSKUNameEnumPerGB2018)},
		},
	}, nil)
	return err
}

package azure

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path"

	"github.com/aksflow/aksflow/internal/aks"
)

// maintenanceAPI is that of the SDK, whose models the settings follow.
const maintenanceAPI = "2026-04-01"

func maintenanceOf(id aks.ID, name string) resource {
	return resource{path.Join(id.String(), "maintenanceConfigurations", name), maintenanceAPI}
}

// Maintenance returns the properties of a cluster's maintenance configurations, by name.
func (c *Client) Maintenance(ctx context.Context, id aks.ID) (map[string]json.RawMessage, error) {
	list, err := get[page[struct {
		Name       string
		Properties json.RawMessage
	}]](ctx, c, maintenanceOf(id, ""))
	all := map[string]json.RawMessage{}
	for _, configuration := range list.Value {
		all[configuration.Name] = configuration.Properties
	}
	return all, err
}

// UpdateMaintenance lays an edit over a configuration's properties, which are nil for a new one.
// Azure does that at once.
func (c *Client) UpdateMaintenance(
	ctx context.Context, id aks.ID, edit *aks.MaintenanceEdit, live json.RawMessage,
) error {
	if len(edit.Settings) == 0 {
		_, err := c.request(ctx, http.MethodDelete, maintenanceOf(id, edit.Name), nil)
		return err
	} else if live == nil {
		live = json.RawMessage("{}")
	}
	properties, err := patched(live, marshalers(edit.Patch(live))...)
	if err != nil {
		return err
	}
	return c.put(ctx, maintenanceOf(id, edit.Name), fmt.Appendf(nil, `{"properties":%s}`, properties))
}

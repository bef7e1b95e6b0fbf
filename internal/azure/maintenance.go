package azure

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/settings"
)

const configurations = "maintenanceConfigurations"

// Maintenance returns the properties of a cluster's maintenance configurations, by name.
// Azure keeps a name as its first writer spelt it.
func (c *Client) Maintenance(ctx context.Context, id aks.ID) (map[string]json.RawMessage, error) {
	list, err := get[page[struct {
		Name       string
		Properties json.RawMessage
	}]](ctx, c, c.inCluster(id, configurations))
	all := map[string]json.RawMessage{}
	for _, configuration := range list.Value {
		all[collect.Spelling(settings.MaintenanceNames, configuration.Name)] = configuration.Properties
	}
	return all, err
}

// UpdateMaintenance lays an edit over a configuration's properties, which are nil for a new one.
// Azure does that at once.
func (c *Client) UpdateMaintenance(
	ctx context.Context, id aks.ID, edit *aks.MaintenanceEdit, live json.RawMessage,
) error {
	if len(edit.Settings) == 0 {
		_, err := c.request(ctx, http.MethodDelete, c.inCluster(id, configurations, edit.Name), nil)
		return err
	} else if live == nil {
		live = json.RawMessage("{}")
	}
	properties, err := patched(live, edit.Patch(live, time.Now())...)
	if err != nil {
		return err
	}
	return c.put(ctx, c.inCluster(id, configurations, edit.Name), fmt.Appendf(nil, `{"properties":%s}`, properties))
}

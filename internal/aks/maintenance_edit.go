package aks

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/settings"
)

// MaintenanceEdit is a change to one of Azure's own maintenance configurations.
type MaintenanceEdit struct {
	Name string `json:"name"`
	// Settings is empty to remove it.
	Settings settings.Set `json:"settings,omitempty"`
}

// Changes lists what the edit would still change in a configuration's properties, which are nil if there is none.
func (e *MaintenanceEdit) Changes(live json.RawMessage) []api.Change {
	if len(e.Settings) == 0 && live != nil {
		return []api.Change{{Field: "maintenance configuration", From: e.Name}}
	}
	return diffSettings(settings.Maintenance, live, e.Settings)
}

// Patch returns what the edit changes. Azure refuses a first day that has passed, and takes none for today.
func (e *MaintenanceEdit) Patch(live json.RawMessage, now time.Time) Patch {
	patch := e.Settings.Patch(settings.Maintenance, live)
	start := cmp.Or(e.Settings.Text(settings.StartDate),
		settings.Setting{Value: settings.Maintenance.At(settings.StartDate, live)}.Text())
	if start != "" && start <= now.UTC().Format(time.DateOnly) && e.Settings.Text("timeInWeek") == "" {
		patch = append(patch, patchAt(settings.StartDate, json.RawMessage("null")))
	}
	return patch
}

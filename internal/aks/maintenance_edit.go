package aks

import (
	"encoding/json"
	"slices"
	"strings"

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

// Patch returns what the edit changes. A window has one kind of schedule, so a new kind replaces the old.
func (e *MaintenanceEdit) Patch(live json.RawMessage) (patch Patch) {
	var kinds []string
	for _, s := range e.Settings {
		if strings.HasPrefix(s.Name(), "maintenanceWindow.schedule.") {
			kinds = append(kinds, s.Path[2])
		}
	}
	for _, kind := range []string{"daily", "weekly", "absoluteMonthly", "relativeMonthly"} {
		if kinds != nil && !slices.Contains(kinds, kind) {
			patch = append(patch, patchAt("maintenanceWindow.schedule."+kind, json.RawMessage("null")))
		}
	}
	return append(patch, e.Settings.Patch(settings.Maintenance, live)...)
}

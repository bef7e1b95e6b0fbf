package plan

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
func (e *MaintenanceEdit) Changes(live json.RawMessage) []Change {
	if len(e.Settings) == 0 && live != nil {
		return []Change{{Field: "maintenance configuration", From: e.Name}}
	}
	return changesOf(e.Settings.Differences(settings.Maintenance, live))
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

func (p *planner) planMaintenance() {
	for _, name := range p.Policy.Settings.Names(settings.Maintenance) {
		p.need.Maintenance = p.Observed != nil
		edit := MaintenanceEdit{Name: name, Settings: p.Policy.Settings.Maintenance(name)}
		asked := p.askedSettings(settings.Maintenance, name, edit.Settings)
		switch {
		case len(asked) == 0 &&
			(len(edit.Settings) > 0 || !p.asks(settingField(settings.Maintenance, name, settings.Setting{}))):
			continue
		case p.Maintenance[name] != nil: // A new one needs all of its settings.
			edit.Settings = asked
		}
		if changes := edit.Changes(p.Maintenance[name]); len(changes) > 0 {
			p.add(Step{
				Kind:   UpdateMaintenance,
				Action: "update the maintenance configuration " + name,
				Risk:   api.RiskHarmless, Maintenance: edit, Changes: changes,
			})
		}
	}
}

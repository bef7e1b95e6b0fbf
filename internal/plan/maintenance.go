package plan

import (
	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/settings"
)

func (p *planner) planMaintenance() {
	for _, name := range p.Policy.Settings.Names(settings.Maintenance) {
		p.need.Maintenance = p.Observed != nil
		edit := aks.MaintenanceEdit{Name: name, Settings: p.Policy.Settings.Maintenance(name)}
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

package plan

import (
	"fmt"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/settings"
	"github.com/aksflow/aksflow/internal/text"
)

// warnOfBudgets names the disruption budgets that would stop a drain as things are now.
// They may allow it by the time that it begins.
func (p *planner) warnOfBudgets(plan *Plan) {
	var drained []string
	for _, s := range slices.Concat(plan.Steps(), plan.Held()) {
		switch {
		case s.Risk == api.RiskHarmless, s.Risk == api.RiskDisrupts, s.Kind == AddPool, s.asleep:
		case s.Cluster.WithPools,
			s.Cluster.Settings.Text(settings.PluginMode)+s.Cluster.Settings.Text(settings.Dataplane) != "":
			drained = union(drained, p.Observed.PoolNames())
		case s.Pool.Name != "":
			drained = union(drained, []string{s.Pool.Name})
		}
	}
	p.need.Drains, p.record.Budgets = drained, nil
	for _, pool := range drained {
		if budgets := p.Budgets[pool]; len(budgets) > 0 {
			p.record.Budgets = p.Budgets
			p.report.Notes = append(p.report.Notes,
				fmt.Sprintf("draining node pool [%s] would fail now, since these disruption budgets allow no eviction: %s",
					pool, text.List(budgets, 10)))
		}
	}
}

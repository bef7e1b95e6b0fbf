package plan

import (
	"fmt"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/settings"
	"github.com/aksflow/aksflow/internal/text"
)

// budgetNotes names the disruption budgets that would stop a drain as things are now.
// They may allow it by the time that it begins. The record keeps them for a preview that cannot reach the cluster.
func (k *checker) budgetNotes(steps []*Step) (notes []string) {
	k.Record.Budgets = nil
	drained := k.drainedBy(steps)
	if len(drained) == 0 {
		return nil
	}
	if until := k.Observed.ForcedUntil; until.After(k.Now) {
		notes = append(notes, "forceUpgrade is set in Azure, so upgrades ignore disruption budgets until "+
			policy.When(until.UTC())+". To end that, run az aks update --disable-force-upgrade")
	}
	budgets := k.azure.ReadBudgets(drained)
	for _, pool := range drained {
		if len(budgets[pool]) > 0 {
			k.Record.Budgets = budgets
			notes = append(notes, fmt.Sprintf(
				"draining node pool [%s] would fail now, since these disruption budgets allow no eviction: %s",
				pool, text.List(budgets[pool], 10)))
		}
	}
	return notes
}

func (k *checker) drainedBy(steps []*Step) (pools []string) {
	for _, s := range steps {
		switch {
		case s.Risk == api.RiskHarmless, s.Risk == api.RiskDisrupts, s.Kind == AddPool:
		case s.Cluster.WithPools, slices.ContainsFunc(s.Cluster.Settings, replacesEveryNode):
			pools = append(pools, k.Observed.PoolNames()...)
		case s.Pool.Name != "":
			pools = append(pools, s.Pool.Name)
		}
	}
	return collect.Union(pools)
}

func replacesEveryNode(s settings.Setting) bool { return settings.Cluster.Know(s.Path).Alone }

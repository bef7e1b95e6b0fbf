package plan

import (
	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/text"
)

// These checks look inside the cluster. They only warn, since things may be otherwise by the time that a step begins.

// checkWorkloads also returns a note for each check that fails.
func (k *checker) checkWorkloads(steps []*Step) (checks []api.Check, notes []string) {
	k.Record.Budgets = nil
	var drained []string
	var target aks.Version
	for _, s := range steps {
		drained = collect.Union(drained, s.drained(k.clusterOrSpec().PoolNames()))
		if s.Kind == UpgradeControlPlane {
			target = aks.VersionOf(s.Cluster.Version)
		}
	}
	newMinor := target.Valid() && k.Observed.Version().MinorsBehind(target) > 0
	if len(drained) == 0 && !newMinor {
		return nil, nil
	}
	if len(drained) > 0 && k.Observed.Forced && !record.HasTask(&k.Record, api.TaskEndForce) {
		notes = append(notes, "forceUpgrade is set in Azure, so upgrades ignore disruption budgets until "+
			policy.When(k.Observed.ForcedUntil.UTC())+". To end that, run az aks update --disable-force-upgrade")
	}
	inside := k.azure.ReadWorkloads(drained, newMinor)
	if len(drained) > 0 {
		checks = k.checkBudgets(inside, drained)
	}
	if newMinor {
		checks = append(checks, checkAPIs(inside, target))
	}
	if !record.HasTask(&k.Record, api.TaskForce) {
		notes = append(notes, failuresAmong(checks)...)
	}
	return checks, notes
}

// checkBudgets keeps what it finds in the record, for a preview that cannot reach the cluster.
func (k *checker) checkBudgets(inside aks.Workloads, drained []string) (checks []api.Check) {
	const name = "disruption budgets"
	for _, pool := range drained {
		if blocking := inside.Budgets[pool]; len(blocking) > 0 {
			k.Record.Budgets = inside.Budgets
			checks = append(checks, failedCheck(name, "",
				"draining node pool [%s] would fail now, since these disruption budgets allow no eviction: %s",
				pool, text.List(blocking, 10)))
		}
	}
	switch {
	case checks != nil:
		return checks
	case inside.BudgetsUnread != "":
		return []api.Check{{Name: name, Result: api.CheckNotMade, Detail: inside.BudgetsUnread}}
	}
	return []api.Check{passedCheck(name, "none forbids an eviction on %s", text.List(drained, 10))}
}

func checkAPIs(inside aks.Workloads, target aks.Version) api.Check {
	const name = "removed APIs"
	removed := keep(inside.Deprecated, func(d aks.DeprecatedAPI) bool {
		return !target.Below(aks.VersionOf(d.RemovedIn))
	})
	switch {
	case inside.DeprecatedUnread != "":
		return api.Check{Name: name, Result: api.CheckNotMade, Detail: inside.DeprecatedUnread}
	case len(removed) == 0:
		return passedCheck(name, "the API server has seen no use of one since it started")
	}
	return failedCheck(name, "",
		"Azure may refuse the upgrade, since these APIs are in use and Kubernetes %s lacks them: %s",
		target, text.List(collect.Map(removed, func(d aks.DeprecatedAPI) string { return d.Name }), 10))
}

package plan

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/record"
)

// Azure forces every upgrade that starts while a flag of the cluster is on. So a forced upgrade is a step that
// turns the flag on, the upgrades, and a step that turns it off.

const whyForced = "the upgrade is forced, so it ignores disruption budgets and the use of removed APIs"

// planForce comes after all upgrades are drafted.
func (d *draft) planForce() {
	r, forced := &d.Record, d.Observed.Forced
	upgrades := keep(d.steps, (*Step).upgrades)
	if len(upgrades) == 0 && len(d.obstacles) == 0 {
		record.DropTask(r, api.TaskForce)
	}
	if !forced && !d.pending("") {
		record.DropTask(r, api.TaskEndForce)
	}
	ends := forced && record.HasTask(r, api.TaskEndForce)
	if !record.HasTask(r, api.TaskForce) {
		if ends { // It is withdrawn, so the upgrades that are left must not be forced.
			precede(upgrades, d.switchForce(false, onCluster))
		}
		return
	}
	for _, step := range upgrades {
		step.forced = true
		if step.Risk != api.RiskHarmless {
			step.needsPerson = cmp.Or(step.needsPerson, whyForced)
		}
	}
	if i := slices.IndexFunc(upgrades, func(s *Step) bool { return s.Risk != api.RiskHarmless }); i >= 0 && !forced {
		on := d.switchForce(true, onCluster)
		on.needsPerson, on.prepares, on.forced, ends = whyForced, upgrades[i], true, true
		precede(upgrades, on)
	}
	if ends {
		d.switchForce(false, finishing, upgrades...)
	}
}

// upgrades reports whether the step begins an upgrade, or resumes or awaits what may be one.
func (s *Step) upgrades() bool {
	return s.ShownRisk() == api.RiskRolls && slices.Contains(
		[]Kind{UpgradeControlPlane, UpgradePool, UpgradeNodeImage, UpdatePool, ReconcileCluster}, s.Kind)
}

// precede has the steps that would write need the other.
func precede(steps []*Step, first *Step) {
	for _, step := range steps {
		if step.Risk != api.RiskHarmless {
			step.needs = append(step.needs, first)
		}
	}
}

func (d *draft) switchForce(on bool, in phase, needs ...*Step) *Step {
	step := &Step{
		Kind: UpdateSettings, Action: "stop forcing upgrades", Risk: api.RiskHarmless, Cluster: aks.ClusterEdit{Force: &on},
		Changes: []api.Change{changed("forceUpgrade", strconv.FormatBool(!on), strconv.FormatBool(on))},
	}
	if on {
		step.Action = "force upgrades through disruption budgets"
	}
	if len(needs) == 0 { // Otherwise those have cured the cluster by then.
		d.inheritRisk(step, d.Observed.State)
	}
	return d.add(in, step, needs...)
}

package plan

import (
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/record"
)

// Azure shows the target values from the start of an operation, and keeps
// showing them if it fails. So matching values prove nothing, and any write to a
// failed resource resumes what failed. Below, the pool "" is the cluster itself.

// pending returns the unfinished write to a resource.
func (p *planner) pending(pool string) (api.Pending, bool) { return record.PendingOn(&p.Record, pool) }

// needsRepair says whether a resource must be awaited or sent again although its values may match.
func (p *planner) needsRepair(pool string, state aks.State) bool {
	_, pending := p.pending(pool)
	if _, managed := p.wish(pool); managed && p.switching(pool, state) {
		return false // Its own step is sent again.
	}
	return pending && state != aks.Succeeded || p.repairs(pool) && state.Broken()
}

// inheritRisk gives a write the risk of what it would resume.
func (p *planner) inheritRisk(step Step, state aks.State) Step {
	write, pending := p.pending(step.Pool.Name)
	held := step.HeldBy(&p.Policy)
	step.disrupts = held && step.Risk == api.RiskDisrupts
	switch {
	case step.Risk == api.RiskOneWay && state.Broken(): // No risk is greater.
	case state.Broken() && !pending:
		step.Risk = api.RiskRolls // It may be an upgrade that somebody else began.
	case write.Risk == api.RiskDisrupts && state.Broken() && step.Risk == api.RiskHarmless:
		step.Risk, step.resumed = write.Risk, true
	case write.Risk != api.RiskRolls && write.Risk != api.RiskOneWay:
	case state.Broken():
		step.Risk, step.resumed = write.Risk, !held
	default:
		step.Awaits = state.Busy()
	}
	return step
}

// repairOf says what sending a resource again will do.
func (p *planner) repairOf(pool string, state aks.State) api.Change {
	write, pending := p.pending(pool)
	repair := api.Change{Field: "the last operation is " + string(state), To: "send it again"}
	switch {
	case state.Busy():
		repair.To = "wait for its end"
	case !pending:
		repair.To = "send it again, which may drain nodes"
	case write.Step == string(UpdateSettings) && write.Risk != api.RiskHarmless:
		repair.To = "send it again, which may drain nodes"
	case write.Risk != api.RiskRolls || write.New:
	case pool == "":
		repair.To = "upgrade again"
	default:
		repair.To = "drain and upgrade again"
	}
	return repair
}

// planClusterRepair comes after the settings, since a corrected one may be the
// cure, and before any upgrade, which must start from a finished one.
func (p *planner) planClusterRepair() {
	state := p.Observed.State
	step := p.inheritRisk(Step{Kind: ReconcileCluster, Risk: api.RiskHarmless}, state)
	switch needed := p.needsRepair("", state); {
	case needed && state.Busy():
		step.Action = "finish its running operation"
		p.stages = slices.Insert(p.stages, 0, []Step{step})
	case needed:
		step.Action, step.Changes = "repeat its failed operation", []api.Change{p.repairOf("", state)}
		p.add(step)
	case state.Broken() && !p.switching("", state):
		p.drift("the cluster is %s after an operation that aksflow did not start; a retry sends it again", state)
	}
}

// sound reports whether a pool has its nodes. One that is only busy along with
// the cluster, or with somebody else's change, has. So has one that
// has only failed along with the cluster's own operation, which is repeated first.
func (p *planner) sound(pool *aks.Pool) bool {
	_, pending := p.pending(pool.Name)
	withCluster := pool.State.Broken() && p.Observed.State.Broken() && p.needsRepair("", p.Observed.State)
	return pool.State == aks.Succeeded || !pending && (withCluster || pool.State.Busy() && pool.State != aks.Deleting)
}

// condemned reports whether a pool's deletion has begun. Azure then takes no
// other request for it, even if the deletion failed.
func (p *planner) condemned(pool *aks.Pool) bool {
	write, _ := p.pending(pool.Name)
	return pool.State == aks.Deleting || pool.State.Broken() && write.Risk == api.RiskDeletes
}

// failedToAppear reports whether a pool is one that this update added and Azure could not build.
func (p *planner) failedToAppear(pool *aks.Pool) bool {
	write, _ := p.pending(pool.Name)
	_, owned := p.owned.Pools[pool.Name]
	return write.New && owned && pool.State.Broken() && !p.rotating(pool.Name)
}

// planForeignRepair finishes an image upgrade, which is all that aksflow sends to a pool that the
// spec does not list, besides stops and starts.
func (p *planner) planForeignRepair(s *poolStages, pool *aks.Pool) {
	if write, _ := p.pending(pool.Name); write.Risk == api.RiskRolls && p.Record.Imaging.Open &&
		pool.State != aks.Succeeded {
		p.planChange(s, aks.PoolEdit{}, pool)
	} else if pool.State.Broken() {
		p.drift("node pool [%s], which the spec does not list, is %s", pool.Name, pool.State)
	}
}

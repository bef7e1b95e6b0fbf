package plan

import (
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/record"
)

// inheritRisk gives a write the risk of what it would resume, and returns it.
func (sit *situation) inheritRisk(step *Step, state aks.State) *Step {
	write := sit.unfinished(step.Pool.Name)
	if cluster := sit.unfinished(""); sit.pending(step.Pool.Name) && write.Risk != api.RiskDeletes &&
		!replacesNodes(write.Risk) &&
		replacesNodes(cluster.Risk) && state.Broken() && sit.Observed.State.Broken() {
		write.Risk = cluster.Risk // The cluster's operation has taken the pool along.
	}
	held := step.HeldBy(&sit.Policy)
	step.Intact = !state.Broken()
	step.disrupts = held && step.Risk == api.RiskDisrupts
	if state.Busy() && !write.Rejected && write.Risk != api.RiskHarmless {
		step.Awaited = write.Risk
	}
	switch {
	case step.Risk == api.RiskOneWay && state.Broken(): // No risk is greater.
	case state.Broken() && !sit.began(step.Pool.Name):
		step.Risk = api.RiskRolls // It may be an upgrade that somebody else began.
	case step.Risk != api.RiskOneWay && step.Pool.Name == "" && state == aks.Succeeded &&
		len(sit.Record.FailedWithCluster) > 0:
		step.Risk = api.RiskRolls
	case write.Risk == api.RiskDisrupts && state.Broken() && step.Risk == api.RiskHarmless:
		step.Risk, step.resumed = write.Risk, true
	case !replacesNodes(write.Risk):
	case state.Broken():
		step.Risk, step.resumed = write.Risk, !held
	default:
		step.Awaits = state.Busy()
	}
	return step
}

// began reports whether a resource's last operation is aksflow's. Tags are written beside any other.
func (sit *situation) began(pool string) bool {
	return sit.pending(pool) && sit.unfinished(pool).Step != string(UpdateTags)
}

const lastOperation = "the last operation is "

// IsRepair reports whether a change only says that a write is sent again, and is no field's.
func IsRepair(c api.Change) bool { return strings.HasPrefix(c.Field, lastOperation) }

// repairOf says what sending a resource again will do.
func (sit *situation) repairOf(pool string, state aks.State) api.Change {
	write := sit.unfinished(pool)
	repair := added(lastOperation+string(state), "send it again")
	switch {
	case state.Busy():
		repair.To = "wait for its end"
	case !sit.began(pool), write.Step == string(UpdateSettings) && write.Risk != api.RiskHarmless:
		repair.To = "send it again, which may drain nodes"
	case write.Risk != api.RiskRolls || write.New:
	case pool == "":
		repair.To = "upgrade again"
	default:
		repair.To = "drain and upgrade again"
	}
	return repair
}

// joinsUpgrade reports whether an edit asks for the version of an upgrade that is running, whoever began that.
// Azure shows the version from the start, so there is nothing to send, but the edit has not landed yet.
func (c *classification) joinsUpgrade(field api.Field) bool {
	return c.Observed.StateOf(pathOf(field).pool) == aks.Upgrading && c.asks(field) && c.values[field] != "" &&
		c.meets(field, c.values[field])
}

// planClusterRepair comes after the settings, since a corrected one may be the
// cure, and before any upgrade, which must start from a finished one.
func (d *draft) planClusterRepair() {
	if d.renewing() != nil {
		return // Its own step awaits it, or sends it again.
	}
	state := d.Observed.State
	step := d.inheritRisk(&Step{Kind: ReconcileCluster, Risk: api.RiskHarmless}, state)
	step.Awaits = step.Awaits || d.joinsUpgrade(VersionField)
	switch needed := d.needsRepair("", state) || step.Awaits; {
	case needed && state.Busy():
		step.Action = "finish its running operation"
		d.add(awaiting, step)
	case needed:
		step.Action, step.Changes = "repeat its failed operation", []api.Change{d.repairOf("", state)}
		d.add(onCluster, step)
	case state.Broken() && !d.switching("", state):
		d.drift("the cluster is %s after an operation that aksflow did not start; a retry sends it again", state)
	}
}

// planForeignRepair finishes an image upgrade, which is all that aksflow sends to a pool that the
// spec does not list, besides stops and starts.
func (d *draft) planForeignRepair(pool *aks.Pool) {
	if write := d.unfinished(pool.Name); write.Risk == api.RiskRolls && pool.State != aks.Succeeded &&
		(d.Record.Imaging.Open || record.WantsImage(&d.Record, pool.Name)) {
		(&poolDraft{draft: d}).planChange(aks.PoolEdit{}, pool)
	} else if pool.State.Broken() {
		d.drift("node pool [%s], which the spec does not list, is %s", pool.Name, pool.State)
	}
}

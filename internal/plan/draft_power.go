package plan

import (
	"fmt"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/policy"
)

// A stop or a start is a plan of its own. What Azure shows of a stopped resource
// is not what it has when it runs, so everything else is planned again afterwards.

// desiredPower returns what the power annotation asks of a pool, or of the cluster for "".
func (sit *situation) desiredPower(pool string) (_ policy.DesiredPower, managed bool) {
	power, managed := sit.Policy.Power[pool]
	return power.At(sit.Now), managed
}

// planPower plans the stop or the start of the cluster, or else those of its pools.
func (d *draft) planPower() {
	if d.Observed == nil || d.Mistake != "" {
		return
	}
	if want, managed := d.desiredPower(""); managed &&
		(want.Stopped != d.Observed.Stopped || d.switching("", d.Observed.State)) {
		d.planClusterPower(want)
	}
	if d.power != nil || d.Observed.Stopped {
		return
	}
	for _, name := range collect.Keys(d.Policy.Power) {
		want, _ := d.desiredPower(name)
		switch live := d.Observed.Pool(name); {
		case name == "", want.Stopped && d.rotating(name) && d.temporary(name) != nil:
		case live == nil:
			if !d.lists(name) {
				d.warn(fmt.Sprintf("the annotation %s names node pool [%s], which the cluster does not have",
					api.AnnotationPower, name))
			}
		case want.Stopped == live.Stopped && !d.switching(name, live.State), d.deletionBegan(live):
		case want.Stopped && live.Mode == api.ModeSystem:
			d.refuse("node pool [%s] cannot be stopped: Azure stops a System pool only with the whole cluster", name).
				advise("Take it out of the annotation %s", api.AnnotationPower)
		case want.Stopped && live.State.Broken() && !d.switching(name, live.State):
			d.drift("node pool [%s] is %s, so it is not stopped before it is repaired", name, live.State)
		default:
			d.power = append(d.power, powerStep(name, want))
		}
	}
}

func (d *draft) planClusterPower(want policy.DesiredPower) {
	write, state := d.unfinished(""), d.Observed.State
	again := write.Risk == api.RiskRolls && (write.State == api.WriteRetryable || d.edited(write))
	switch {
	case want.Stopped && d.Observed.Stopped && state.Broken() && (write.Step == string(StartCluster) || write.Rejected):
		// A start has failed, and Azure stops no cluster that it shows as stopped.
	case want.Stopped && state.Broken() && again && !d.switching("", state):
		// An upgrade that is to be sent again goes first, since a stop would hide that it has failed.
		d.drift("the cluster is %s, so it is not stopped before it is repaired", state)
	default:
		d.power = []*Step{powerStep("", want)}
	}
}

func powerStep(pool string, want policy.DesiredPower) *Step {
	step := poolStep(StartPool, "start", api.RiskHarmless, emptyEdit(pool),
		changed("power", policy.Stopped, policy.Running))
	if want.Stopped {
		step = poolStep(StopPool, "stop", api.RiskDisrupts, step.Pool, changed("power", policy.Running, policy.Stopped))
	}
	step.Scheduled = want.Scheduled
	switch {
	case pool == "" && want.Stopped:
		step.Kind, step.Action = StopCluster, "stop"
	case pool == "":
		step.Kind, step.Action = StartCluster, "start"
	}
	return step
}

// startOf returns the step that all others on a stopped pool need, or on the stopped cluster for "".
func startOf(pool string) *Step { return powerStep(pool, policy.DesiredPower{}) }

func (sit *situation) clusterStopped() bool { return sit.Observed != nil && sit.Observed.Stopped }

// stoppedOnPurpose reports whether the annotation manages the power of a stopped pool,
// or of the stopped cluster for "".
func (sit *situation) stoppedOnPurpose(pool string) bool {
	if sit.Observed.Stopped {
		pool = ""
	}
	_, managed := sit.desiredPower(pool)
	return managed
}

package plan

import (
	"fmt"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/policy"
)

// A stop or a start is a plan of its own. What Azure shows of a stopped resource
// is not what it has when it runs, so everything else is planned again afterwards.

// wish returns what the power annotation asks of a pool, or of the cluster for "".
func (p *planner) wish(pool string) (_ policy.DesiredPower, managed bool) {
	power, managed := p.Policy.Power[pool]
	return power.At(p.Now), managed
}

// planPower returns the stop or the start of the cluster, or else those of its pools.
func (p *planner) planPower() (steps []Step) {
	if p.Observed == nil || p.Mistake != "" {
		return nil
	}
	if wish, managed := p.wish(""); managed && (wish.Stopped != p.Observed.Stopped || p.switching("", p.Observed.State)) {
		return []Step{powerStep("", wish)}
	} else if p.Observed.Stopped {
		return nil
	}
	for _, name := range keys(p.Policy.Power) {
		wish, _ := p.wish(name)
		switch live := p.Observed.Pool(name); {
		case name == "" || p.rotating(name) && p.temporary(name) != nil:
		case live == nil:
			if p.listed(name) == nil {
				p.report.Notes = append(p.report.Notes,
					fmt.Sprintf("the annotation %s names node pool [%s], which the cluster does not have",
						api.AnnotationPower, name))
			}
		case wish.Stopped == live.Stopped && !p.switching(name, live.State), p.condemned(live):
		case wish.Stopped && live.Mode == api.ModeSystem:
			p.refuse("node pool [%s] cannot be stopped: Azure stops a System pool only with the whole cluster. "+
				"Take it out of the annotation %s", name, api.AnnotationPower)
		case live.State.Broken() && !p.switching(name, live.State):
			p.drift("node pool [%s] is %s, so it is neither stopped nor started before it is repaired", name, live.State)
		default:
			steps = append(steps, powerStep(name, wish))
		}
	}
	return steps
}

// switching reports whether aksflow's last stop or start of the resource has not succeeded.
// Azure shows the new power state from the beginning.
func (p *planner) switching(pool string, state aks.State) bool {
	write, _ := p.pending(pool)
	return Kind(write.Step).SwitchesPower() && state != aks.Succeeded
}

// SwitchesPower reports whether such a step stops or starts something.
func (k Kind) SwitchesPower() bool {
	return k == StopCluster || k == StartCluster || k == StopPool || k == StartPool
}

func powerStep(pool string, wish policy.DesiredPower) Step {
	step := poolStep(StartPool, "start", api.RiskHarmless, aks.PoolEdit{NodePool: api.NodePool{Name: pool}},
		[]api.Change{changed("power", policy.Stopped, policy.Running)})
	if wish.Stopped {
		step = poolStep(StopPool, "stop", api.RiskDisrupts, step.Pool, []api.Change{changed("power", policy.Running, policy.Stopped)})
		step.Scheduled = wish.Scheduled
	}
	switch {
	case pool == "" && wish.Stopped:
		step.Kind, step.Action = StopCluster, "stop"
	case pool == "":
		step.Kind, step.Action = StartCluster, "start"
	}
	return step
}

// sleepsOnPurpose reports whether the annotation manages the power of a stopped pool, or of the stopped cluster for "".
func (p *planner) sleepsOnPurpose(pool string) bool {
	if p.Observed.Stopped {
		pool = ""
	}
	_, managed := p.wish(pool)
	return managed
}

// putToSleep makes every step of a stopped cluster wait for its start.
func (p *planner) putToSleep() {
	for _, stage := range p.stages {
		for i := range stage {
			stage[i].asleep = stage[i].Kind != SaveEndpoint
		}
	}
}

// explainSleep says in the hold what is stopped, and when a schedule starts it.
func (p *planner) explainSleep(hold *Hold) {
	i := slices.IndexFunc(hold.Steps, func(s Step) bool { return s.asleep })
	if i < 0 {
		return
	}
	pool, command := hold.Steps[i].Pool.Name, "aksflow start "+p.Name
	if p.Observed.Stopped {
		pool = ""
	} else {
		command += " --pool " + pool
	}
	hold.Stopped = fmt.Sprintf("%s is stopped; run %s", aks.ResourceName(pool), command)
	if wish, _ := p.wish(pool); !wish.Until.IsZero() {
		hold.Stopped = fmt.Sprintf("%s is stopped until %s; to start it now, run %s",
			aks.ResourceName(pool), wish.Until.Format(policy.TimeLayout), command)
	}
}

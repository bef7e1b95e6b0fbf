package edit

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/status"
)

// Switch is what aksflow stop or start asks for.
type Switch struct {
	// Pools is empty for the cluster.
	Pools []string
	// Power is a state, which overrides a schedule until that next asks for the same, or else a new schedule.
	Power policy.Power
}

// ProposeSwitch changes the power annotation, on the object that has it.
func (f *Editor) ProposeSwitch(ctx context.Context, object *api.AKSClusterConfig, s Switch) *Proposal {
	var unchanged bool
	p := f.propose(ctx, object, func(ctx context.Context, p *Proposal) error {
		if err := f.checkPools(ctx, p, s); err != nil {
			return err
		}
		pol := p.config.Policy()
		p.urgent = p.config.Deleting() // A refused deletion is no reason against it.
		value := p.switched(pol.Power, s).String()
		if unchanged = value == pol.Power.String(); unchanged {
			value += " @" + newRequest() // Somebody has switched it in Azure, and only a new value starts a run.
		}
		if pol.Source(api.AnnotationPower) == policy.FromRancher && !p.config.Deleting() {
			p.onRancher[api.AnnotationPower] = &value
		} else {
			p.onConfig[api.AnnotationPower] = &value
		}
		return nil
	})
	if p.Ready() && unchanged &&
		!slices.ContainsFunc(p.Steps, func(s status.Step) bool { return s.Kind.SwitchesPower() }) {
		p.Needless = "it is as you ask already"
	}
	return p
}

func (f *Editor) checkPools(ctx context.Context, p *Proposal, s Switch) error {
	if len(s.Pools) == 0 {
		return nil
	}
	live, err := f.readCluster(ctx, p.config)
	if err != nil {
		return err
	}
	live = cmp.Or(live, &aks.Cluster{})
	for _, name := range s.Pools {
		if pool := live.Pool(name); pool == nil {
			return failure.Refused("the cluster has no node pool [%s] in Azure; it has %s",
				name, cmp.Or(strings.Join(live.PoolNames(), ", "), "none"))
		} else if pool.Mode == api.ModeSystem && s.Power.State != policy.Running {
			return failure.Refused("node pool [%s] is a System pool, which Azure stops only with the whole cluster", name)
		}
	}
	if live.Stopped {
		p.Notes = append(p.Notes, "the cluster is stopped, so this takes effect when it runs")
	}
	return nil
}

func (p *Proposal) switched(before policy.Powers, s Switch) policy.Powers {
	after, now, resources := policy.Powers{}, time.Now(), s.Pools
	if maps.Copy(after, before); len(resources) == 0 {
		resources = []string{""}
	}
	for _, pool := range resources {
		if after[pool] = s.Power; s.Power.Schedule == "" {
			after[pool] = before[pool].Override(s.Power.State, now)
		}
		if wish := after[pool].At(now); !wish.Until.IsZero() {
			state := map[bool]string{false: policy.Running, true: policy.Stopped}[wish.Stopped]
			p.Notes = append(p.Notes, fmt.Sprintf("%s is to be %s until %s, and then follows the schedule %q",
				aks.ResourceName(pool), state, wish.Until.Format(policy.TimeLayout), after[pool].Schedule))
		}
	}
	return after
}

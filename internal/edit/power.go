package edit

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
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

// draft changes the power annotation, on the object that has it.
func (s Switch) draft(ctx context.Context, p *Proposal) error {
	if err := s.checkPools(ctx, p); err != nil {
		return err
	}
	pol := p.config.Policy()
	value := s.switched(p, pol.Power).String()
	if value == pol.Power.String() {
		value += " @" + newRequest() // Somebody has switched it in Azure, and only a new value starts a run.
	}
	if pol.Source(api.AnnotationPower) == policy.FromRancher && !p.config.Deleting() {
		p.after.onRancher[api.AnnotationPower] = value
	} else {
		p.after.onConfig[api.AnnotationPower] = value
	}
	p.urgent = p.config.Deleting() // A refused deletion is no reason against it.
	return nil
}

func (Switch) review(_ context.Context, p *Proposal) {
	unchanged := p.configAt(p.after).Policy().Power.String() == p.config.Policy().Power.String()
	switches := slices.ContainsFunc(p.Steps, func(s status.Step) bool { return s.Kind.SwitchesPower() })
	if p.Ready() && unchanged && !switches {
		p.Needless = "it is as you ask already"
	}
}

func (s Switch) checkPools(ctx context.Context, p *Proposal) error {
	if len(s.Pools) == 0 {
		return nil
	}
	if err := p.readLive(ctx); err != nil {
		return err
	}
	for _, name := range s.Pools {
		if pool := p.live.Pool(name); pool == nil {
			return failure.Refused("the cluster has no node pool [%s] in Azure; it has %s",
				name, cmp.Or(strings.Join(p.live.PoolNames(), ", "), "none"))
		} else if pool.Mode == api.ModeSystem && s.Power.State != policy.Running {
			return failure.Refused("node pool [%s] is a System pool, which Azure stops only with the whole cluster", name)
		}
	}
	if p.live.Stopped {
		p.Notes = append(p.Notes, "the cluster is stopped, so this takes effect when it runs")
	}
	return nil
}

func (s Switch) switched(p *Proposal, before policy.Powers) policy.Powers {
	after := collect.Merge(nil, before)
	now := time.Now()
	resources := s.Pools
	if len(resources) == 0 {
		resources = []string{""}
	}
	for _, pool := range resources {
		after[pool] = s.Power
		if s.Power.Schedule == "" {
			after[pool] = before[pool].Override(s.Power.State, now)
		}
		if desired := after[pool].At(now); !desired.Until.IsZero() {
			state := map[bool]string{false: policy.Running, true: policy.Stopped}[desired.Stopped]
			p.note("%s is to be %s until %s, and then follows the schedule %q",
				aks.ResourceName(pool), state, desired.Until.Format(policy.TimeLayout), after[pool].Schedule)
		}
	}
	return after
}

package inputs

import (
	"cmp"
	"context"
	"fmt"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
)

// planDeletion lets a mistyped annotation stop only a deletion that would write to Azure.
func (p *Planner) planDeletion(ctx context.Context, c *configs.Config) (Result, error) {
	sources := c.PolicySources(p.Defaults)
	pol, mistyped := sources.Policy()
	if mistyped != nil && pol.Source(api.AnnotationDeletion) == policy.FromConfig {
		// Rancher's cluster is gone by now, so a mistake on it can only be overruled.
		_, mistyped = policy.Parse(sources.Config, sources.Defaults)
	} else if mistyped != nil {
		pol.Deletion = policy.DeletionDelete // The mistake may have been meant to override what is in force.
	}
	result, err := p.endOrDelete(ctx, c, pol)
	if mistyped != nil && err == nil && !result.Empty() {
		return Result{}, failure.Refused("%v", mistyped)
	}
	result.Record.Report = result.Report
	stays := failure.Of(err) != nil || len(result.Stages) == 0 && result.Hold != nil
	if !stays || mistyped != nil || len(pol.Power) == 0 {
		return result, err
	}

	// The cluster stays for now, and so does its schedule.
	_, in, unread := p.observe(ctx, c, pol)
	if failure.Of(unread) != nil {
		return result, err
	} else if unread != nil {
		return Result{}, unread
	}
	power, learnt := plan.PowerAlone(in)
	if len(power.Stages) == 0 {
		return result, err
	}
	power.Hold = cmp.Or(result.Hold, &plan.Hold{}) // Without a hold, the run would take these steps for the deletion.
	return Result{Plan: power, Record: learnt}, nil
}

func (p *Planner) endOrDelete(ctx context.Context, c *configs.Config, pol policy.Policy) (result Result, err error) {
	result.Record = c.Record
	if plan.LeavesRotation(c.Spec, &c.Record, pol) {
		_, in, err := p.observe(ctx, c, pol)
		if err == nil {
			result.Plan, result.Record, err = plan.EndRotations(in)
		}
		return result, err
	}
	var departure api.Departure
	if plan.Deletes(c.Spec, &c.Record, pol) {
		departure, err = p.departure(ctx, c)
		if err != nil {
			return result, err
		}
	}
	result.Plan, result.Record, err = plan.Deletion(inputOf(c, pol), departure)
	return result, err
}

// departure adds what the cluster's other configs say.
func (p *Planner) departure(ctx context.Context, c *configs.Config) (api.Departure, error) {
	departure, err := p.Lookup.Departure(ctx, c.AKSClusterConfig)
	if err != nil || departure.Spared != "" {
		return departure, err
	}
	rivals, err := p.rivals(ctx, c)
	if other := manager(c, rivals); other != nil {
		return api.Departure{Spared: fmt.Sprintf("the config %s/%s manages it", other.Namespace, other.Name)}, nil
	}
	for _, other := range rivals {
		if other.Record.Protected {
			departure = departure.And(api.Doubt(fmt.Sprintf("the config %s/%s protects the cluster",
				other.Namespace, other.Name)))
		}
	}
	return departure, err
}

// PlanPlainDeletion plans one that nothing around the config speaks against, as when its owner deletes it.
func PlanPlainDeletion(c *configs.Config) (result Result, err error) {
	result.Plan, result.Record, err = plan.Deletion(inputOf(c, c.Policy()), api.Departure{})
	return result, err
}

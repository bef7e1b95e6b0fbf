package run

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
)

// learn takes over what the planner has put in its copy of the record. The attempt stays as it is.
func learn(c *configs.Config, planned api.Record) {
	planned.Attempt = c.Record.Attempt
	c.Record = planned
}

// permit lets the plan's steps write to Azure, and no others.
func permit(c *configs.Config, p *plan.Plan) error {
	a := &c.Record.Attempt
	a.Steps, a.WindowEnd = nil, p.WindowEnd
	for _, step := range p.Steps() {
		a.Steps = append(a.Steps, step.Digest())
	}
	if a.Steps != nil {
		forgetFailure(a)
	}
	c.Record.Hold = p.ForApprover()
	return c.CheckRoom()
}

// checkCurrent fails once a newer edit, a pause, a deletion or a new default has made the open run's work wrong.
func checkCurrent(c *configs.Config) error {
	if !c.Current() {
		return failure.Superseded("the config has changed")
	}
	if c.Published != nil && !maps.Equal(c.Published.Policies, c.Record.Attempt.Defaults) {
		return failure.Superseded("the default policies have changed")
	}
	return nil
}

// checkStep fails unless the open run may let a step write to Azure now.
func checkStep(c *configs.Config, step *plan.Step, now time.Time) error {
	if err := checkCurrent(c); err != nil {
		return err
	}
	attempt, pol := &c.Record.Attempt, c.Policy()
	if !slices.Contains(attempt.Steps, step.Digest()) {
		return failure.Superseded("the step is not in the config's current plan")
	}
	if !attempt.WindowEnd.IsZero() && now.After(attempt.WindowEnd) && step.HeldBy(&pol) {
		return failure.Superseded("the maintenance window has closed")
	}
	return nil
}

// guard stands between a step and its config. It is the [steps.Supervisor].
type guard struct {
	objects Objects
	call    Call
	in      StepInput
	config  *configs.Config
}

func (g *guard) Config() *configs.Config { return g.config }

func (g *guard) Waiting(cause string) { g.call.Waiting(cause) }

func (g *guard) SaveEndpoint(ctx context.Context, server string, ca []byte) error {
	return g.objects.SaveEndpoint(ctx, g.config.AKSClusterConfig, server, ca)
}

func (g *guard) Amend(ctx context.Context, note func(*api.Record)) error {
	return g.update(ctx, func(c *configs.Config) error {
		if err := resume(c, g.in.Ticket, g.call.RunID); err != nil {
			return err
		}
		note(&c.Record)
		return nil
	})
}

func (g *guard) Allow(ctx context.Context) error { return g.Intend(ctx, func(*configs.Config) {}) }

func (g *guard) Intend(ctx context.Context, note func(*configs.Config)) error {
	return g.update(ctx, func(c *configs.Config) error {
		if err := g.objects.InheritAfresh(ctx, c); err != nil {
			return err
		}
		if err := resume(c, g.in.Ticket, g.call.RunID); err != nil {
			return err
		}
		if err := checkStep(c, &g.in.Step, time.Now()); err != nil {
			return err
		}
		note(c)
		return nil
	})
}

func (g *guard) update(ctx context.Context, change func(*configs.Config) error) error {
	c, err := g.objects.Update(ctx, g.in.Ref, change)
	if err == nil {
		g.config = c
	}
	return orGone(err)
}

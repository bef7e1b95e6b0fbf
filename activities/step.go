package activities

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/metrics"
	"github.com/aksflow/aksflow/internal/plan"
)

// StepInput asks for one step of a plan.
type StepInput struct {
	Ticket
	// Number counts the run's steps from one.
	Number int       `json:"number"`
	Step   plan.Step `json:"step"`
}

// stepRun is one step under way. It supervises the Azure client's writes.
type stepRun struct {
	*activities
	*causes
	in StepInput

	config *configs.Config
	azure  *azure.Client
	id     plan.ID
}

func (a *activities) step(ctx context.Context, in StepInput) error {
	return supervise(ctx, "the step", a.stepTimeout, func(ctx context.Context) error {
		s := &stepRun{activities: a, causes: newCauses(ctx, in.Number), in: in}
		err := s.run(ctx)
		s.measure(ctx, err)
		return err
	})
}

func (s *stepRun) run(ctx context.Context) error {
	err := s.retry(ctx, func() (err error) {
		// A newer edit is no reason to stop yet: an earlier try may have left an operation to await.
		if s.config, err = s.update(ctx, s.in.Ticket, func(c *configs.Config) error { return s.in.hold(ctx, c) }); err == nil {
			s.azure, s.id, err = s.Connect(ctx, s.config)
		}
		return err
	})
	if err != nil {
		return err
	}
	switch s.in.Step.Kind {
	case plan.CreateCluster:
		return s.create(ctx)
	case plan.SaveEndpoint:
		return s.saveEndpoint(ctx)
	case plan.RemoveCluster:
		return s.remove(ctx)
	}
	if err := s.azure.Apply(ctx, s.id, &s.in.Step, s); errors.Is(err, azure.ErrNotOurs) {
		return plan.Superseded(err.Error()) // The next plan says what to do about it.
	} else if err != nil || s.in.Step.Pool.Name == "" {
		return err
	}
	// The next plan would find this out too, but with one of Azure's scarcest calls.
	return s.retry(ctx, func() error {
		return s.amend(ctx, func(record *api.Record) { plan.Verified(record, s.in.Step.Pool.Name) })
	})
}

func (s *stepRun) retry(ctx context.Context, try func() error) error {
	return s.Azure.Retry(ctx, s.Waiting, func() error { return orGone(try()) })
}

// amend notes a fact in the record, which stays true after a newer edit.
func (s *stepRun) amend(ctx context.Context, change func(*api.Record)) error {
	return s.change(ctx, func(c *configs.Config) error {
		err := s.in.hold(ctx, c)
		if err == nil {
			change(&c.Record)
		}
		return err
	})
}

// change updates the config, and the step's copy of it.
func (s *stepRun) change(ctx context.Context, change func(*configs.Config) error) error {
	c, err := s.update(ctx, s.in.Ticket, change)
	if err == nil {
		s.config = c
	}
	return orGone(err)
}

// guard is the last thing before every write to Azure. It lets change note the intent.
func (s *stepRun) guard(ctx context.Context, change func(*configs.Config)) error {
	return s.change(ctx, func(c *configs.Config) error {
		if err := s.Inherit(ctx, c); err != nil {
			return err
		}
		if err := s.in.holdCurrent(ctx, c); err != nil {
			return err
		}
		attempt := &c.Record.Attempt
		if !slices.Contains(attempt.Steps, s.in.Step.Digest()) {
			return plan.Superseded("the step is not in the config's current plan")
		}
		if s.in.Step.Risk != api.RiskHarmless && !attempt.WindowEnd.IsZero() && time.Now().After(attempt.WindowEnd) {
			return plan.Superseded("the maintenance window has closed")
		}
		change(c)
		return nil
	})
}

// Owns implements [azure.Supervisor].
func (s *stepRun) Owns(cluster *plan.Cluster) bool { return plan.Recognizes(&s.config.Record, cluster) }

// Allow implements [azure.Supervisor].
func (s *stepRun) Allow(ctx context.Context) error { return s.guard(ctx, func(*configs.Config) {}) }

// Intend implements [azure.Supervisor].
func (s *stepRun) Intend(ctx context.Context) error {
	return s.guard(ctx, func(c *configs.Config) { plan.Intend(&c.Record, &s.in.Step) })
}

func (s *stepRun) measure(ctx context.Context, err error) {
	outcome := "done"
	if failure := plan.AsFailure(err); failure != nil {
		outcome = string(failure.Outcome)
	} else if err != nil {
		outcome = "interrupted"
	}
	metrics.Steps.WithLabelValues(string(s.in.Step.Kind), outcome).Observe(time.Since(activity.GetInfo(ctx).ScheduledTime).Seconds())
}

package activities

import (
	"context"
	"errors"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/course"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/metrics"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/steps"
)

// StepInput asks for one step of a plan.
type StepInput struct {
	Ticket
	// Number counts the run's steps from one.
	Number int       `json:"number"`
	Step   plan.Step `json:"step"`
}

// StepOutput is a step's result, and the details of its failure.
type StepOutput struct {
	// RequestIDs are Azure's, for the writes that the last worker on the step has sent.
	RequestIDs []string `json:"requestIds,omitempty"`
}

// stepRun is one step under way. It is the [steps.Supervisor], and so the guard before every write to Azure.
type stepRun struct {
	*activities
	*causes
	in     StepInput
	config *configs.Config
}

func (a *activities) step(ctx context.Context, in StepInput) (StepOutput, error) {
	job := &steps.Job{Step: &in.Step}
	err := supervise(ctx, "the step", a.stepTimeout, func(ctx context.Context) error {
		s := &stepRun{activities: a, causes: newCauses(ctx, in.Number), in: in}
		err := s.run(ctx, job)
		s.measure(ctx, err)
		return err
	})
	out := StepOutput{RequestIDs: job.RequestIDs}
	if failed, ok := errors.AsType[*temporal.ApplicationError](err); ok && failed.NonRetryable() {
		err = temporal.NewNonRetryableApplicationError(failed.Message(), failed.Type(), nil, out)
	}
	return out, err
}

func (s *stepRun) run(ctx context.Context, job *steps.Job) error {
	job.Supervisor = s
	err := s.Azure.Retry(ctx, s.Waiting, func() error {
		// A newer edit is no reason to stop yet: an earlier try may have left an operation to await.
		err := s.Amend(ctx, func(*api.Record) {})
		if err == nil {
			job.Azure, job.ID, err = s.Connect(ctx, s.config)
		}
		return err
	})
	if err != nil {
		return err
	}
	return job.Run(ctx)
}

func (s *stepRun) Config() *configs.Config { return s.config }

func (s *stepRun) Amend(ctx context.Context, note func(*api.Record)) error {
	return s.change(ctx, func(c *configs.Config) error {
		err := s.in.checkOpen(ctx, c)
		if err == nil {
			note(&c.Record)
		}
		return err
	})
}

func (s *stepRun) Allow(ctx context.Context) error { return s.Intend(ctx, func(*configs.Config) {}) }

func (s *stepRun) Intend(ctx context.Context, note func(*configs.Config)) error {
	return s.change(ctx, func(c *configs.Config) error {
		if err := s.Inherit(ctx, c); err != nil {
			return err
		}
		if err := s.in.checkOpen(ctx, c); err != nil {
			return err
		}
		if err := course.CheckStep(c, &s.in.Step, time.Now()); err != nil {
			return err
		}
		note(c)
		return nil
	})
}

func (s *stepRun) SaveEndpoint(ctx context.Context, server string, ca []byte) error {
	return s.Rancher.SaveEndpoint(ctx, s.config.AKSClusterConfig, server, ca)
}

// change updates the config, and the step's copy of it.
func (s *stepRun) change(ctx context.Context, change func(*configs.Config) error) error {
	c, err := s.update(ctx, s.in.Ticket, change)
	if err == nil {
		s.config = c
	}
	return orGone(err)
}

func (s *stepRun) measure(ctx context.Context, err error) {
	outcome := "done"
	if failed := failure.Of(err); failed != nil {
		outcome = string(failed.Outcome)
	} else if err != nil {
		outcome = "interrupted"
	}
	metrics.Steps.WithLabelValues(string(s.in.Step.Kind),
		outcome).Observe(time.Since(activity.GetInfo(ctx).ScheduledTime).Seconds())
}

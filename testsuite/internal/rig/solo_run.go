package rig

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/course"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/inputs"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/steps"
)

// follow makes each run that is due, until the test ends.
func (s *solo) follow(t testing.TB) {
	var following sync.WaitGroup
	t.Cleanup(following.Wait)
	following.Go(func() {
		wait.UntilWithContext(t.Context(), func(ctx context.Context) {
			c := s.Config()
			now := record.Present{Fingerprint: c.Fingerprint, Phase: c.Status.Phase, Deleting: c.Deleting(), Time: time.Now()}
			if configs.Released(c.AKSClusterConfig) || record.WhyDue(&c.Record, now) == record.NotDue {
				return
			}
			if err := s.run(ctx); err != nil && ctx.Err() == nil {
				t.Errorf("a run of %s met an error that is no failure: %v", c.Name, err)
			}
		}, tick)
	})
}

func (s *solo) run(ctx context.Context) error {
	in, err := s.converge(ctx)
	if failed := failure.Of(err); failed != nil {
		in.Ending = course.OfFailure(failed)
	} else if err != nil {
		return err
	}
	if in.Outcome == api.OutcomeRefused {
		in.Undo = s.planner.Undo(ctx, s.Config())
	}
	if in.Outcome == api.OutcomeSettled && s.upstream.Load() == nil && !s.Config().Deleting() {
		if _, err := s.readUpstream(); err != nil { // Rancher does once the cluster is first active.
			return err
		}
	}
	return s.update(func(c *configs.Config) error {
		course.Conclude(c, in, time.Now())
		return nil
	})
}

// converge begins a run, and plans and applies until a plan or a step ends it.
func (s *solo) converge(ctx context.Context) (in course.Conclusion, err error) {
	in.RunID, in.Deletion = string(uuid.NewUUID()), s.Config().Deleting()
	err = s.update(func(c *configs.Config) error {
		record.Begin(&c.Record, c.NewAttempt(in.RunID, in.RunID, s.planner.Defaults))
		controllerutil.AddFinalizer(c, api.Finalizer)
		return nil
	})
	if err != nil {
		return in, err
	}
	rounds := course.Rounds{}
	for {
		p, err := s.plan(ctx)
		if err != nil {
			return in, err
		}
		if end, ends := rounds.EndAt(&p, s.cluster.Name); ends {
			in.End = end
			return in, nil
		}
		in.Worked = true
		for _, stage := range p.Stages {
			if endings, err := s.runStage(ctx, stage); len(endings) > 0 || err != nil {
				in.Ending = course.Gravest(endings)
				return in, err
			}
		}
		if s.Config().Deleting() && p.Hold == nil {
			in.End = course.Settled()
			return in, nil
		}
	}
}

func (s *solo) plan(ctx context.Context) (plan.Plan, error) {
	var result inputs.Result
	failed := s.planner.Azure.Retry(ctx, s.Waiting, func() (err error) {
		c := s.Config()
		c.Provenance, _ = s.Provenance(ctx, c.AKSClusterConfig)
		result, err = s.planner.Plan(ctx, c)
		return err
	})
	s.hold.Store(result.Hold)
	err := s.update(func(c *configs.Config) error {
		if err := course.CheckCurrent(c); err != nil {
			return err
		}
		if failed == nil {
			return course.Adopt(c, &result.Plan, result.Record)
		}
		if result.Observed != nil {
			record.Learn(&c.Record, result.Record)
		}
		return nil
	})
	return result.Plan, cmp.Or(err, failed)
}

// runStage runs steps side by side, and returns the endings of those that failed.
func (s *solo) runStage(ctx context.Context, stage []plan.Step) (endings []course.Ending, _ error) {
	client, id, err := s.planner.Connect(ctx, s.Config())
	if err != nil {
		return nil, err
	}
	errs := make([]error, len(stage))
	var running sync.WaitGroup
	for i := range stage {
		running.Go(func() {
			errs[i] = (&steps.Job{Step: &stage[i], ID: id, Azure: client, Supervisor: guard{s, &stage[i]}}).Run(ctx)
		})
	}
	running.Wait()
	for i, err := range errs {
		if failed := failure.Of(err); failed != nil {
			endings, errs[i] = append(endings, course.InStep(&stage[i], course.OfFailure(failed))), nil
		}
	}
	return endings, errors.Join(errs...)
}

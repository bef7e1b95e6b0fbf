package rig

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/run"
)

// follow makes each run that is due, until the test ends.
func (s *solo) follow(t testing.TB) {
	var following sync.WaitGroup
	t.Cleanup(following.Wait)
	following.Go(func() {
		wait.UntilWithContext(t.Context(), func(ctx context.Context) {
			if err := s.runIfDue(ctx); err != nil && ctx.Err() == nil {
				t.Errorf("a run of %s met an error that is no failure: %v", s.cluster.Name, err)
			}
		}, tick)
	})
}

func (s *solo) runIfDue(ctx context.Context) error {
	c := s.Config()
	due, err := run.WhyDue(ctx, s, c, time.Now())
	if err != nil || due == run.NotDue || configs.Released(c.AKSClusterConfig) {
		return err
	}
	in, err := s.converge(ctx)
	if err != nil {
		return err
	}
	if in.Outcome == api.OutcomeSettled && s.upstream.Load() == nil && !in.Deletion {
		if _, err := s.readUpstream(); err != nil { // Rancher does once the cluster is first active.
			return err
		}
	}
	_, err = s.runner.Finish(ctx, in.Attempt, in, run.Reset{})
	return err
}

// converge begins a run, and returns the end that it reaches.
func (s *solo) converge(ctx context.Context) (run.FinishInput, error) {
	c, id := s.Config(), uuid.NewString()
	r := &run.Run{Ticket: run.Ticket{Ref: configs.RefTo(c.AKSClusterConfig), Attempt: id}, Deletion: c.Deleting()}
	d := &directDriver{ctx: ctx, runner: &s.runner, call: run.Call{RunID: id, Waiting: func(string) {}}}
	ending := r.Converge(d)
	s.hold.Store(r.Progress.Hold)
	return r.FinishInput(ending), d.err
}

// directDriver is a [run.Driver] that calls the runner where the workflow would start an activity.
type directDriver struct {
	ctx    context.Context
	runner *run.Runner
	call   run.Call
	// err has the errors for which Temporal would try the activity again.
	err error
}

func (*directDriver) Changed() {}

func (*directDriver) Now() time.Time { return time.Now() }

func (d *directDriver) Plan(in run.PlanInput) (run.PlanOutput, *failure.Failure) {
	out, err := d.runner.Plan(d.ctx, d.call, in)
	return out, d.failureOf(err)
}

func (d *directDriver) Apply(stage []run.StepInput, ended func(run.StepInput, run.StepOutput), _ func()) {
	outs, errs := make([]run.StepOutput, len(stage)), make([]error, len(stage))
	var running sync.WaitGroup
	for i, in := range stage {
		running.Go(func() { outs[i], errs[i] = d.runner.Step(d.ctx, d.call, in) })
	}
	running.Wait()
	for i, in := range stage {
		outs[i].Failure = d.failureOf(errs[i])
		ended(in, outs[i])
	}
}

func (d *directDriver) failureOf(err error) *failure.Failure {
	if failed := failure.Of(err); failed != nil || err == nil {
		return failed
	}
	d.err = errors.Join(d.err, err)
	return run.InternalError(err.Error())
}

package cli

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/workflows"
)

const followInterval = 500 * time.Millisecond

// follower looks at one cluster, once or until its update ends.
type follower struct {
	*selection
	config *api.AKSClusterConfig
	// withSteps asks Temporal too, and temporal is nil until it has answered.
	withSteps bool
	temporal  *runReader
}

func (f *follower) close() {
	if f.temporal != nil {
		f.temporal.Close()
	}
}

// follow shows each status to see, up to one that is settled or failed, which it
// returns. It outlasts an outage of Kubernetes, as an update does.
func (f *follower) follow(ctx context.Context, see func(*clusterStatus) error) (*clusterStatus, error) {
	last := new(statusOf(f.config))
	err := wait.PollUntilContextCancel(ctx, followInterval, true, func(ctx context.Context) (bool, error) {
		now, err := f.lookAgain(ctx)
		switch {
		case ctx.Err() != nil:
			return false, ctx.Err()
		case errors.Is(err, configs.ErrGone), isDenied(err):
			return false, err
		case err != nil:
			last.Note = "This may be out of date: " + configs.Explain(err).Error()
			return false, see(last)
		}
		last = now
		return last.ended(), see(last)
	})
	return last, err
}

func isDenied(err error) bool { return apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) }

func (f *follower) lookAgain(ctx context.Context) (*clusterStatus, error) {
	object, err := f.Configs.Object(ctx, configs.RefTo(f.config))
	if err != nil {
		return nil, err
	}
	return f.look(ctx, object)
}

func (f *follower) look(ctx context.Context, object *api.AKSClusterConfig) (*clusterStatus, error) {
	s := new(statusOf(object))
	c, err := configs.Open(object)
	if err != nil {
		return s, nil // It is the status's failure.
	}
	current := c.Current()
	if err := f.Inherit(ctx, c); err != nil {
		return s, err
	}
	if current && !c.Current() && s.State != api.OutcomeRunning {
		s.queue(plan.Waiting(c.Name, "get its annotations from Rancher"))
	}
	if s.Paused = paused(c); f.withSteps {
		s.Policies = c.Policy().InForce
	}
	if s.ended() {
		if err := f.checkStale(ctx, c, s); err != nil {
			return s, err
		}
	}
	if f.withSteps && s.State != stateQueued && c.Record.Attempt.RunID != "" {
		f.addRun(ctx, c, s)
	}
	return s, nil
}

// checkStale queues a cluster whose outcome a change already made will replace.
// What the user may not read is not waited for.
func (f *follower) checkStale(ctx context.Context, c *configs.Config, s *clusterStatus) error {
	saved, err := f.Rancher.Saved(ctx, c.AKSClusterConfig)
	if err != nil && !apierrors.IsForbidden(err) {
		return err
	}
	// Semantic equality, since Rancher's copy may drop an empty list.
	if saved != nil && !c.Deleting() && !equality.Semantic.DeepEqual(plan.Normalize(*saved), plan.Normalize(c.Spec)) {
		s.queue(plan.Waiting(c.Name, "get its edit from Rancher"))
		return nil
	}
	if s.State != api.OutcomeBlocked {
		return nil
	}
	due, err := f.Configs.Due(ctx, c)
	if due == configs.DueCredential {
		s.queue(plan.Waiting(c.Name, "try its changed credential"))
	}
	return err
}

func (f *follower) addRun(ctx context.Context, c *configs.Config, s *clusterStatus) {
	var err error
	if f.temporal == nil {
		f.temporal, err = f.dialTemporal(ctx)
	}
	if err == nil {
		s.Run, err = f.temporal.read(ctx, workflows.ID(c.Namespace, c.Name), c.Record.Attempt.RunID)
	}
	switch {
	case isForgotten(err):
		s.Note = "Temporal no longer has the last run, so its steps are not shown."
	case err != nil:
		s.Note = "Temporal does not answer, so this is from the config alone, without the steps. Run aksflow doctor."
	default:
		s.Note = s.Run.Note
	}
}

// conclude turns the end of follow into a command's last line and exit code.
func (f *follower) conclude(p *printer, last *clusterStatus, err error) error {
	switch {
	case errors.Is(err, configs.ErrGone) && f.config.DeletionTimestamp != nil:
		p.line("The config of %s is gone.", last.title()) // Its cluster may have been left running.
		return nil
	case errors.Is(err, configs.ErrGone):
		return &exit{exitFailed, "the config of " + last.title() + " was deleted meanwhile"}
	case err != nil:
		return configs.Explain(err)
	case last.State.Failed():
		return &exit{code: exitFailed}
	}
	return nil
}

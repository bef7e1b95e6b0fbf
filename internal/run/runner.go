package run

import (
	"context"
	"errors"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/inputs"
	"github.com/aksflow/aksflow/internal/steps"
)

// Objects is the config, and what Kubernetes has around it.
type Objects interface {
	// Recall returns the config as it is now or, if that is at hand, as it was at the given resourceVersion or later.
	Recall(ctx context.Context, ref configs.Ref, version string) (*configs.Config, error)
	// Update stores what change does to the config as it is now. It may call change more than once.
	Update(ctx context.Context, ref configs.Ref, change func(*configs.Config) error) (*configs.Config, error)
	// Amend is Update for a config that the caller has just read.
	Amend(ctx context.Context, c *configs.Config, change func(*configs.Config) error) (*configs.Config, error)
	// Inherit gives the config the default policies and its cluster in Rancher, as they are now.
	// Only InheritAfresh is sure not to reuse an answer of a moment ago.
	Inherit(context.Context, *configs.Config) error
	InheritAfresh(context.Context, *configs.Config) error
	NoteEditors(context.Context, *configs.Config) error
	CredentialVersion(ctx context.Context, name string) (string, error)
	SaveEndpoint(ctx context.Context, config *api.AKSClusterConfig, server string, ca []byte) error
	// WatchNodes gives see the cluster's nodes whenever they change, until ctx ends. Without Rancher it returns at once.
	WatchNodes(ctx context.Context, config *api.AKSClusterConfig, see func(context.Context, []aks.Node))
}

// Audience is told what the config's record says of a run.
type Audience interface {
	Progressed(context.Context, *configs.Config)
	// NodesMoved is Progressed for one more node of the same step.
	NodesMoved(context.Context, *configs.Config)
	// Ended is called again until it succeeds.
	Ended(context.Context, *configs.Config, FinishInput, FinishOutput) error
	// Releasing comes before a deleted config is let go, after which a second try would find nothing to tell of.
	Releasing(context.Context, *configs.Config) error
}

// Runner does the work that a run's loop asks for. Each method is safe to call twice.
type Runner struct {
	Planner  *inputs.Planner
	Objects  Objects
	Audience Audience
}

// Call is one request for work.
type Call struct {
	// RunID differs from the ticket's attempt after a reset.
	RunID string
	// Waiting is given the cause of a lasting wait, and "" when that is over.
	Waiting func(cause string)
	// Working, if set, is called whenever Azure is seen at work on a step's resource.
	Working func()
}

// Step carries out one step. The output has the failure, if that is what the error is.
func (r *Runner) Step(ctx context.Context, call Call, in StepInput) (StepOutput, error) {
	g := &guard{objects: r.Objects, call: call, in: in}
	nodes := &nodeCounter{Runner: r, guard: g}
	defer nodes.stop()
	job := &steps.Job{Step: &in.Step, Supervisor: g, Working: func() { nodes.working(ctx) }}
	err := r.Planner.Azure.Retry(ctx, call.Waiting, func() (err error) {
		// A newer edit is no reason to stop yet: an earlier try may have left an operation to await.
		g.config, err = r.recallOpen(ctx, in.Ticket, call.RunID)
		if err != nil {
			return orGone(err)
		}
		job.Azure, job.ID, err = r.Planner.Connect(ctx, g.config)
		return err
	})
	if err != nil {
		return StepOutput{Failure: failure.Of(err)}, err
	}
	err = job.Run(ctx)
	return StepOutput{RequestIDs: job.RequestIDs, Version: g.config.ResourceVersion, Failure: failure.Of(err)}, err
}

// recallOpen returns the config, and fails unless the run is its open one.
func (r *Runner) recallOpen(ctx context.Context, t Ticket, runID string) (*configs.Config, error) {
	c, err := r.Objects.Recall(ctx, t.Ref, t.Version)
	if err != nil || c.Record.Attempt.ID == t.Attempt && isOpen(c, runID) {
		return c, err
	}
	return r.Objects.Amend(ctx, c, func(c *configs.Config) error { return resume(c, t, runID) })
}

// Sync shows the run's progress on the config.
func (r *Runner) Sync(ctx context.Context, runID string, in SyncInput) error {
	c, err := r.Objects.Recall(ctx, in.Ref, in.Version)
	if err == nil {
		c, err = r.Objects.Amend(ctx, c, func(c *configs.Config) error { return progress(c, runID, in) })
	}
	if failure.Of(orGone(err)) != nil {
		return nil // The config is not this run's to speak for.
	} else if err != nil {
		return err
	}
	r.Audience.Progressed(ctx, c)
	return nil
}

func progress(c *configs.Config, runID string, in SyncInput) error {
	if err := resume(c, in.Ticket, runID); err != nil {
		return err
	}
	if c.Status.Phase == api.PhaseActive && c.Describe().Undecided && !c.Edited() && !c.Deleting() {
		return failure.Superseded("slow planning alone must not move an unedited cluster out of active")
	}
	show(&c.Record.Attempt, Ending{Outcome: api.OutcomeRunning, Message: in.Message, Progress: in.Progress}, time.Now())
	return nil
}

// orGone ends the run of a config that no longer exists.
func orGone(err error) error {
	if errors.Is(err, configs.ErrGone) {
		return failure.Superseded(err.Error())
	}
	return err
}

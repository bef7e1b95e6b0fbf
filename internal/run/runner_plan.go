package run

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/inputs"
)

// errConfigChanged is transient: the plan is made again, for the config as it then is.
var errConfigChanged = errors.New("the config changed while the plan was being made")

// lastWord is how long a plan that has run out of time may take to store that its run has begun.
const lastWord = 5 * time.Second

// Plan makes the run's next plan, and stores all that its steps may do before the first of them runs.
// The first plan begins the run. Plan outwaits transient errors until ctx ends.
func (r *Runner) Plan(ctx context.Context, call Call, in PlanInput) (out PlanOutput, _ error) {
	err := r.Planner.Azure.Retry(ctx, call.Waiting, func() (err error) {
		out, err = r.plan(ctx, call.RunID, in)
		in.Version = ""
		if errors.Is(err, errConfigChanged) { // That is no reason to wait, the first time.
			out, err = r.plan(ctx, call.RunID, in)
		}
		in.Settle = nil // A later try may have said why it is late, and that message could land after the run's end.
		return orGone(err)
	})
	return out, err
}

func (r *Runner) plan(ctx context.Context, runID string, in PlanInput) (PlanOutput, error) {
	read, err := r.Objects.Recall(ctx, in.Ref, in.Version)
	if err != nil {
		return PlanOutput{}, err
	}
	// All of this happens to a copy, so that one write stores the run's beginning together with its plan.
	c := read.Clone()
	if err := r.enter(ctx, c, runID, in); err != nil {
		return PlanOutput{}, err
	}
	result, planErr := r.Planner.Plan(ctx, c)
	if planErr == nil || result.Observed != nil {
		learn(c, result.Record) // What was learnt about the cluster holds even if the edit is refused.
	}

	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), lastWord)
		defer cancel()
	}

	basis := *read
	stored, err := r.Objects.Amend(ctx, read, func(fresh *configs.Config) error {
		if fresh != read {
			if !samePremises(basis, *fresh) {
				return errConfigChanged
			}
			copyDisplay(&c.Record.Attempt, fresh.Record.Attempt)
		}
		fresh.Record, fresh.Fingerprint = c.Record, c.Fingerprint
		if !fresh.Deleting() {
			controllerutil.AddFinalizer(fresh, api.Finalizer)
		}
		if planErr != nil {
			return nil
		}
		return adopt(fresh, &result, runID, in)
	})
	if err := cmp.Or(err, planErr); err != nil {
		return PlanOutput{}, err
	}

	out := PlanOutput{
		Plan: result.Plan, Fingerprint: c.Fingerprint, Version: stored.ResourceVersion, Authors: result.Record.Authors,
	}
	if stored.Settled() {
		// If this fails, the run goes on to Finish, which tries until it succeeds.
		if settled, err := r.announce(ctx, stored, *in.Settle, &out.Authors); err == nil {
			out.Settled = &settled
		}
	}
	return out, nil
}

// enter begins the run at its first plan. At a later one, it fails unless the run's work is still wanted.
func (r *Runner) enter(ctx context.Context, c *configs.Config, runID string, in PlanInput) error {
	if err := r.Objects.Inherit(ctx, c); err != nil {
		return err
	}
	if in.Fingerprint == "" {
		return r.begin(ctx, c, runID, in)
	}
	if err := resume(c, in.Ticket, runID); err != nil {
		return err
	}
	return checkCurrent(c)
}

// samePremises reports whether a plan for one version of a config holds for another. A message may have come between.
func samePremises(a, b configs.Config) bool {
	copyDisplay(&a.Record.Attempt, api.Attempt{})
	copyDisplay(&b.Record.Attempt, api.Attempt{})
	return a.Fingerprint == b.Fingerprint && reflect.DeepEqual(a.Record, b.Record)
}

// adopt makes the plan the open run's.
func adopt(c *configs.Config, result *inputs.Result, runID string, in PlanInput) error {
	if result.Observed != nil && result.Observed.RBAC != nil {
		c.Status.RBACEnabled = result.Observed.RBAC
	}
	if err := permit(c, &result.Plan); err != nil {
		return err
	}
	switch {
	case result.Empty() && in.Settle != nil:
		End(c, in.Settle.exit(runID), time.Now())
	case len(result.Stages) > 0 && in.Fingerprint == "":
		// The first Sync then writes only the status, while the first step is already under way.
		c.StatusFollows = true
		first := result.FirstProgress()
		running := Ending{Outcome: api.OutcomeRunning, Message: first.Message(c.Name), Progress: first}
		show(&c.Record.Attempt, running, time.Now())
	}
	return nil
}

func (r *Runner) begin(ctx context.Context, c *configs.Config, runID string, in PlanInput) error {
	if c.Deleting() != in.Deletion || configs.Released(c.AKSClusterConfig) {
		return failure.Superseded("this is not the kind of run that the config needs")
	}
	if last := c.Record.Attempt; last.RunID == runID && last.Outcome != api.OutcomeRunning {
		return failure.Superseded(hasEnded) // An earlier try has settled it, or it was terminated.
	}
	// Read before it is used, so that a fix made during the run is seen as a change.
	secret, err := r.Objects.CredentialVersion(ctx, c.Spec.AzureCredentialSecret)
	if err != nil {
		return err
	}
	begin(c, in.Attempt, runID, r.Planner.Defaults, time.Now())
	c.Record.Attempt.SecretVersion = secret
	c.Record.Attempt.ReadsBudgets = r.Planner.ReadsBudgets
	// This must be noted even if planning fails early. Planning asks again, and reports an error.
	_ = c.NoteShown(ctx, r.Planner.Lookup.Provenance)
	return r.Objects.NoteEditors(ctx, c)
}

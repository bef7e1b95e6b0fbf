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

// errRecordChanged is transient: the plan is made again, on the fresher record.
var errRecordChanged = errors.New("the record changed while the plan was being made")

// Plan makes the run's next plan, and stores all that its steps may do before the first of them runs.
// The first plan begins the run. Plan outwaits transient errors until ctx ends.
func (r *Runner) Plan(ctx context.Context, call Call, in PlanInput) (out PlanOutput, _ error) {
	err := r.Planner.Azure.Retry(ctx, call.Waiting, func() (err error) {
		out, err = r.plan(ctx, call.RunID, in)
		in.Settle = nil // A later try may have said why it is late, and that message could land after the run's end.
		return orGone(err)
	})
	return out, err
}

func (r *Runner) plan(ctx context.Context, runID string, in PlanInput) (PlanOutput, error) {
	stillWanted := func(c *configs.Config) error {
		if err := resume(c, in.Ticket, runID); err != nil {
			return err
		}
		return checkCurrent(c)
	}
	c, err := r.Objects.Update(ctx, in.Ref, func(c *configs.Config) error {
		if err := r.Objects.Inherit(ctx, c); err != nil {
			return err
		}
		if in.Fingerprint == "" {
			return r.begin(ctx, c, runID, in)
		}
		return stillWanted(c)
	})
	if err != nil {
		return PlanOutput{}, err
	}

	basis := c.Record
	result, planErr := r.Planner.Plan(ctx, c)
	if planErr != nil && result.Observed == nil {
		return PlanOutput{}, planErr
	}
	stored, err := r.Objects.Amend(ctx, c, func(fresh *configs.Config) error {
		if err := stillWanted(fresh); err != nil {
			return err
		}
		basis.Attempt = fresh.Record.Attempt
		if fresh != c && !reflect.DeepEqual(basis, fresh.Record) {
			return errRecordChanged
		}
		learn(fresh, result.Record) // What was learnt about the cluster holds even if the edit is refused.
		if planErr != nil {
			return nil
		}
		return adopt(fresh, &result, runID, in)
	})
	if err := cmp.Or(err, planErr); err != nil {
		return PlanOutput{}, err
	}

	out := PlanOutput{Plan: result.Plan, Fingerprint: c.Fingerprint, Authors: result.Record.Authors}
	if stored.Settled() {
		// If this fails, the run goes on to Finish, which tries until it succeeds.
		if settled, err := r.announce(ctx, stored, *in.Settle, &out.Authors); err == nil {
			out.Settled = &settled
		}
	}
	return out, nil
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
	case len(result.Stages) > 0 && in.Fingerprint == "": // This saves the first Sync a write.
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
	if last := c.Record.Attempt; last.RunID == runID && last.Outcome == api.OutcomeSettled {
		return failure.Superseded(hasEnded) // An earlier try has ended it, and Finish says so.
	}
	// Read before it is used, so that a fix made during the run is seen as a change.
	secret, err := r.Objects.CredentialVersion(ctx, c.Spec.AzureCredentialSecret)
	if err != nil {
		return err
	}
	begin(c, in.Attempt, runID, r.Planner.Defaults, time.Now())
	c.Record.Attempt.SecretVersion = secret
	c.Record.Attempt.ReadsBudgets = r.Planner.ReadsBudgets
	controllerutil.AddFinalizer(c, api.Finalizer)
	// Planning asks again, and then has an attempt on which to report an error.
	_ = c.NoteShown(ctx, r.Planner.Lookup.Provenance)
	return r.Objects.NoteEditors(ctx, c)
}

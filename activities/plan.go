package activities

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"time"

	"go.temporal.io/sdk/activity"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/course"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/record"
)

// planTimeout is how long planning outwaits transient errors before the run is blocked.
const planTimeout = 10 * time.Minute

// errRecordChanged is transient: the plan is made again, on the fresher record.
var errRecordChanged = errors.New("the record changed while the plan was being made")

// PlanInput asks for a run's first plan or, with a fingerprint, for a later one.
type PlanInput struct {
	Ticket
	// Deletion is what the workflow was started for. It must agree with the config.
	Deletion bool `json:"deletion,omitempty"`
	// Settle, if set, lets a plan that finds nothing left to do end the run in this way.
	// That saves an activity and a write of the record.
	Settle *FinishInput `json:"settle,omitempty"`
}

// PlanOutput is the plan, and the fingerprint of the config that it is for.
type PlanOutput struct {
	plan.Plan
	Fingerprint string      `json:"fingerprint"`
	Authors     api.Authors `json:"authors,omitzero"`
	// Settled is set if the plan has ended the run.
	Settled *FinishOutput `json:"settled,omitempty"`
}

func (a *activities) plan(ctx context.Context, in PlanInput) (out PlanOutput, err error) {
	again := activity.GetInfo(ctx).Attempt > 1
	err = supervise(ctx, "planning", planTimeout, func(ctx context.Context) error {
		return a.Azure.Retry(ctx, newCauses(ctx, 0).Waiting, func() (err error) {
			// A later try may have signalled why it is late, and that message could land after the run's end.
			if again {
				in.Settle = nil
			}
			again = true
			out, err = a.planOnce(ctx, in)
			return orGone(err)
		})
	})
	return out, err
}

func (a *activities) planOnce(ctx context.Context, in PlanInput) (PlanOutput, error) {
	c, err := a.update(ctx, in.Ticket, func(c *configs.Config) error {
		if err := a.Inherit(ctx, c); err != nil {
			return err
		}
		if in.Fingerprint != "" {
			return in.checkCurrent(ctx, c)
		} else if err := a.begin(ctx, in, c); err != nil {
			return err
		}
		return a.Configs.NoteEditors(ctx, c)
	})
	if err != nil {
		return PlanOutput{}, err
	}
	basis := c.Record
	result, failed := a.Plan(ctx, c)
	if failed != nil && result.Observed == nil {
		return PlanOutput{}, failed
	}

	settles := in.Settle != nil && failed == nil && result.Empty() && a.Rancher.CheckOldOperator(ctx) == nil
	// Everything that the steps may do is in the record before the first of them runs.
	stored, err := a.Configs.Amend(ctx, c, func(fresh *configs.Config) error {
		if err := in.checkCurrent(ctx, fresh); err != nil {
			return err
		}
		if basis.Attempt = fresh.Record.Attempt; fresh != c && !reflect.DeepEqual(basis, fresh.Record) {
			return errRecordChanged
		}
		if failed != nil { // What was learnt about the cluster holds all the same.
			record.Learn(&fresh.Record, result.Record)
			return nil
		}
		if result.Observed != nil && result.Observed.RBAC != nil {
			fresh.Status.RBACEnabled = result.Observed.RBAC
		}
		err := course.Adopt(fresh, &result.Plan, result.Record)
		switch {
		case settles:
			conclude(ctx, fresh, *in.Settle, "")
		case in.Fingerprint == "" && len(result.Stages) > 0: // This saves the first Sync a write.
			record.Progress(&fresh.Record, result.FirstProgress().Message(c.Name), time.Now())
		}
		return err
	})
	out := PlanOutput{Plan: result.Plan, Fingerprint: c.Fingerprint, Authors: result.Record.Authors}
	if err == nil && settles {
		// If this fails, the workflow runs Finish, which tries until it succeeds.
		if settled, err := a.publishEnd(ctx, stored, *in.Settle, &out.Authors); err == nil {
			settled.RunID = runID(ctx)
			out.Settled = &settled
		}
	}
	return out, cmp.Or(err, failed)
}

// begin opens a new attempt.
func (a *activities) begin(ctx context.Context, in PlanInput, c *configs.Config) error {
	if c.Deleting() != in.Deletion || configs.Released(c.AKSClusterConfig) {
		return failure.Superseded("this is not the kind of run that the config needs")
	}
	if last := c.Record.Attempt; last.RunID == runID(ctx) && last.Outcome == api.OutcomeSettled {
		return failure.Superseded(record.ErrEnded.Error()) // An earlier try has ended it, and Finish says so.
	}
	// Read before it is used, so that a fix made during the run is seen as a change.
	secret, err := a.Configs.CredentialVersion(ctx, c.Spec.AzureCredentialSecret)
	if err != nil {
		return err
	}
	next := c.NewAttempt(in.Attempt, runID(ctx), a.Defaults)
	next.SecretVersion, next.ReadsBudgets = secret, a.ReadsBudgets
	record.Begin(&c.Record, next)
	controllerutil.AddFinalizer(c, api.Finalizer)
	// Planning asks again, and then has an attempt on which to report an error.
	_ = c.NoteShown(ctx, a.Rancher.Provenance)
	return nil
}

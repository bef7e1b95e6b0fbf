package steps

import (
	"context"
	"errors"
	"net/http"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/record"
)

// errEnded keeps an abort from leaving when there is nothing of aksflow's left to abort.
var errEnded = failure.Superseded("the operation has ended")

// abortOperation has Azure cancel the operation that aksflow started on a resource, and waits until it has.
// Azure's call names no operation, so each request is preceded by proof that the running one is aksflow's.
func abortOperation(ctx context.Context, j *Job) error {
	pool := j.Step.Pool.Name
	write, _ := record.PendingOn(&j.Config().Record, pool)
	var sent bool
	for {
		err := j.retry(ctx, func() error {
			state, err := j.ownOperation(ctx, write)
			if err == nil && state != aks.Canceling && !sent {
				err = j.sendAbort(ctx, write)
				sent = err == nil
			}
			return err
		})
		if errors.Is(err, errEnded) {
			return j.amend(ctx, func(r *api.Record) { record.Aborted(r, pool) })
		}
		if err == nil {
			err = azure.Pause(ctx, 2*j.Azure.Tick())
		}
		if err != nil {
			return err
		}
	}
}

// ownOperation returns the resource's state while the write's operation runs, and else errEnded.
func (j *Job) ownOperation(ctx context.Context, write api.Pending) (aks.State, error) {
	live, err := j.Azure.Observe(ctx, j.ID, write.Pool)
	if err != nil {
		return "", err
	}
	state := live.StateOf(write.Pool)
	switch {
	case !state.Busy() || !plan.Recognizes(&j.Config().Record, live):
		return state, errEnded
	case state == aks.Canceling:
		return state, nil
	}
	ours, err := Started(ctx, j.Azure, write, live)
	if err == nil && !ours {
		err = errEnded
	}
	return state, err
}

func (j *Job) sendAbort(ctx context.Context, write api.Pending) error {
	err := j.Azure.Abort(azure.Guarded(ctx, func(ctx context.Context) error {
		if _, err := j.ownOperation(ctx, write); err != nil { // The request may have waited for the budget.
			return err
		}
		return j.Allow(ctx)
	}), j.ID, write.Pool)
	if e, ok := errors.AsType[*azure.Error](err); ok &&
		(e.Outcome == api.OutcomeRefused || e.Status == http.StatusConflict) {
		// Azure answers alike if it is too late, and if it does not abort this kind of operation.
		if _, err := j.ownOperation(ctx, write); err != nil {
			return err
		}
		e.Outcome = api.OutcomeRefused
		return e.Advise(
			"The operation runs to its end, and nothing that rolls nodes or deletes starts after it until you retry")
	}
	return err
}

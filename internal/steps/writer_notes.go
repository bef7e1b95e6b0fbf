package steps

import (
	"cmp"
	"context"
	"errors"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/record"
)

// The record follows each write closely, for two reasons: an abort must hit only
// aksflow's own operation, and a drain that failed must not be repeated by the next worker.

// own returns the record's entry for the resource, and whether that is about this write.
func (w *writer) own() (api.Pending, bool) {
	entry, ok := record.PendingOn(&w.job.Config().Record, w.pool)
	return entry, ok && !w.deletesCluster() && (w.verb != tag || entry.Step == string(w.job.Step.Kind))
}

func (w *writer) noteAcceptance(ctx context.Context, operation string) error {
	if _, ok := w.own(); !ok {
		return nil
	}
	return w.job.amend(ctx, func(r *api.Record) { record.Accepted(r, w.pool, operation) })
}

// noteArrival takes a busy resource for the sign that a request which got no answer has arrived.
func (w *writer) noteArrival(ctx context.Context, v *azure.View) error {
	if entry, _ := w.own(); entry.State != api.WriteRetryable || entry.Failure != "" || entry.Operation != "" ||
		entry.Rejected || !w.met(v) && w.verb != remove {
		return nil
	}
	return w.noteAcceptance(ctx, "")
}

// noteRejection returns the request's error.
func (w *writer) noteRejection(ctx context.Context, err error) error {
	e, answered := errors.AsType[*azure.Error](err)
	if _, ok := w.own(); !ok || !answered || !e.Rejected() {
		return err
	}
	return cmp.Or(w.job.Amend(ctx, func(r *api.Record) { record.Rejected(r, w.pool) }), err)
}

// failedUnseen reports whether a broken resource is the end of a disruptive write that an earlier step or worker sent,
// or of somebody else's. Only the next plan may decide to send that again.
func (w *writer) failedUnseen(v *azure.View) bool {
	entry, ok := w.own()
	pol := w.job.Config().Policy()
	switch {
	case w.job.Step.Awaits:
		return true
	case w.ignoresFailure():
		return false
	case ok && w.job.Step.Kind.SwitchesPower() && plan.Kind(entry.Step).SwitchesPower(): // That drains nothing again.
		return false
	case w.job.Step.Kind == plan.StopPool: // It would resume what has failed, and hide that from the record.
		return true
	case !ok:
		return w.job.Step.Intact
	}
	return record.Overtaken(entry, v.Cluster.VersionOf(w.pool)) ||
		!w.repeats && record.Guarded(entry, &pol) && entry.State != api.WriteRetryable
}

// exhausted reports whether sending the write would repeat a drain that only a person may ask for again.
func (w *writer) exhausted() bool {
	entry, ok := w.own()
	return ok && record.Exhausted(entry) && !w.ignoresFailure() && !w.job.Step.Kind.SwitchesPower()
}

// leaveToPerson ends the step. It notes that the failure may pass, since Azure may have forgotten
// that by the next plan.
func (w *writer) leaveToPerson(ctx context.Context) error {
	if w.repeats {
		if err := w.job.amend(ctx, func(r *api.Record) { record.Release(r, w.pool) }); err != nil {
			return err
		}
	}
	return failure.Superseded("the operation has failed again, and each try drains nodes")
}

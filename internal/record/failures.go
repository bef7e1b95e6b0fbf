package record

import (
	"cmp"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/text"
)

// maxWriteFailure leaves room in the annotation for several pools that fail together.
const maxWriteFailure = 2000

// Fail notes why a write failed. Its Failure stays until the resource is healthy.
// A failure that may pass is sent again by itself.
func Fail(r *api.Record, write api.Pending, outcome api.Outcome) {
	if earlier, ok := PendingOn(r, write.Pool); !ok {
		write.Rejected = true // It failed before its request left.
		markPending(r, write)
	} else if earlier.State == api.WriteAborting || earlier.State == api.WriteAborted {
		return
	}
	change(r, write.Pool, func(w *api.Pending) {
		w.Failure, w.Fields = text.Clip(write.Failure, maxWriteFailure), write.Fields
		w.Retry = write.Retry
		w.State = api.WriteRetryable
		if outcome == api.OutcomeRefused {
			w.State = api.WriteFailed
		}
		if w.Rejected && len(w.Opened) > 0 { // Azure has none of it, so its undo must change nothing either.
			closeFields(r, w.Opened...)
			w.Opened = nil
		}
	})
}

// Release lets the write to one resource be sent again.
func Release(r *api.Record, pool string) {
	change(r, pool, func(w *api.Pending) { w.State = api.WriteRetryable })
}

// Grant is [Release] at a person's request, which starts the count of sends again.
func Grant(r *api.Record, pool string) {
	Release(r, pool)
	RestartCount(r, pool)
}

// RestartCount keeps the sends so far from counting against the next.
func RestartCount(r *api.Record, pool string) {
	change(r, pool, func(w *api.Pending) { w.Granted = w.Sends })
}

// maxSends is the send that was asked for, and one more.
const maxSends = 2

// Drains reports whether the write takes pods off nodes. Scaling down does, though no safeguard holds it by default.
func Drains(w api.Pending) bool {
	scalesDown := w.Risk == api.RiskDisrupts && w.Step == "UpdatePool"
	return scalesDown || !w.New && w.Risk != api.RiskHarmless && w.Risk != api.RiskDisrupts
}

// Exhausted reports whether the write drains nodes, and has been sent as often as it may be without a person.
func Exhausted(w api.Pending) bool { return Drains(w) && w.Sends-w.Granted >= maxSends }

// Guarded reports whether sending the write again after it has failed is for a person to ask.
func Guarded(w api.Pending, pol *policy.Policy) bool { return pol.Holds(w.Risk) || Drains(w) }

// Retry ends a halt, and lets every unfinished write be sent again.
func Retry(r *api.Record) {
	r.Halted = ""
	for _, w := range r.Pending {
		Grant(r, w.Pool)
	}
}

// RetryFailures is [Retry] for the writes that have failed, and for none that still runs.
func RetryFailures(r *api.Record) {
	r.Halted = ""
	for _, w := range r.Pending {
		if w.State != "" && w.State != api.WriteAborting {
			Grant(r, w.Pool)
		}
	}
}

// HandleRequests acts on a retry or an abort that is new. Of both together the abort wins, as the safer.
// A retry is for the failures that were known when it came, and for the given repairs.
func HandleRequests(r *api.Record, now api.Requests, repairs []string) {
	last := lastHandled(r)
	switch {
	case policy.Renewed(now.Abort, last.Abort):
		r.Halted, r.Repairs = api.HaltAborted, nil
		for _, w := range r.Pending {
			if w.State == "" || w.State == api.WriteRetryable {
				change(r, w.Pool, func(w *api.Pending) { w.State = api.WriteAborting })
			}
		}
	case policy.Renewed(now.Retry, last.Retry):
		r.Halted, r.Repairs = "", repairs
		for _, w := range r.Pending {
			if w.State != "" && policy.Renewed(now.Retry, w.Retry) {
				Grant(r, w.Pool)
			}
		}
	}
	if now != last {
		r.LastHandled = &now
	}
}

// HandleRetry acts on a retry that came during a run.
// Its author knew only of the failures that the run's last plan saw.
func HandleRetry(r *api.Record, now api.Requests) {
	if Aborts(r, now.Abort) {
		return // The next plan weighs the two.
	}
	repairs := r.Seen.FailedPools
	if r.Seen.Failed {
		repairs = withName(repairs, "")
	}
	HandleRequests(r, now, repairs)
}

func lastHandled(r *api.Record) api.Requests {
	return *cmp.Or(r.LastHandled, &api.Requests{Retry: r.Retried})
}

// Aborts reports whether an abort has been asked for and not yet carried out.
func Aborts(r *api.Record, request string) bool {
	return policy.Renewed(request, lastHandled(r).Abort) || slices.ContainsFunc(r.Pending, func(w api.Pending) bool {
		return w.State == api.WriteAborting
	})
}

// Aborted notes that aksflow's operation on the resource no longer runs.
func Aborted(r *api.Record, pool string) {
	change(r, pool, func(w *api.Pending) { w.State = api.WriteAborted })
}

// Halt keeps every step that rolls nodes or deletes from starting, until a retry.
func Halt(r *api.Record, why api.Halt) { r.Halted = cmp.Or(r.Halted, why) }

// IgnoreRetry makes a retry count as handled, without acting on it.
func IgnoreRetry(r *api.Record, retry string) {
	if last := lastHandled(r); last.Retry != retry {
		r.LastHandled = &api.Requests{Retry: retry, Abort: last.Abort}
	}
}

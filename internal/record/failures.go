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
	} else if earlier.Fate == api.FateAborting || earlier.Fate == api.FateAborted {
		return
	}
	change(r, write.Pool, func(w *api.Pending) {
		w.Fate, w.Failure, w.Fields = api.FateAgain, text.Clip(write.Failure, maxWriteFailure), write.Fields
		if outcome == api.OutcomeRefused {
			w.Fate = api.FateFailed
		}
	})
}

// Release lets the write to one resource be sent again.
func Release(r *api.Record, pool string) {
	change(r, pool, func(w *api.Pending) { w.Fate = api.FateAgain })
}

// Retry ends a halt, and lets every failed or aborted write be sent again.
func Retry(r *api.Record) {
	r.Halted = ""
	for _, w := range r.Pending {
		Release(r, w.Pool)
	}
}

// Heed acts on a retry or an abort that is new. Of both together the abort wins, as the safer.
func Heed(r *api.Record, now api.Requests) {
	last := heeded(r)
	switch {
	case policy.Renewed(now.Abort, last.Abort):
		r.Halted = api.HaltAborted
		for _, w := range r.Pending {
			if w.Fate == "" || w.Fate == api.FateAgain {
				change(r, w.Pool, func(w *api.Pending) { w.Fate = api.FateAborting })
			}
		}
	case policy.Renewed(now.Retry, last.Retry):
		Retry(r)
	}
	if now != last {
		r.Heeded = &now
	}
}

func heeded(r *api.Record) api.Requests { return *cmp.Or(r.Heeded, &api.Requests{Retry: r.Retried}) }

// Aborts reports whether an abort has been asked for and not yet carried out.
func Aborts(r *api.Record, request string) bool {
	return policy.Renewed(request, heeded(r).Abort) || slices.ContainsFunc(r.Pending, func(w api.Pending) bool { return w.Fate == api.FateAborting })
}

// Aborted notes that aksflow's operation on the resource no longer runs.
func Aborted(r *api.Record, pool string) {
	change(r, pool, func(w *api.Pending) { w.Fate = api.FateAborted })
}

// Halt keeps every step that rolls nodes or deletes from starting, until a retry.
func Halt(r *api.Record, why api.Halt) { r.Halted = cmp.Or(r.Halted, why) }

// See notes the cluster's state for people.
func See(r *api.Record, seen api.Seen) { r.Seen = seen }

// AcceptPolicies keeps the policy annotations that could be read.
func AcceptPolicies(r *api.Record, annotations map[string]string) { r.Policies = annotations }

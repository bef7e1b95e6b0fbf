package record

import (
	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
)

// KeepHashes comes before [Settle]. Settling changes every hash, so that no approval fits a later plan. If nobody has
// approved anything, that would only void the hash that a preview has just printed for the next edit.
func KeepHashes(r *api.Record, inheritedPrefix string) {
	unchanged := func(name string) bool { return r.Attempt.ControlDigests[name] == r.SettledControls[name] }
	if r.Approval.Value == "" && unchanged(api.AnnotationApprove) && unchanged(inheritedPrefix+api.AnnotationApprove) {
		r.WithoutApproval++
	}
}

// Settle notes that every edit has landed, and forgets what only the update needed. Dropping
// a pool that the spec lists removes it only from now on, so that no undo deletes somebody else's.
func Settle(r *api.Record, spec api.Spec, listed api.Names, retry string) {
	if pools := collect.Merge(listed.Pools, r.Owned.Pools); len(pools) > 0 {
		r.Owned.Pools = pools
	}
	r.Settled, r.Retried = &spec, retry
	r.Serial++
	r.UpdateRecord = api.UpdateRecord{}
	r.Hold = nil
	r.Imaging = api.Imaging{
		Request: r.Imaging.Request, Owed: r.Imaging.Owed, Withdrawn: r.Imaging.Withdrawn, Tried: r.Imaging.Tried,
	}
}

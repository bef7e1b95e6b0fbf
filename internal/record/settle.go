package record

import (
	"maps"

	"github.com/aksflow/aksflow/api"
)

// Settle notes that every edit has landed, and forgets what only the update needed. Dropping
// a pool that the spec lists removes it only from now on, so that no undo deletes somebody else's.
func Settle(r *api.Record, spec api.Spec, listed api.Names, retry string) {
	pools := map[string]api.PoolNames{}
	maps.Copy(pools, listed.Pools)
	if maps.Copy(pools, r.Owned.Pools); len(pools) > 0 {
		r.Owned.Pools = pools
	}
	r.Settled, r.Retried = &spec, retry
	r.Serial++
	r.UpdateRecord = api.UpdateRecord{}
	r.Hold = nil
	r.Imaging = api.Imaging{Request: r.Imaging.Request}
}

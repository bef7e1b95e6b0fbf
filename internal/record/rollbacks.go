package record

import (
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/policy"
)

// UsedUp reports whether an entry of the rollback annotation has done its work.
func UsedUp(r *api.Record, entry policy.Rollback) bool {
	return slices.Contains(r.RolledBack, entry.String())
}

// UseUp notes that the entries have, so that a stale form cannot roll a pool back again after its next upgrade.
func UseUp(r *api.Record, entries []policy.Rollback) {
	r.RolledBack = collect.Union(r.RolledBack, collect.Map(entries, policy.Rollback.String))
}

// OpenRollbacks returns the entries that have not.
func OpenRollbacks(r *api.Record, entries []policy.Rollback) []policy.Rollback {
	return collect.Filter(entries, func(entry policy.Rollback) bool { return !UsedUp(r, entry) })
}

package plan

import (
	"cmp"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/record"
)

// A pool or an IP range is ours if aksflow added it, if the spec listed it at the takeover from
// aks-operator, or if somebody has adopted or accepted it by command. So is one that an import had
// from the start, once a person has listed it.
// Whatever else a spec drops goes only with an approval.

// startHoldings fills in what a new record, or an earlier release's, lacks.
func (sit *situation) startHoldings() {
	r := &sit.Record
	if r.Ours == nil {
		r.Ours = record.HoldingsOf(r.Owned)
	}
	if r.Imported == nil && sit.spec.Imported {
		// Where a list has settled already, what it lacks may have come at any time since.
		r.Imported = &api.Holdings{}
		settled := cmp.Or(r.Settled, &api.Spec{})
		if settled.NodePools == nil {
			r.Imported.Pools = sit.Observed.PoolNames()
		}
		if settled.AuthorizedIPRanges == nil {
			r.Imported.IPRanges = sit.Observed.AuthorizedIPRanges
		}
	}
}

func (sit *situation) takeAsOurs(accepted []api.Field) {
	ours := *sit.Record.Ours
	for _, field := range accepted {
		if path := pathOf(field); path.isPool() && sit.listed(path.pool) != nil {
			ours.Pools = union(ours.Pools, []string{path.pool})
		} else if field == IPRangesField {
			ours.IPRanges = union(ours.IPRanges, sit.spec.AuthorizedIPRanges)
		}
	}
	sit.Record.Ours = &ours
}

// NotOurs is why the deletion of that pool waits for a person.
func NotOurs(pool string) string { return "aksflow did not add " + aks.ResourceName(pool) }

// IsOurs reports whether dropping the pool from the spec deletes it without an approval.
func IsOurs(r *api.Record, pool string) bool {
	return slices.Contains(cmp.Or(r.Ours, record.HoldingsOf(r.Owned)).Pools, pool)
}

package plan

import (
	"cmp"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/record"
)

// Listed returns the names that a spec lists.
func Listed(spec api.Spec) api.Names {
	spec = aks.Normalize(spec)
	names := api.Names{
		Tags: collect.Keys(spec.Tags), IPRanges: spec.AuthorizedIPRanges, Pools: map[string]api.PoolNames{},
	}
	for _, pool := range spec.NodePools {
		names.Pools[pool.Name] = api.PoolNames{
			Labels: collect.Keys(pool.NodeLabels), Taints: aks.TaintKeys(pool.NodeTaints),
		}
	}
	return names
}

// TakesOverField reports whether the spec gives a value to a list that had
// settled as unmanaged. Rancher's form then saves "all that Azure has, less what
// the user removed", so what it showed counts as listed.
func TakesOverField(r *api.Record, spec api.Spec) bool {
	was := r.Settled
	return was != nil && (was.NodePools == nil && spec.NodePools != nil ||
		was.Tags == nil && spec.Tags != nil ||
		was.AuthorizedIPRanges == nil && spec.AuthorizedIPRanges != nil)
}

// NoteShown keeps what Rancher showed when a list first got a value.
// Only its form saves all that it showed, less what a person removed.
// So only there does leaving out a tag, a label or a taint remove it, and leaving out an import's
// pool confirm its deletion.
func NoteShown(r *api.Record, spec api.Spec, from *api.Provenance) {
	var shown api.Names
	if from != nil && from.Upstream != nil {
		shown = Listed(*from.Upstream)
		if !slices.Contains(from.FromForm, TagsField) {
			shown.Tags = nil
		}
		if !slices.Contains(from.FromForm, PoolsField) {
			for pool := range shown.Pools {
				shown.Pools[pool] = api.PoolNames{}
			}
		} else if spec.Imported && r.Settled.NodePools == nil && spec.NodePools != nil {
			record.ConfirmDeletion(r, keep(collect.Keys(shown.Pools), func(pool string) bool {
				return FindPool(spec.NodePools, pool) == nil
			})...)
		}
	}
	r.Shown = &shown
}

// ownedNames returns what the spec may remove by not listing it.
func ownedNames(r *api.Record, spec api.Spec) api.Names {
	owned := r.Owned
	if was, shown := r.Settled, r.Shown; was != nil && shown != nil {
		if was.Tags == nil {
			owned.Tags = collect.Union(owned.Tags, shown.Tags)
		}
		if was.AuthorizedIPRanges == nil {
			owned.IPRanges = collect.Union(owned.IPRanges, shown.IPRanges)
		}
		if was.NodePools == nil {
			owned.Pools = collect.Merge(shown.Pools, r.Owned.Pools)
		}
	}
	if spec.Tags == nil {
		owned.Tags = nil
	}
	if spec.AuthorizedIPRanges == nil {
		owned.IPRanges = nil
	}
	if spec.NodePools == nil {
		owned.Pools = nil
	}
	return owned
}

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
		if path := pathOf(field); path.isPool() && sit.lists(path.pool) {
			ours.Pools = collect.Union(ours.Pools, []string{path.pool})
		} else if field == IPRangesField {
			ours.IPRanges = collect.Union(ours.IPRanges, sit.spec.AuthorizedIPRanges)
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

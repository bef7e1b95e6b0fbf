package plan

import (
	"maps"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/record"
)

// Listed returns the names that a spec lists.
func Listed(spec api.Spec) api.Names {
	spec = aks.Normalize(spec)
	names := api.Names{Tags: keys(spec.Tags), IPRanges: spec.AuthorizedIPRanges, Pools: map[string]api.PoolNames{}}
	for _, pool := range spec.NodePools {
		names.Pools[pool.Name] = api.PoolNames{Labels: keys(pool.NodeLabels), Taints: aks.TaintKeys(pool.NodeTaints)}
	}
	return names
}

// TakesOverField reports whether the spec gives a value to a list that had
// settled as unmanaged. Rancher's form then saves "all that Azure has, less what
// the user removed", so what it showed counts as listed.
func TakesOverField(record *api.Record, spec api.Spec) bool {
	was := record.Settled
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
		} else if spec.Imported && r.Settled.NodePools == nil {
			record.ConfirmDeletion(r, keep(keys(shown.Pools), func(pool string) bool {
				return FindPool(spec.NodePools, pool) == nil
			})...)
		}
	}
	record.NoteShown(r, &shown)
}

// shownAndDropped returns the entries that a first list leaves out, of those that Rancher showed.
func (c *classification) shownAndDropped() []api.Field {
	was, shown := c.Record.Settled, c.Record.Shown
	if was == nil || shown == nil {
		return nil
	}
	return keep(entriesOf(*shown), func(field api.Field) bool {
		_, handled := c.Record.Fields.Handled[field]
		first := was.NodePools == nil && pathOf(field).pool != "" || was.Tags == nil && pathOf(field).isTag()
		return first && !handled && c.values[field] == ""
	})
}

// ownedNames returns what the spec may remove by not listing it.
func ownedNames(record *api.Record, spec api.Spec) api.Names {
	owned := record.Owned
	if was, shown := record.Settled, record.Shown; was != nil && shown != nil {
		if was.Tags == nil {
			owned.Tags = union(owned.Tags, shown.Tags)
		}
		if was.AuthorizedIPRanges == nil {
			owned.IPRanges = union(owned.IPRanges, shown.IPRanges)
		}
		if was.NodePools == nil {
			owned.Pools = map[string]api.PoolNames{}
			maps.Copy(owned.Pools, shown.Pools)
			maps.Copy(owned.Pools, record.Owned.Pools)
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

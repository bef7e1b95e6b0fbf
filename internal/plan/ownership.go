package plan

import (
	"maps"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/text"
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
func (p *planner) shownAndDropped() []api.Field {
	was, shown := p.Record.Settled, p.Record.Shown
	if was == nil || shown == nil {
		return nil
	}
	return keep(entriesOf(*shown), func(field api.Field) bool {
		_, handled := p.Record.Fields.Handled[field]
		first := was.NodePools == nil && pathOf(field).pool != "" || was.Tags == nil && pathOf(field).isTag()
		return first && !handled && p.values[field] == ""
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

// claim brings the record up to date with a valid plan. It owns what the spec
// lists, and what was dropped for as long as Azure still has it.
func (p *planner) claim(plan *Plan) {
	live := p.Observed
	if live == nil {
		live = &aks.Cluster{}
	}
	names := Listed(p.spec)
	names.Tags = union(names.Tags, keep(p.owned.Tags, func(key string) bool {
		return containsFold(keys(live.Tags), key) && !containsFold(names.Tags, key)
	}))
	names.IPRanges = union(names.IPRanges, common(p.owned.IPRanges, live.AuthorizedIPRanges))

	for _, want := range p.spec.NodePools {
		had, owned := p.owned.Pools[want.Name]
		if !owned && p.source(want.Name) != nil {
			// Somebody else's pool becomes ours only when the edit that lists it
			// settles. Otherwise undoing an edit that Azure refused would delete it.
			delete(names.Pools, want.Name)
			continue
		}
		labels, taints := p.liveNames(want.Name)
		now := names.Pools[want.Name]
		now.Labels = union(now.Labels, common(had.Labels, labels))
		if want.NodeTaints != nil {
			now.Taints = union(now.Taints, common(had.Taints, taints))
		}
		names.Pools[want.Name] = now
	}
	for name, had := range p.owned.Pools {
		if p.listed(name) == nil && p.source(name) != nil {
			names.Pools[name] = had
		}
	}
	p.record.Owned = names

	p.claimRotations(plan)
	p.claimHoldings(plan)
	plan.Report.ForeignPools = union(plan.Report.ForeignPools, p.foreignAmongListed())
	p.record.Report = plan.Report
}

// liveNames returns the keys of the labels and taints on a pool and its temporary pool.
func (p *planner) liveNames(name string) (labels, taints []string) {
	if p.Observed == nil {
		return nil, nil
	}
	for _, pool := range []*aks.Pool{p.Observed.Pool(name), p.temporary(name)} {
		if pool != nil {
			labels, taints = union(labels, keys(pool.NodeLabels)), union(taints, aks.TaintKeys(pool.NodeTaints))
		}
	}
	return labels, taints
}

func common(a, b []string) []string {
	return keep(a, func(s string) bool { return slices.Contains(b, s) })
}

// reportRebuiltRecord says why an edit that came with the loss of the record may have removed nothing.
func (p *planner) reportRebuiltRecord() {
	var kept []string
	for _, pool := range p.report.ForeignPools {
		kept = append(kept, "node pool ["+pool+"]")
	}
	for _, tag := range p.report.ForeignTags {
		kept = append(kept, "tag ["+tag+"]")
	}
	if p.Record.Rebuilt && kept != nil {
		p.drift("the annotation %s was removed or replaced, so aksflow does not know whether an earlier spec listed %s, "+
			"and has not removed them. "+
			"To remove a pool, adopt it and drop it again. To remove a tag, use aksflow set", api.AnnotationRecord,
			text.List(kept, 10))
	}
}

package edit

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/settings"
)

// A list that the spec lacks is started from what Azure has. Rancher's form shows
// all of that, so whatever a first list leaves out would be removed.

func (p *Proposal) changeTags(changes map[string]*string) {
	if len(changes) == 0 {
		return
	} else if p.after.Tags == nil {
		p.after.Tags = labels.Merge(nil, p.live.Tags)
	}
	for _, key := range slices.Sorted(maps.Keys(changes)) {
		maps.DeleteFunc(p.after.Tags, func(other, _ string) bool { return strings.EqualFold(other, key) })
		if value := changes[key]; value != nil {
			p.after.Tags[key] = *value
			p.named = append(p.named, plan.TagField(key))
		} else if collect.ContainsFold(collect.Keys(p.live.Tags), key) {
			// Leaving it out is no edit unless it was listed, and had landed.
			plan.Ask(&p.request, plan.TagField(key), p.after.Spec, &settings.Document{})
		}
	}
}

func (p *Proposal) changeIPRanges(c v1alpha1.IPRangeChange) {
	if len(c.Add)+len(c.Remove) == 0 {
		return
	}
	// A list replaces Azure's, so it starts from that one, with any edit that is still on its way.
	listed, inAzure := rangeSet(p.after.AuthorizedIPRanges), rangeSet(p.live.AuthorizedIPRanges)
	settled := rangeSet(cmp.Or(record.Baseline(&p.config.Record), &api.Spec{}).AuthorizedIPRanges)
	before := inAzure
	if len(before) == 0 { // Those whom the spec lets in reach an open server too, and must not be locked out.
		before = listed
	} else if len(listed) > 0 {
		before = before.Union(listed.Difference(settled)).Difference(settled.Difference(listed))
	}
	added, removed := rangeSet(c.Add), rangeSet(c.Remove)
	after := before.Union(added).Difference(removed)
	if after.Equal(before) && !listed.HasAny(sets.List(removed)...) && inAzure.IsSuperset(added) {
		return
	}
	p.named = append(p.named, plan.IPRangesField)
	if len(p.live.AuthorizedIPRanges) == 0 && len(after) > 0 {
		p.Notes = append(p.Notes, "the API server is open to every address now. "+
			"Afterwards only these ranges reach it, so make sure that Rancher and you are in them")
	}
	if gone := sets.List(listed.Difference(after).Difference(removed)); len(gone) > 0 {
		p.note("somebody has removed %s in Azure, so the spec loses that too. To keep it, add it with --add-ip",
			strings.Join(gone, ", "))
	}
	p.after.AuthorizedIPRanges = sets.List(after)
}

func rangeSet(ranges []string) sets.Set[string] {
	return sets.New(aks.Normalize(api.Spec{AuthorizedIPRanges: ranges}).AuthorizedIPRanges...)
}

func (p *Proposal) changePools(c *v1alpha1.Change) error {
	if len(c.Pools)+len(c.AddPools)+len(c.RemovePools) > 0 && p.after.NodePools == nil {
		p.listPools(func(*aks.Pool) bool { return true })
	}
	for _, name := range c.RemovePools {
		if !p.lists(name) && p.live.Pool(name) != nil {
			return p.unlisted(name)
		}
		p.dropPool(name)
	}
	for _, change := range c.Pools {
		if change.Set.VMSize == "" && change.Set.Count == nil { // An upgrade lists the pools that it is for.
			p.listPools(func(pool *aks.Pool) bool { return pool.Name == change.Match.Name })
		}
		if name := change.Match.Name; name != "" && !p.lists(name) {
			return p.unlisted(name)
		}
		for i := range p.after.NodePools {
			if err := p.changePool(&p.after.NodePools[i], change); err != nil {
				return err
			}
		}
	}
	for _, pool := range c.AddPools {
		if slices.ContainsFunc(p.after.NodePools, func(has api.NodePool) bool {
			return has.Name == pool.Name && strings.EqualFold(has.VMSize, pool.VMSize)
		}) {
			p.named = append(p.named, plan.PoolField(pool.Name))
			continue
		} else if p.lists(pool.Name) || p.live.Pool(pool.Name) != nil {
			return failure.Refused("the cluster has a node pool [%s] already", pool.Name)
		}
		// Rancher's form needs a mode and a version.
		pool.Mode = cmp.Or(pool.Mode, api.ModeUser)
		pool.OrchestratorVersion = cmp.Or(pool.OrchestratorVersion, p.live.KubernetesVersion)
		p.after.NodePools = append(p.after.NodePools, pool)
	}
	return nil
}

func (p *Proposal) dropPool(name string) {
	p.after.NodePools = slices.DeleteFunc(p.after.NodePools, func(pool api.NodePool) bool { return pool.Name == name })
}

func (p *Proposal) changePool(pool *api.NodePool, c v1alpha1.PoolChange) error {
	if !c.Match.Matches(pool) || c.Match.Name == "" && p.vanished(pool.Name) {
		return nil
	}
	switch {
	case c.Set.Count == nil:
	case c.Match.Name != "" || !p.autoscales(pool):
		count := strconv.FormatInt(*c.Set.Count, 10)
		if err := p.changeField(plan.PoolField(pool.Name, plan.CountName), count); err != nil {
			return err
		}
	default:
		p.lack("node pool [%s] autoscales, so its count is left alone", pool.Name)
	}
	if c.Set.VMSize != "" {
		pool.VMSize = c.Set.VMSize
		p.named = append(p.named, plan.PoolField(pool.Name, plan.SizeName))
	}
	return nil
}

// autoscales goes by Azure too, unless this change or an edit that is on its way may turn autoscaling off.
func (p *Proposal) autoscales(pool *api.NodePool) bool {
	inAzure := ptr.Deref(cmp.Or(p.live.Pool(pool.Name), &aks.Pool{}).EnableAutoScaling, false)
	named := slices.Contains(p.named, plan.PoolField(pool.Name, plan.AutoscalingName))
	return ptr.Deref(pool.EnableAutoScaling, inAzure) || inAzure && p.config.Settled() && !named
}

// vanished reports whether a pool was deleted in Azure.
// An edit of it would add it again, which a change for all pools does not ask for.
func (p *Proposal) vanished(name string) bool {
	r := &p.config.Record
	comesBack := record.Rotating(r, name) || slices.Contains(r.Repairs, name) || slices.Contains(r.Added, name)
	return p.live.Pool(name) == nil && !comesBack && r.Settled != nil && plan.FindPool(r.Settled.NodePools, name) != nil
}

func (p *Proposal) lists(name string) bool {
	return plan.FindPool(p.after.NodePools, name) != nil
}

func (p *Proposal) unlisted(name string) error {
	if entry := record.ReplacementOf(&p.config.Record, name); entry != nil && p.lists(entry.With) {
		return failure.Refused("node pool [%s] is being replaced by [%s]. To keep it, run aksflow undo %s", name,
			entry.With, p.Name)
	}
	if p.live.Pool(name) != nil {
		return failure.Refused("the spec does not list node pool [%s]. Run aksflow adopt %s %[1]s first", name, p.Name)
	}
	return failure.Refused("the cluster has no node pool [%s]; it has %s", name, strings.Join(p.live.PoolNames(), ", "))
}

// listPools adds to the spec the pools that a change for all of them is about. That does not make them ours to delete.
func (p *Proposal) listPools(concerned func(*aks.Pool) bool) {
	first := p.after.NodePools == nil
	if first && !slices.ContainsFunc(p.live.Pools, func(pool aks.Pool) bool { return concerned(&pool) }) {
		return
	}
	r := &p.config.Record
	for _, pool := range p.live.Pools {
		_, owned := r.Owned.Pools[pool.Name]
		// A replacement that is given up leaves its old pool, which the settled spec then lacks already.
		stayed := r.Settled != nil && r.Settled.NodePools != nil && plan.FindPool(r.Settled.NodePools, pool.Name) == nil &&
			!slices.Contains(r.Added, pool.Name)
		dropped := owned && !stayed
		temporary := record.OwnerOf(r, pool.Name) != pool.Name || record.ReplacementOf(r, pool.Name) != nil
		goes := !first && dropped || temporary || pool.State == aks.Deleting ||
			plan.FindPool(p.before.NodePools, pool.Name) != nil
		if p.lists(pool.Name) || goes || !first && !concerned(&pool) {
			continue
		}
		p.after.NodePools = append(p.after.NodePools, *pool.DeepCopy())
		if !first {
			p.note("the spec did not list node pool [%s], and lists it from now on", pool.Name)
		}
	}
}

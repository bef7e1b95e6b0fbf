package plan

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/settings"
)

// askedOf returns a listed pool with only the fields that are edits.
func (p *planner) askedOf(want api.NodePool) api.NodePool {
	name := want.Name
	asked := aks.PoolFields.Where(func(field string) bool { return p.asks(PoolField(name, field)) }).Pick(want)
	asked.Name, asked.NodeLabels = name, maps.Clone(want.NodeLabels)
	maps.DeleteFunc(asked.NodeLabels, func(key, _ string) bool { return !p.asks(PoolField(name, labelsName, key)) })
	asked.NodeTaints = slices.DeleteFunc(slices.Clone(want.NodeTaints), func(taint string) bool {
		return !p.asks(PoolField(name, taintsName, aks.TaintKey(taint)))
	})
	if len(asked.NodeTaints) == 0 {
		asked.NodeTaints = nil
	}
	return aks.NormalizePool(asked)
}

// askedSettings returns the settings that are edits.
func (p *planner) askedSettings(scope settings.Scope, name string, set settings.Set) settings.Set {
	return set.Where(func(s settings.Setting) bool { return p.asks(settingField(scope, name, s)) })
}

// askedOfCluster returns the cluster's own settings that are edits.
func (p *planner) askedOfCluster() settings.Set {
	return p.askedSettings(settings.Cluster, "", p.Policy.Settings.Cluster())
}

// editsOf returns the edits of a pool, or of the cluster for "", in order.
func (p *planner) editsOf(pool string) []api.Field {
	if p.editsByPool == nil {
		p.editsByPool = map[string][]api.Field{}
		for _, field := range sets.List(p.edits) {
			name := pathOf(field).pool
			p.editsByPool[name] = append(p.editsByPool[name], field)
		}
	}
	return p.editsByPool[pool]
}

// drops returns the keys of the tags, or of a pool's labels or taints, that an edit removes and Azure still has.
func (p *planner) drops(pool, name string, live []string) (dropped []string) {
	for _, field := range p.editsOf(pool) {
		path := pathOf(field)
		i := slices.IndexFunc(live, func(key string) bool {
			return key == path.key || path.isTag() && strings.EqualFold(key, path.key)
		})
		if i >= 0 && path.name == name && p.values[field] == "" && p.removes(path) && p.mayRemove(field) {
			dropped = append(dropped, live[i])
		}
	}
	return sortedSet(dropped)
}

// mayRemove reports whether a spec has listed the entry, or a command has named it.
func (p *planner) mayRemove(field api.Field) bool {
	path := pathOf(field)
	owned := p.owned.Pools[path.pool]
	listed := path.isTag() && containsFold(p.owned.Tags, path.key) ||
		path.name == labelsName && slices.Contains(owned.Labels, path.key) ||
		path.name == taintsName && slices.Contains(owned.Taints, path.key)
	return listed || path.isTag() && slices.Contains(p.Record.Fields.Open, field)
}

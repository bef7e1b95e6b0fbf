package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/settings"
)

// askedOf returns a listed pool with only the fields that are edits.
func (c *classification) askedOf(want api.NodePool) api.NodePool {
	name := want.Name
	asked := aks.PoolFields.Where(func(field string) bool { return c.asks(PoolField(name, field)) }).Pick(want)
	asked.Name, asked.NodeLabels = name, maps.Clone(want.NodeLabels)
	maps.DeleteFunc(asked.NodeLabels, func(key, _ string) bool { return !c.asks(PoolField(name, LabelsName, key)) })
	asked.NodeTaints = slices.DeleteFunc(slices.Clone(want.NodeTaints), func(taint string) bool {
		return !c.asks(PoolField(name, TaintsName, aks.TaintKey(taint)))
	})
	if len(asked.NodeTaints) == 0 {
		asked.NodeTaints = nil
	}
	return aks.NormalizePool(asked)
}

// askedSettings returns the settings that are edits.
func (c *classification) askedSettings(scope settings.Scope, name string, set settings.Set) settings.Set {
	asked := set.Where(func(s settings.Setting) bool { return c.asks(settingField(scope, name, s)) })
	return c.adapted(scope, name, asked)
}

// adapted returns the settings as [classification.adaptSettings] has left them.
func (c *classification) adapted(scope settings.Scope, name string, set settings.Set) settings.Set {
	return collect.Map(set, func(s settings.Setting) settings.Setting {
		if one, known := c.settings[settingField(scope, name, s)]; known && scope != settings.Pools {
			return one
		}
		return s
	})
}

// askedOfCluster returns the cluster's own settings that are edits.
func (c *classification) askedOfCluster() settings.Set {
	return c.askedSettings(settings.Cluster, "", c.Policy.Settings.Cluster())
}

// drops returns the keys of the tags, or of a pool's labels or taints, that an edit removes and Azure still has.
func (c *classification) drops(pool, name string, live []string) (dropped []string) {
	for _, field := range c.editsByPool[pool] {
		path := pathOf(field)
		i := slices.IndexFunc(live, func(key string) bool {
			return key == path.key || path.isTag() && strings.EqualFold(key, path.key)
		})
		if i >= 0 && path.name == name && c.values[field] == "" && c.removes(path) && c.mayRemove(field) {
			dropped = append(dropped, live[i])
		}
	}
	return collect.Union(dropped)
}

// mayRemove reports whether a spec has listed the entry, or a command has named it.
func (c *classification) mayRemove(field api.Field) bool {
	path := pathOf(field)
	owned := c.owned.Pools[path.pool]
	listed := path.isTag() && collect.ContainsFold(c.owned.Tags, path.key) ||
		path.name == LabelsName && slices.Contains(owned.Labels, path.key) ||
		path.name == TaintsName && slices.Contains(owned.Taints, path.key)
	return listed || slices.Contains(c.Record.Fields.Open, field)
}

// asksFor reports whether this update is about the pool: it has an edit of it, or an unfinished write to it.
func (c *classification) asksFor(want api.NodePool) bool {
	// A setting may be meant for every pool that there is.
	inSpec := func(field api.Field) bool { return pathOf(field).scope == "" }
	return slices.ContainsFunc(c.editsByPool[want.Name], inSpec) || c.pending(want.Name) || c.temporary(want.Name) != nil
}

package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/settings"
)

// noteFields gives each step the edits that it writes, and those that are in Azure once it has succeeded.
func (d *draft) noteFields(ordered stages) {
	later := sets.New[api.Field]()
	for i, stage := range slices.Backward(ordered) {
		for _, step := range stage {
			step.Opens = d.writtenBy(step)
			// The next plan sees to the rest, and follows the last stage at once.
			pool := step.owner
			if step.Pool.Name == "" && i == len(ordered)-1 || d.temporary(pool) != nil || d.standIns[pool] != "" ||
				step.replaced {
				continue
			}
			for _, field := range step.Opens {
				if pathOf(field).pool == pool && !later.Has(field) {
					step.Lands = withValue(step.Lands, field, d.values[field])
				}
			}
		}
		for _, step := range stage {
			later.Insert(step.Opens...)
		}
	}
}

// writtenBy returns the edits that a step is about.
func (c *classification) writtenBy(s *Step) []api.Field {
	edits := c.editsByPool[s.owner]
	among := func(names ...api.Field) []api.Field {
		return keep(edits, func(field api.Field) bool { return slices.Contains(names, field) })
	}
	switch s.Kind {
	case AddPool, DeletePool:
		return edits
	case UpdatePool:
		return keep(edits, func(field api.Field) bool { return writes(&s.Pool, field) })
	case UpgradePool, RollBackPool:
		return among(PoolField(s.Pool.Name, VersionName))
	case UpdateTags:
		return keep(edits, func(field api.Field) bool { return pathOf(field).isTag() })
	case UpdateRouting:
		return among(addOnRoutingField, routingField)
	case UpdateMonitoring:
		return among(monitoringField, workspaceGroupField, workspaceNameField)
	case UpdateIPRanges:
		return among(IPRangesField)
	case UpdateSettings:
		return keep(edits, func(field api.Field) bool {
			return pathOf(field).scope == settings.Cluster && s.Cluster.Settings.Has(c.settings[field]) ||
				hasField(s.Changes, string(field))
		})
	case UpgradeControlPlane:
		written := among(VersionField)
		for _, pool := range c.spec.NodePools {
			if field := PoolField(pool.Name, VersionName); s.Cluster.WithPools && c.asks(field) {
				written = append(written, field)
			}
		}
		return written
	}
	return nil
}

// writes reports whether the edit sets or removes a field of its pool.
func writes(e *aks.PoolEdit, field api.Field) bool {
	switch path := pathOf(field); {
	case path.scope != "":
		return slices.ContainsFunc(e.Settings, func(s settings.Setting) bool { return s.Name() == path.name })
	case path.name == LabelsName:
		_, set := e.NodeLabels[path.key]
		return set || slices.Contains(e.DropLabels, path.key)
	case path.name == TaintsName:
		return slices.Contains(aks.TaintKeys(e.NodeTaints), path.key) || slices.Contains(e.DropTaints, path.key)
	default:
		return members(e.NodePool)[path.name] != nil
	}
}

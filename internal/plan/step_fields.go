package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/settings"
)

// noteFields gives each step the edits that it writes, and those that are in Azure once it has succeeded.
func (p *planner) noteFields() {
	later := sets.New[api.Field]()
	for i, stage := range slices.Backward(p.stages) {
		for j := range stage {
			step := &stage[j]
			step.Opens = p.writtenBy(step)
			// The next plan sees to the rest, and follows the last stage at once.
			pool := p.ownerOf(step.Pool.Name)
			if step.Pool.Name == "" && i == len(p.stages)-1 || p.temporary(pool) != nil || p.standIns[pool] != "" ||
				step.replaced {
				continue
			}
			for _, field := range step.Opens {
				if pathOf(field).pool == pool && !later.Has(field) {
					step.Lands = withValue(step.Lands, field, p.values[field])
				}
			}
		}
		for _, step := range stage {
			later.Insert(step.Opens...)
		}
	}
}

func withValue(all map[api.Field]string, field api.Field, value string) map[api.Field]string {
	if all == nil {
		all = map[api.Field]string{}
	}
	all[field] = value
	return all
}

// writtenBy returns the edits that a step is about.
func (p *planner) writtenBy(s *Step) []api.Field {
	edits := p.editsOf(p.ownerOf(s.Pool.Name))
	among := func(names ...api.Field) []api.Field {
		return slices.DeleteFunc(slices.Clone(edits), func(field api.Field) bool { return !slices.Contains(names, field) })
	}
	switch s.Kind {
	case AddPool, DeletePool:
		return edits
	case UpdatePool:
		return slices.DeleteFunc(slices.Clone(edits), func(field api.Field) bool { return !writes(&s.Pool, field) })
	case UpgradePool, RollBackPool:
		return among(PoolField(s.Pool.Name, VersionName))
	case UpdateTags:
		return slices.DeleteFunc(slices.Clone(edits), func(field api.Field) bool { return !pathOf(field).isTag() })
	case UpdateRouting:
		return among(addOnRoutingField, routingField)
	case UpdateMonitoring:
		return among(monitoringField, workspaceGroupField, workspaceNameField)
	case UpdateIPRanges:
		return among(IPRangesField)
	case UpdateSettings:
		return among(settingFields(settings.Cluster, "", s.Cluster.Settings)...)
	case UpgradeControlPlane:
		written := among(VersionField)
		for _, pool := range p.spec.NodePools {
			if field := PoolField(pool.Name, VersionName); s.Cluster.WithPools && p.asks(field) {
				written = append(written, field)
			}
		}
		return written
	}
	return nil
}

func settingFields(scope settings.Scope, name string, set settings.Set) (fields []api.Field) {
	for _, s := range set {
		fields = append(fields, settingField(scope, name, s))
	}
	return fields
}

// writes reports whether the edit sets or removes a field of its pool.
func writes(e *aks.PoolEdit, field api.Field) bool {
	switch path := pathOf(field); {
	case path.scope != "":
		return slices.ContainsFunc(e.Settings, func(s settings.Setting) bool { return s.Name() == path.name })
	case path.name == labelsName:
		_, set := e.NodeLabels[path.key]
		return set || slices.Contains(e.DropLabels, path.key)
	case path.name == taintsName:
		return slices.Contains(aks.TaintKeys(e.NodeTaints), path.key) || slices.Contains(e.DropTaints, path.key)
	default:
		picked := aks.PoolFields.Where(func(name string) bool { return name == path.name }).Pick(e.NodePool)
		return len(poolInput(picked)) > 0
	}
}

package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/record"
)

// specPart is one field that an edit has changed. A pool's taints count as one.
type specPart struct {
	field api.Field
	undo  func(*api.Spec)
}

func (part specPart) is(other specPart) bool { return part.field == other.field }

// caused reports whether the part is what a failed write was about.
func (part specPart) caused(w api.Pending) bool {
	path, written := pathOf(part.field), strings.Split(w.Fields, ",")
	direct := w.Pool == path.pool && (path.isPool() || collect.ContainsFold(written, path.label()))
	byRotation := w.Pool != path.pool && slices.Contains(written, rotates(path.pool)) && rotatedFields.Has(path.name)
	return w.State == api.WriteFailed && (direct || byRotation)
}

// rotates stands among a step's fields for the pool that it replaces.
func rotates(pool string) string { return "replaces " + pool }

// Fields names what the step changes, in the terms of a spec, for [api.Pending].
func (s *Step) Fields() string {
	fields := collect.Map(s.Changes, func(change api.Change) string {
		return strings.Replace(change.Field, "webAppRouting", "httpApplicationRouting", 1)
	})
	if s.Pool.CopyOf != "" {
		fields = append(fields, rotates(s.Pool.CopyOf))
	}
	return strings.Join(fields, ",")
}

// editedParts lists the differences between the spec and the one that the edit started from. Each is undone
// to what Azure has now, if an earlier edit of this update may have put it there, and else to the old value.
func (sit *situation) editedParts() []specPart {
	now, base, live := sit.Spec, *record.Baseline(&sit.Record), sit.Observed.Spec
	if sit.Observed.State.Broken() {
		live = api.Spec{KubernetesVersion: live.KubernetesVersion} // It shows what failed.
	}
	oldPools := base.NodePools
	now.NodePools, base.NodePools = nil, nil
	parts := fieldParts(leaves("", now), leaves("", base), leaves("", live))

	if oldPools == nil && sit.Spec.NodePools != nil {
		for _, pool := range sit.Observed.Pools { // The form has listed them all.
			oldPools = append(oldPools, pool.NodePool)
		}
	}
	for i, want := range sit.Spec.NodePools {
		old := FindPool(oldPools, want.Name)
		if old == nil && sit.written(want.Name) && sit.Observed.StateOf(want.Name) == aks.Succeeded &&
			sit.Observed.Pool(want.Name) != nil {
			old = &sit.Observed.Pool(want.Name).NodePool // This update has added it.
		}
		if old == nil || FindPool(sit.Spec.NodePools[:i], want.Name) != nil {
			parts = append(parts, specPart{field: PoolField(want.Name), undo: func(s *api.Spec) {
				s.NodePools = withoutLast(s.NodePools, want.Name)
			}})
			continue
		}
		pool := PoolField(want.Name) + "."
		parts = append(parts, fieldParts(leaves(pool, want), leaves(pool, *old), leaves(pool, sit.applied(want.Name)))...)
	}
	for _, old := range oldPools {
		if sit.Spec.NodePools != nil && FindPool(sit.Spec.NodePools, old.Name) == nil && sit.source(old.Name) != nil {
			if live := sit.source(old.Name).OrchestratorVersion; aks.Rises(live, old.OrchestratorVersion) {
				old.OrchestratorVersion = live // It has been rolled back since.
			}
			parts = append(parts, specPart{field: PoolField(old.Name), undo: func(s *api.Spec) {
				s.NodePools = append(s.NodePools, old)
			}})
		}
	}
	return parts
}

// applied returns what this update is known to have given the pool.
func (sit *situation) applied(name string) api.NodePool {
	switch live := sit.Observed.Pool(name); {
	case live == nil:
		return api.NodePool{}
	case live.State.Broken() || live.Stopped || sit.rotating(name) || !sit.written(name):
		return api.NodePool{OrchestratorVersion: live.OrchestratorVersion}
	default:
		return live.NodePool
	}
}

func withoutLast(pools []api.NodePool, name string) []api.NodePool {
	for i, pool := range slices.Backward(pools) {
		if pool.Name == name {
			return slices.Delete(pools, i, i+1)
		}
	}
	return pools
}

// fieldParts compares a cluster's or a pool's fields as JSON, so that no field needs code here.
func fieldParts(now, base, applied values) (parts []specPart) {
	for _, field := range fieldsOf(now, base) {
		value := cmp.Or(applied[field], base[field])
		// A version that is back at the old one is a change too, if Azure has moved on.
		lowered := pathOf(field).isVersion() && applied[field] != "" && now[field] != ""
		if now[field] != value && (now[field] != base[field] || lowered) {
			parts = append(parts, specPart{field, func(s *api.Spec) { SetValue(s, field, value) }})
		}
	}
	return parts
}

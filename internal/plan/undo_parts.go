package plan

import (
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/record"
)

// specPart is one thing that an edit has changed: a field, a tag, a label, or whether a pool is listed.
type specPart struct {
	// pool is "" for the cluster. field is named as in a [api.Change], and is "" for a whole pool.
	pool, field string
	undo        func(*api.Spec)
}

func (part specPart) is(other specPart) bool {
	return part.pool == other.pool && part.field == other.field
}

// caused reports whether the part is what a failed write was about.
func (part specPart) caused(w api.Pending) bool {
	if w.State != api.WriteFailed {
		return false
	}
	fields := strings.Split(w.Fields, ",")
	return w.Pool == part.pool && (part.field == "" || containsFold(fields, part.field)) ||
		w.Pool != part.pool && part.pool != "" && slices.Contains(fields, rotates(part.pool)) && hasFixedField(part.field)
}

func hasFixedField(name string) bool {
	return aks.PoolFields.Changed(aks.ByRotation).Has(name)
}

// rotates stands among a step's fields for the pool that it replaces.
func rotates(pool string) string { return "replaces " + pool }

// Fields names what the step changes, in the terms of a spec, for [api.Pending].
func (s *Step) Fields() string {
	var fields []string
	for _, change := range s.Changes {
		fields = append(fields, strings.Replace(change.Field, "webAppRouting", "httpApplicationRouting", 1))
	}
	if s.Pool.CopyOf != "" {
		fields = append(fields, rotates(s.Pool.CopyOf))
	}
	return strings.Join(fields, ",")
}

// editedParts lists the differences between the spec and the one that the edit started from. Each is undone
// to what Azure has now, if an earlier edit of this update may have put it there, and else to the old value.
func (p *planner) editedParts() []specPart {
	now, base, live := p.Spec, *record.Baseline(&p.Record), p.Observed.Spec
	if p.Observed.State.Broken() {
		live = api.Spec{KubernetesVersion: live.KubernetesVersion} // It shows what failed.
	}
	oldPools := base.NodePools
	now.NodePools, base.NodePools = nil, nil
	parts := fieldParts("", now, base, live, func(s *api.Spec) *api.Spec { return s })

	if oldPools == nil && p.Spec.NodePools != nil {
		oldPools = poolsOf(p.Observed) // The form has listed them all.
	}
	for i, want := range p.Spec.NodePools {
		old := FindPool(oldPools, want.Name)
		if old == nil && p.written(want.Name) && p.Observed.StateOf(want.Name) == aks.Succeeded &&
			p.Observed.Pool(want.Name) != nil {
			old = &p.Observed.Pool(want.Name).NodePool // This update has added it.
		}
		if old == nil || FindPool(p.Spec.NodePools[:i], want.Name) != nil {
			parts = append(parts, specPart{pool: want.Name, undo: func(s *api.Spec) {
				s.NodePools = withoutLast(s.NodePools, want.Name)
			}})
			continue
		}
		parts = append(parts, fieldParts(want.Name, want, *old, p.applied(want.Name), func(s *api.Spec) *api.NodePool {
			return FindPool(s.NodePools, want.Name)
		})...)
	}
	for _, old := range oldPools {
		if p.Spec.NodePools != nil && FindPool(p.Spec.NodePools, old.Name) == nil && p.source(old.Name) != nil {
			parts = append(parts, specPart{pool: old.Name, undo: func(s *api.Spec) {
				s.NodePools = append(s.NodePools, old)
			}})
		}
	}
	return parts
}

// applied returns what this update is known to have given the pool.
func (p *planner) applied(name string) api.NodePool {
	switch live := p.Observed.Pool(name); {
	case live == nil:
		return api.NodePool{}
	case live.State.Broken() || live.Stopped || p.rotating(name) || !p.written(name):
		return api.NodePool{OrchestratorVersion: live.OrchestratorVersion}
	default:
		return live.NodePool
	}
}

func poolsOf(live *aks.Cluster) (pools []api.NodePool) {
	for _, pool := range live.Pools {
		pools = append(pools, pool.NodePool)
	}
	return pools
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
func fieldParts[T api.Spec | api.NodePool](
	pool string, now, base, applied T, find func(*api.Spec) *T,
) (parts []specPart) {
	nowValues, baseValues, appliedValues := leaves(now), leaves(base), leaves(applied)
	for _, field := range union(keys(nowValues), keys(baseValues)) {
		value, known := appliedValues[field]
		if !known {
			value = baseValues[field]
		}
		// A version that is back at the old one is a change too, if Azure has moved on.
		lowered := strings.HasSuffix(field, "Version") && known && nowValues[field] != ""
		if nowValues[field] == value || nowValues[field] == baseValues[field] && !lowered {
			continue
		}
		parts = append(parts, specPart{pool, field, func(s *api.Spec) { setLeaf(find(s), field, value) }})
	}
	return parts
}

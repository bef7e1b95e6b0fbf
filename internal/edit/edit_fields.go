package edit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
)

// fieldKind is a kind of value that a change can alter. Its name is stored, and is shown to people.
type fieldKind string

const (
	versionField     fieldKind = "kubernetesVersion"
	tagField         fieldKind = "tag"
	rangeField       fieldKind = "authorized IP range"
	poolField        fieldKind = "node pool"
	poolVersionField fieldKind = "version of node pool"
	sizeField        fieldKind = "VM size of node pool"
	countField       fieldKind = "count of node pool"
	annotationField  fieldKind = "annotation"
	inheritedField   fieldKind = "annotation in Rancher"
)

// listed is the value of a range or a pool that is there.
const listed = "listed"

// field is one value that an edit has altered. Nil stands for none.
type field struct {
	Kind   fieldKind `json:"kind"`
	Key    string    `json:"key,omitempty"`
	Before *string   `json:"before,omitempty"`
	After  *string   `json:"after,omitempty"`
	// Restore is what an undo writes, where that is not Before.
	Restore *string `json:"restore,omitempty"`
	// Pool is one that the edit removed.
	Pool *api.NodePool `json:"pool,omitempty"`
}

func (f *field) String() string { return strings.TrimSpace("the " + string(f.Kind) + " " + f.Key) }

// id ignores the case, as Azure does for tags.
func (f *field) id() string { return string(f.Kind) + "/" + strings.ToLower(f.Key) }

// values has a field for each value of a spec and its annotations, with the value in After.
type values map[string]field

func valuesOf(spec api.Spec, onConfig, onRancher map[string]string) values {
	all := values{}
	put := func(kind fieldKind, key, value string) {
		if f := (field{Kind: kind, Key: key, After: &value}); value != "" || kind == tagField {
			all[f.id()] = f
		}
	}
	spec = aks.Normalize(spec)
	put(versionField, "", spec.KubernetesVersion)
	for kind, entries := range map[fieldKind]map[string]string{
		tagField: spec.Tags, annotationField: policy.Controls(onConfig), inheritedField: policy.Controls(onRancher),
	} {
		for key, value := range entries {
			put(kind, key, value)
		}
	}
	for _, addresses := range spec.AuthorizedIPRanges {
		put(rangeField, addresses, listed)
	}
	for _, pool := range spec.NodePools {
		put(poolField, pool.Name, listed)
		put(poolVersionField, pool.Name, pool.OrchestratorVersion)
		if put(sizeField, pool.Name, pool.VMSize); pool.Count != nil {
			put(countField, pool.Name, strconv.FormatInt(*pool.Count, 10))
		}
	}
	return all
}

// azureSpec returns what Azure has, without the counts that it chooses itself.
func (p *Proposal) azureSpec() api.Spec {
	inAzure := p.live.Spec
	for _, pool := range p.live.Pools {
		if pool.Stopped || p.live.Stopped || ptr.Deref(pool.EnableAutoScaling, false) {
			pool.Count = nil
		}
		inAzure.NodePools = append(slices.Clip(inAzure.NodePools), pool.NodePool)
	}
	return inAzure
}

// drifts reports whether Azure has a value for the field that somebody can change there in either direction.
func (f *field) drifts(live values) bool {
	return slices.Contains([]fieldKind{tagField, countField, sizeField}, f.Kind) && live[f.id()].After != nil
}

// earlier is the value that an undo writes.
func (f *field) earlier() *string { return cmp.Or(f.Restore, f.Before) }

// fields returns what the proposal alters. Where the spec had no value, the earlier one is Azure's.
func (p *Proposal) fields() (altered []field) {
	inAzure, edited := p.azureSpec(), p.edited()
	live := valuesOf(inAzure, nil, nil)
	before, after := valuesOf(p.before, p.config.Annotations, p.config.Record.Inherited),
		valuesOf(p.after, edited.Annotations, edited.Record.Inherited)
	if len(p.before.AuthorizedIPRanges) == 0 && p.after.AuthorizedIPRanges != nil { // A first list replaces Azure's.
		maps.Copy(before, valuesOf(api.Spec{AuthorizedIPRanges: inAzure.AuthorizedIPRanges}, nil, nil))
	}
	for id, f := range live {
		if _, asked := p.request.Apply[plan.TagField(f.Key)]; asked && f.Kind == tagField {
			before[id] = f
		}
	}
	for _, pool := range inAzure.NodePools {
		if f := (field{Kind: poolField, Key: pool.Name}); p.before.NodePools == nil && p.after.NodePools != nil {
			before[f.id()] = live[f.id()]
		}
	}
	for _, id := range sets.List(sets.KeySet(before).Union(sets.KeySet(after))) {
		f := cmp.Or(before[id], after[id])
		f.Before, f.After = cmp.Or(before[id].After, live[id].After), after[id].After
		pool := (&field{Kind: poolField, Key: f.Key}).id()
		ofPool := slices.Contains([]fieldKind{poolVersionField, sizeField, countField}, f.Kind)
		if ptr.Equal(f.Before, f.After) || ofPool && (before[pool].After == nil || after[pool].After == nil) {
			continue
		}
		switch {
		case f.Key == api.AnnotationSettings:
			f.Restore = p.earlierSettings
		case f.drifts(live) && !f.is(live, f.Before):
			f.Restore = live[id].After
		case f.Kind == poolField && f.After == nil:
			f.Pool = cmp.Or(plan.FindPool(p.before.NodePools, f.Key), plan.FindPool(inAzure.NodePools, f.Key))
		}
		altered = append(altered, f)
	}
	return altered
}

// is reports whether the field has a value now. Rancher copies Azure's spelling into the spec, and its full versions.
func (f *field) is(now values, want *string) bool {
	have := now[f.id()].After
	switch {
	case have == nil || want == nil:
		return have == want
	case f.Kind == versionField || f.Kind == poolVersionField:
		return *have == *want || strings.HasPrefix(*have, *want+".")
	case f.Kind == sizeField:
		return strings.EqualFold(*have, *want)
	}
	return *have == *want
}

func (f *field) isRequest() bool {
	return (f.Kind == annotationField || f.Kind == inheritedField) &&
		(policy.IsRequest(f.Key) || f.Key == api.AnnotationRollback)
}

// check says how a spec no longer has the edit, and whether the field is as it was before.
func (f *field) check(now values) (overwritten string, reverted bool) {
	have, isVersion := now[f.id()].After, f.Kind == versionField || f.Kind == poolVersionField
	switch {
	case f.isRequest(), f.is(now, f.After):
		return "", false
	case f.is(now, f.Before), isVersion && have != nil && f.After != nil && aks.Rises(*have, *f.After):
		return fmt.Sprintf("%s was changed back, by a person or by a tool such as Git or Terraform", f), true
	case isVersion && have != nil: // It has been raised further.
		return "", false
	}
	return fmt.Sprintf("%s was changed again by somebody else", f), false
}

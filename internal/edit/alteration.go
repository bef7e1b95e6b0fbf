package edit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
)

// alteration is what an edit did to one field.
type alteration struct {
	field api.Field
	fieldValues
}

// fieldValues has a field before and after an edit. Nil stands for none.
type fieldValues struct {
	Before *string `json:"before,omitempty"`
	After  *string `json:"after,omitempty"`
	// Restore is what an undo writes, where that is not Before.
	Restore *string `json:"restore,omitempty"`
	// Pool is one that the edit removed.
	Pool *api.NodePool `json:"pool,omitempty"`
}

// storedAlteration is an alteration as every release has it in [AnnotationEdits].
type storedAlteration struct {
	Noun string `json:"kind"`
	Name string `json:"key,omitempty"`
	fieldValues
}

func (a *alteration) MarshalJSON() ([]byte, error) {
	shape, name := shapeOf(a.field)
	return json.Marshal(storedAlteration{nouns[shape], name, a.fieldValues})
}

func (a *alteration) UnmarshalJSON(data []byte) error {
	var stored storedAlteration
	err := json.Unmarshal(data, &stored)
	for shape, noun := range nouns {
		if noun == stored.Noun {
			*a = alteration{fieldOf(shape, stored.Name), stored.fieldValues}
		}
	}
	return err
}

func (a *alteration) String() string {
	shape, name := shapeOf(a.field)
	return strings.TrimSpace("the " + nouns[shape] + " " + name)
}

// earlier is the value that an undo writes.
func (a *alteration) earlier() *string { return cmp.Or(a.Restore, a.Before) }

// annotation returns the name of the annotation that was altered, on either object, or "".
func (a *alteration) annotation() string {
	if shape, name := shapeOf(a.field); shape == anyOnConfig || shape == anyOnRancher {
		return name
	}
	return ""
}

func (a *alteration) isRequest() bool {
	return policy.IsRequest(a.annotation()) || a.annotation() == api.AnnotationRollback
}

// drifts reports whether Azure has a value for the field that somebody can change there in either direction.
func (a *alteration) drifts(live values) bool {
	return hasShape(a.field, anyTag, anyPoolCount, anyPoolSize, anyOther) && live.get(a.field) != nil
}

// check says how a spec no longer has the edit, and whether the field is as it was before.
func (a *alteration) check(now values) (overwritten string, reverted bool) {
	have := now.get(a.field)
	hasVersion := isVersion(a.field) && have != nil
	switch {
	case a.isRequest(), now.has(a.field, a.After):
		return "", false
	case a.annotation() == api.AnnotationSettings:
		return a.checkSettings(have)
	case now.has(a.field, a.Before), hasVersion && a.After != nil && aks.Rises(*have, *a.After):
		return fmt.Sprintf("%s was changed back, by a person or by a tool such as Git or Terraform", a), true
	case hasVersion: // It has been raised further.
		return "", false
	}
	return fmt.Sprintf("%s was changed again by somebody else", a), false
}

// checkList says so if the edit took an entry out of a list that is now null, and so removes nothing.
func (a *alteration) checkList(spec *api.Spec) string {
	unset := hasShape(a.field, anyTag) && spec.Tags == nil || hasShape(a.field, anyPool) && spec.NodePools == nil ||
		hasShape(a.field, anyRange) && spec.AuthorizedIPRanges == nil
	if a.After != nil || !unset {
		return ""
	}
	return fmt.Sprintf("somebody has unset the list that %s was removed from, so it may stay in Azure", a)
}

// checkSettings is check for each setting that the edit has changed, whatever has become of the others.
func (a *alteration) checkSettings(annotation *string) (overwritten string, reverted bool) {
	now := settingsIn(annotation)
	again, conflicts := now.Rebased(settingsIn(a.Before), settingsIn(a.After))
	if back := now.Difference(again); back != nil {
		return fmt.Sprintf("the setting %s was changed back, by a person or by a tool such as Git or Terraform",
			back[0].Name()), true
	} else if conflicts != nil {
		return fmt.Sprintf("the setting %s was changed again by somebody else", conflicts[0]), false
	}
	return "", false
}

// alterations returns what the proposal alters. Where the spec had no value, the earlier one is Azure's.
func (p *Proposal) alterations() (all []alteration) {
	inAzure := p.azureState()
	live := inAzure.values()
	before, after := p.valuesBefore(live), p.after.values()
	for _, field := range slices.Concat(collect.Keys(before), collect.Keys(after)) {
		a := alteration{field, fieldValues{Before: cmp.Or(before.get(field), live.get(field)), After: after.get(field)}}
		shape, name := shapeOf(field)
		pool := plan.PoolField(name)
		if shape == anyOther {
			pool = plan.PoolField(plan.PoolOf(api.Field(name)))
		}
		goesWithPool := hasShape(field, anyPoolVersion, anyPoolSize, anyPoolCount, anyOther) && before[pool] != after[pool]
		switch {
		case ptr.Equal(a.Before, a.After), goesWithPool, alters(all, field),
			shape == anyOther && ptr.Equal(before.get(field), a.After):
			continue
		case a.annotation() == api.AnnotationSettings:
			if _, own := p.before.onConfig[name]; shape == anyOnConfig || !own {
				a.Restore = p.earlierSettings
			}
		case a.drifts(live) && !live.has(field, a.Before):
			a.Restore = live.get(field)
		case shape == anyPool && a.After == nil:
			a.Pool = cmp.Or(plan.FindPool(p.before.NodePools, name), plan.FindPool(inAzure.NodePools, name))
		}
		all = append(all, a)
	}
	return all
}

func alters(all []alteration, field api.Field) bool {
	return slices.ContainsFunc(all, func(a alteration) bool { return sameField(a.field, field) })
}

// valuesBefore has Azure's values too where a first list replaces them, or a request names a tag.
func (p *Proposal) valuesBefore(live values) values {
	before := p.before.values()
	firstRanges := len(p.before.AuthorizedIPRanges) == 0 && p.after.AuthorizedIPRanges != nil
	firstPools := p.before.NodePools == nil && p.after.NodePools != nil
	for field, value := range live {
		_, asked := p.request.Apply[field]
		shape, name := shapeOf(field)
		if _, named := p.request.Apply[api.Field(name)]; named && shape == anyOther {
			before[field] = value
		} else if shape == anyRange && firstRanges || shape == anyPool && firstPools || shape == anyTag && asked {
			maps.DeleteFunc(before, func(other api.Field, _ string) bool { return sameField(other, field) })
			before[field] = value
		}
	}
	return before
}

// azureState returns what Azure has, without the counts that it chooses itself.
func (p *Proposal) azureState() state {
	inAzure := state{Spec: p.live.Spec}
	inAzure.AzureCredentialSecret = p.before.AzureCredentialSecret
	inAzure.Monitoring = cmp.Or(inAzure.Monitoring, new(false))
	inAzure.HTTPApplicationRouting = cmp.Or(inAzure.HTTPApplicationRouting, new(false))
	for _, pool := range p.live.Pools {
		pool.EnableAutoScaling = cmp.Or(pool.EnableAutoScaling, new(false))
		if pool.Stopped || p.live.Stopped || ptr.Deref(pool.EnableAutoScaling, false) {
			pool.Count = nil
		}
		inAzure.NodePools = append(slices.Clip(inAzure.NodePools), pool.NodePool)
	}
	return inAzure
}

package settings

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aksflow/aksflow/api"
)

// Difference is a setting that Azure does not meet.
type Difference struct {
	Setting
	// From is Azure's value, or "" for none.
	From string
	Risk api.Risk
}

// Differences compares the set with Azure's document by meaning.
// What Azure has filled in around a value does not count.
func (set Set) Differences(scope Scope, live json.RawMessage) (all []Difference) {
	if len(set) == 0 {
		return nil
	}
	document := decode(live)
	for _, s := range set {
		k, have := scope.Know(s.Path), valueAt(document, scope.locate(s.Path))
		if have == nil && k.unset != "" && live != nil {
			have = k.unset
		}
		if scope.property(s.Path).meets(have, decode(s.Value)) || s.Name() == noProxy && s.includes(have) {
			continue
		}
		d := Difference{Setting: s, From: show(have), Risk: k.Risk}
		if k.rollsAt != "" && (strings.EqualFold(d.From, k.rollsAt) || strings.EqualFold(s.Text(), k.rollsAt)) {
			d.Risk = api.RiskRolls
		}
		all = append(all, d)
	}
	return all
}

// identifier matches a resource ID or a GUID, whose case Azure does not keep.
var identifier = regexp.MustCompile(`(?i)^(/subscriptions/.*|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})$`)

func (p *Property) meets(have, want tree) bool {
	switch want := want.(type) {
	case nil:
		return have == nil
	case bool:
		return want == (have == true)
	case float64:
		n, _ := have.(float64)
		return n == want || p.Type == Number && float32(n) == float32(want)
	case string:
		return p.sameText(show(have), want)
	case []tree:
		return p.Type == List && p.sameItems(have, want)
	case map[string]tree:
		if len(want) == 0 { // It names an entry of a map, such as an identity.
			return have != nil
		}
		for key, value := range want {
			if _, child, _ := p.child(key); child == nil || !child.meets(valueAt(have, []string{key}), value) {
				return false
			}
		}
	}
	return true
}

func (p *Property) sameText(have, want string) bool {
	if p.Type == Time {
		a, aErr := time.Parse(time.RFC3339, have)
		b, bErr := time.Parse(time.RFC3339, want)
		return aErr == nil && bErr == nil && a.Equal(b)
	}
	return have == want || (p.Values != nil || identifier.MatchString(want)) && strings.EqualFold(have, want)
}

// sameItems ignores the order.
func (p *Property) sameItems(have tree, want []tree) bool {
	items, _ := have.([]tree)
	left := slices.Clone(items)
	for _, item := range want {
		i := slices.IndexFunc(left, func(other tree) bool { return p.Of.meets(other, item) })
		if i < 0 {
			return false
		}
		left = slices.Delete(left, i, i+1)
	}
	return len(left) == 0
}

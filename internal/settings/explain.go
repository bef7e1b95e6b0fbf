package settings

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
)

// Entry describes one property for people.
type Entry struct {
	// Name has * for a pool or for the key of a map, and [] after a list whose items have names.
	Name   string   `json:"name"`
	Type   string   `json:"type"`
	Values []string `json:"values,omitempty"`
	// Risk is that of a change. It is empty if the property is fixed or refused.
	Risk    api.Risk `json:"risk,omitempty"`
	Fixed   bool     `json:"fixed,omitempty"`
	After   string   `json:"after,omitempty"`
	Refused string   `json:"refused,omitempty"`
	Warning string   `json:"warning,omitempty"`
}

// Explain describes every property at or below a name, but those that are read-only.
func Explain(name string) ([]Entry, error) {
	if name == "" {
		return root().explain(nil), nil
	}
	path, err := ParsePath(name)
	if err != nil {
		return nil, err
	}
	if root().at(path).ReadOnly {
		return nil, located(path, errors.New("it is read-only in Azure"))
	}
	return root().at(path).explain(path), nil
}

func (p *Property) explain(path []string) (entries []Entry) {
	var k Knowledge
	if len(path) > 0 {
		scope, own := split(path)
		k = scope.Know(own)
	}
	switch {
	case p.ReadOnly:
	case k.Refused != "":
		return []Entry{{Name: strings.Join(path, "."), Type: p.describe(), Refused: k.Refused}}
	case p.Type == Map:
		return p.Of.explain(append(slices.Clip(path), "*"))
	case p.Type == Object:
		for _, name := range collect.Keys(p.Fields) {
			entries = append(entries, p.Fields[name].explain(append(slices.Clip(path), name))...)
		}
	case p.Type == List && p.Of.Type == Object:
		for _, item := range p.Of.explain(path) {
			list := strings.Join(path, ".")
			item.Name = list + "[]" + strings.TrimPrefix(item.Name, list)
			entries = append(entries, item)
		}
	default:
		entry := Entry{
			Name: strings.Join(path, "."), Type: p.describe(), Values: cmp.Or(p.Of, p).Values,
			Fixed: k.Fixed, After: k.After, Warning: k.warning,
		}
		if !k.Fixed {
			entry.Risk = k.Risk
		}
		return []Entry{entry}
	}
	return entries
}

// Complete returns the names, or after "=" the assignments, that go on from what has been typed.
func Complete(typed string) (choices []string) {
	if name, _, assigning := strings.Cut(typed, "="); assigning {
		path, err := ParsePath(name)
		if err != nil {
			return nil
		}
		values := root().at(path).Values
		if root().at(path).Type == Bool {
			values = []string{"true", "false"}
		}
		for _, value := range values {
			choices = append(choices, name+"="+value)
		}
		return choices
	}
	lead, at := typed[:strings.LastIndex(typed, ".")+1], root()
	if lead != "" {
		path, err := ParsePath(strings.TrimSuffix(lead, "."))
		if err != nil {
			return nil
		}
		at = root().at(path)
	}
	for _, name := range collect.Keys(at.Fields) {
		if child := at.Fields[name]; !child.ReadOnly &&
			strings.HasPrefix(strings.ToLower(lead+name), strings.ToLower(typed)) {
			if child.nests() {
				name += "."
			}
			choices = append(choices, lead+name)
		}
	}
	return choices
}

package settings

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/internal/collect"
)

// Setting is one value to make true. It is stored in workflow histories.
type Setting struct {
	// Path ends at a single value, a whole list, or an entry of a map to remove.
	Path  []string        `json:"path"`
	Value json.RawMessage `json:"value"`
	// Dropped has the items that must go from a list that Azure adds to. See [Setting.Adapted].
	Dropped []string `json:"dropped,omitempty"`
}

// Of returns the setting of a string, for a name that has no dot of its own.
func Of(name, value string) Setting {
	return Setting{Path: strings.Split(name, "."), Value: encode(value)}
}

// Name returns the path with dots.
func (s Setting) Name() string { return strings.Join(s.Path, ".") }

// Text returns the value for people.
func (s Setting) Text() string { return show(decode(s.Value)) }

// Set is the settings of one resource, in the order of their paths.
type Set []Setting

// Text returns the value that is set under a name, or "".
func (set Set) Text(name string) string {
	if i := slices.IndexFunc(set, func(s Setting) bool { return s.Name() == name }); i >= 0 {
		return set[i].Text()
	}
	return ""
}

// Has reports whether the set has that setting, with that value.
func (set Set) Has(s Setting) bool {
	return slices.ContainsFunc(set, func(other Setting) bool {
		return slices.Equal(other.Path, s.Path) && bytes.Equal(other.Value, s.Value)
	})
}

// Where returns the settings that pass.
func (set Set) Where(pass func(Setting) bool) Set { return collect.Filter(set, pass) }

// under reports whether the setting is at the path or below it.
func (s Setting) under(path []string) bool {
	return len(s.Path) >= len(path) && slices.EqualFunc(s.Path[:len(path)], path, strings.EqualFold)
}

// With returns the set with further settings, which win over its own.
func (set Set) With(more ...Setting) Set {
	kept := append(set.Where(func(s Setting) bool {
		return !slices.ContainsFunc(more, func(other Setting) bool { return s.under(other.Path) || other.under(s.Path) })
	}), more...)
	slices.SortStableFunc(kept, func(a, b Setting) int { return slices.Compare(a.Path, b.Path) })
	return kept
}

// Patch returns JSON merge patches for Azure's document. They take out what the settings displace.
// A key keeps the spelling that it has there, since two would confuse Azure.
func (set Set) Patch(scope Scope, live json.RawMessage) (patches []json.RawMessage) {
	document := decode(live)
	for _, s := range slices.Concat(set.displaced(scope), set) {
		at, path := document, slices.Clone(scope.locate(s.Path))
		for i := range path {
			path[i], at = entry(at, path[i])
		}
		if at != nil || s.Value != nil {
			patches = append(patches, PatchAt(path, s.Value))
		}
	}
	return patches
}

// PatchAt returns the JSON merge patch that sets a value at a path.
func PatchAt(path []string, value json.RawMessage) json.RawMessage {
	for _, key := range slices.Backward(path) {
		value = encode(map[string]json.RawMessage{key: value})
	}
	return value
}

// tree is decoded JSON. Settings have no type of their own, since they may be any of Azure's.
type tree = any

// decode returns nil for what is not JSON.
func decode(data json.RawMessage) (value tree) {
	_ = json.Unmarshal(data, &value)
	return value
}

func encode(value tree) json.RawMessage {
	data, _ := json.Marshal(value) // It came from JSON, or from a parser that lets nothing else pass.
	return data
}

// entry looks a key up in any letter case, and returns it as the object has it.
func entry(object tree, key string) (string, tree) {
	entries, _ := object.(map[string]tree)
	if _, exact := entries[key]; !exact {
		key = collect.Spelling(collect.Keys(entries), key)
	}
	return key, entries[key]
}

func valueAt(at tree, path []string) tree {
	for _, key := range path {
		_, at = entry(at, key)
	}
	return at
}

func show(value tree) string {
	if s, isText := value.(string); isText || value == nil {
		return s
	}
	return string(encode(value))
}

// At returns Azure's value of a property as JSON, which is null if there is none.
func (s Scope) At(name string, live json.RawMessage) json.RawMessage {
	return encode(valueAt(decode(live), s.locate(strings.Split(name, "."))))
}

// Package settings reads the annotation that sets any property of a cluster, a pool or a maintenance
// configuration, and compares it with Azure. The Azure SDK's models are its schema. It does no I/O.
package settings

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"

	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/text"
)

//go:generate sh -c "go run ./gen > schema.json"

//go:embed schema.json
var schemaJSON []byte

// Scope is a part of the annotation.
type Scope string

// The scopes.
const (
	Cluster     Scope = "cluster"
	Pools       Scope = "pools"
	Maintenance Scope = "maintenance"
)

// Scopes lists them.
var Scopes = []Scope{Cluster, Pools, Maintenance}

// Type is the type of a property.
type Type string

// The types. An object has fixed names, and a map has the user's own.
const (
	Object  Type = "object"
	Map     Type = "map"
	List    Type = "list"
	Text    Type = "string"
	Bool    Type = "boolean"
	Integer Type = "integer"
	Number  Type = "number"
	Time    Type = "time"
	Date    Type = "date"
)

// Property is one node of the schema.
type Property struct {
	Type     Type `json:"type"`
	ReadOnly bool `json:"readOnly,omitempty"`
	// Values lists those that the SDK knows of an enumeration.
	Values []string             `json:"values,omitempty"`
	Fields map[string]*Property `json:"fields,omitempty"`
	// Of is what a map or a list holds.
	Of *Property `json:"of,omitempty"`
}

var schema = sync.OnceValue(func() (roots map[Scope]*Property) {
	if err := json.Unmarshal(schemaJSON, &roots); err != nil {
		panic("settings: the generated schema is damaged: " + err.Error())
	}
	return roots
})

// child returns the property under a key of an object or a map, and the key as Azure spells it.
func (p *Property) child(key string) (string, *Property, error) {
	if p.Type == Map {
		return key, p.Of, nil
	} else if p.Type != Object {
		return "", nil, fmt.Errorf("it is a %s, which has no %q", p.Type, short(key))
	}
	name, err := spelt(key, collect.Keys(p.Fields))
	return name, p.Fields[name], err
}

// spelt finds a name in any letter case.
func spelt(name string, known []string) (string, error) {
	if collect.ContainsFold(known, name) {
		return collect.Spelling(known, name), nil
	}
	distance := func(k string) int {
		return levenshtein.ComputeDistance(strings.ToLower(short(name)), strings.ToLower(k))
	}
	if len(known) == 0 {
		return "", fmt.Errorf("unknown name %q", short(name))
	}
	return "", fmt.Errorf("unknown name %q; the nearest is %q", short(name), slices.MinFunc(known, func(a, b string) int {
		return distance(a) - distance(b)
	}))
}

func short(s string) string { return text.Clip(s, 80) }

func (s Scope) property(path []string) *Property { return schema()[s].at(path) }

// at follows a path that the parser has accepted. For one from a newer release, it returns a plain string.
func (p *Property) at(path []string) *Property {
	for _, key := range path {
		_, p, _ = p.child(key)
		if p == nil {
			return &Property{Type: Text}
		}
	}
	return p
}

// besideProperties are those of a cluster that are not under its "properties".
var besideProperties = []string{"sku", "kind", "extendedLocation", "identity", "location", "tags"}

// locate returns where a setting is in Azure's document: the whole of a cluster, or the properties of anything else.
func (s Scope) locate(path []string) []string {
	if s != Cluster || slices.Contains(besideProperties, path[0]) {
		return path
	}
	return append([]string{"properties"}, path...)
}

// nests reports whether the property has names below it.
func (p *Property) nests() bool { return p.Type == Object || p.Type == Map }

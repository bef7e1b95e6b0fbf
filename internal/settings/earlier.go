package settings

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
)

// Restoring returns the document that takes a change back, given the one before it and Azure's documents
// from that time. Dropping a name would leave the new value in Azure. It also lists what cannot go back.
func (d *Document) Restoring(
	change Document, cluster json.RawMessage, pools map[string]json.RawMessage,
) (back Document, lost []string) {
	back = *d
	restore := func(scope Scope, lead []string, set Set, live json.RawMessage) {
		for _, difference := range set.Differences(scope, live) {
			path := slices.Concat(lead, difference.Path)
			if value, ok := scope.earlier(difference.Path, live); ok {
				back.all = back.all.With(Setting{Path: path, Value: value})
			} else {
				back, lost = back.Without(path), append(lost, strings.Join(path, "."))
			}
		}
	}
	restore(Cluster, []string{string(Cluster)}, change.Cluster(), cluster)
	for _, name := range collect.Keys(pools) {
		restore(Pools, []string{string(Pools), name},
			change.Pool(name, valueAt(decode(pools[name]), []string{"osType"}) == "Windows"), pools[name])
	}
	for _, name := range change.Names(Maintenance) {
		if d.Maintenance(name) == nil {
			lost = append(lost, string(Maintenance)+"."+name)
		}
	}
	return back, lost
}

// earlier returns Azure's value of a property, if a setting can bring it back.
func (s Scope) earlier(path []string, live json.RawMessage) (json.RawMessage, bool) {
	k, property := s.Know(path), s.property(path)
	switch have := valueAt(decode(live), s.locate(path)); {
	case k.Risk == api.RiskOneWay, k.Fixed && s == Cluster, property.Type == List && property.Of.Type == Object:
		return nil, false // A list of objects may hold what is read-only.
	case have != nil:
		return encode(have), true
	case k.unset != "":
		return encode(k.unset), true
	case property.Type == Bool:
		return encode(false), true
	}
	return encode(nil), s.property(path[:len(path)-1]).Type == Map
}

// Accepting returns the document with Azure's value for one setting of a resource, or without that
// setting if no value can say the same.
// The name is that of the pool or the maintenance configuration.
func (d *Document) Accepting(scope Scope, name string, s Setting, live json.RawMessage) Document {
	lead := []string{string(scope), name}
	if scope == Cluster {
		lead = lead[:1]
	}
	if live == nil || len(s.Path) == 0 {
		return d.Without(lead)
	}
	path := slices.Concat(lead, s.Path)
	if value, ok := scope.earlier(s.Path, live); ok {
		return Document{all: d.all.With(Setting{Path: path, Value: value})}
	}
	return d.Without(path)
}

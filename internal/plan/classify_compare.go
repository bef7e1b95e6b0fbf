package plan

import (
	"encoding/json"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/settings"
)

// meets reports whether Azure has that value of a field. No value is met by anything, unless it removes an entry.
func (c *classification) meets(field api.Field, value string) bool {
	path := pathOf(field)
	have := c.inAzure(field)
	switch {
	case value == "":
		return have == "" || !c.removes(path)
	case path.scope != "":
		_, differs, known := c.compareSetting(field)
		return known && !differs
	case field == routingField, field == addOnRoutingField && value == c.values[field]:
		return c.meetsRouting(field)
	case path.isVersion():
		return aks.VersionOf(Show(value)).Compare(aks.VersionOf(Show(have))) == 0
	case path.isEntry():
		return have == value
	}
	return strings.EqualFold(have, value)
}

// inAzure returns Azure's value of a field of the spec.
func (c *classification) inAzure(field api.Field) string {
	if path := pathOf(field); path.isTag() && c.live[field] == "" {
		return c.live[TagField(collect.Spelling(collect.Keys(c.Observed.Tags), path.key))]
	}
	return c.live[field]
}

// removes reports whether the spec takes an entry away by not listing it. A list that is null takes nothing away.
func (sit *situation) removes(path fieldPath) bool {
	pool := sit.listed(path.pool)
	switch {
	case !path.isEntry():
		return false
	case path.isPool():
		return sit.spec.NodePools != nil
	case path.isTag():
		return sit.spec.Tags != nil && !collect.ContainsFold(collect.Keys(sit.spec.Tags), path.key)
	}
	return pool != nil && !strings.HasPrefix(path.key, azurePrefix) && (path.name == LabelsName || pool.NodeTaints != nil)
}

func (c *classification) meetsRouting(field api.Field) bool {
	edit := c.routingEdit()
	if field == addOnRoutingField && c.Policy.Routing == policy.RoutingOff {
		edit.AppRouting = nil
	} else if field == routingField && !isTrue(edit.AddOnRouting) {
		edit.AddOnRouting = nil
	}
	return len(edit.Changes(c.Observed)) == 0
}

// documentOf returns what Azure has of the resource that a setting is for, which is nil if there is no such resource.
func (c *classification) documentOf(path fieldPath) (_ json.RawMessage, known bool) {
	switch path.scope {
	case settings.Pools:
		if pool := c.source(path.pool); pool != nil {
			return pool.Properties, true
		}
		return nil, false
	case settings.Maintenance:
		return c.maintenance[path.key], c.maintenance != nil
	}
	return c.Observed.Document, true
}

// compareSetting also returns Azure's value, for people, if that differs.
func (c *classification) compareSetting(field api.Field) (inAzure string, differs, known bool) {
	path, s := pathOf(field), c.settings[field]
	document, known := c.documentOf(path)
	if len(s.Path) == 0 { // It removes a maintenance configuration.
		return "present", document != nil, known
	}
	differences := settings.Set{s}.Differences(path.scope, document)
	if len(differences) == 0 {
		return "", false, known
	}
	return differences[0].From, true, known
}

// atRest reports whether the field's resource is healthy.
// Azure shows the values that an operation is for from its start, and after it has failed.
func (sit *situation) atRest(field api.Field) bool {
	pool := pathOf(field).pool
	return sit.Observed.StateOf(pool) == aks.Succeeded && sit.temporary(pool) == nil && !sit.setAside(pool)
}

// unchangeable says why no step can give Azure that value in place, or is empty.
func (c *classification) unchangeable(field api.Field, value string) string {
	path := pathOf(field)
	switch {
	case path.isVersion() && !aks.Rises(Show(c.live[field]), Show(value)):
		return "Azure does not lower a version"
	case path.scope == settings.Pools && settings.Pools.Fixed(c.settings[field]),
		path.scope == "" && rotatedFields.Has(path.name):
		return needsRotation
	case path.scope == "" && aks.PoolFields.Changed(aks.Never).Has(path.name):
		return onlyAtCreation
	case foundationOf(field) != nil:
		return foundationOf(field).whyNot(c.Observed, Show(value))
	case path.scope == settings.Cluster:
		inAzure, _, _ := c.compareSetting(field)
		switch known := settings.Cluster.Know(c.settings[field].Path); {
		case known.Fixed:
			return onlyAtCreation
		case known.Final != "" && strings.EqualFold(inAzure, known.Final):
			return "Azure has no way back"
		}
	}
	return ""
}

const (
	needsRotation  = "the pool must be replaced for it"
	onlyAtCreation = "Azure takes it only at creation"
)

// adaptSettings gives each setting the meaning that it has beside Azure's values. Their own values stay as written.
func (c *classification) adaptSettings() {
	if len(c.settings) == 0 {
		return
	}
	handled := handledValues(&c.Record, nil)
	for field, s := range c.settings {
		document, _ := c.documentOf(pathOf(field))
		earlier := json.RawMessage(handled[field])
		if pathOf(field).scope == settings.Cluster && c.Observed.State.Broken() && c.pending("") {
			earlier = settings.Cluster.At(s.Name(), document) // It shows an edit that has failed.
		}
		c.settings[field] = s.Adapted(document, earlier, c.Now)
	}
}

package plan

import (
	"encoding/json"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/settings"
)

// Comparison compares a cluster in Azure with values that need not be in its spec, as the planner would.
type Comparison struct{ known classification }

// Compare takes nil for maintenance configurations that were not read.
func Compare(live *aks.Cluster, maintenance map[string]json.RawMessage, now time.Time) *Comparison {
	return &Comparison{classification{
		situation: situation{Input: Input{Observed: live, Now: now}}, maintenance: maintenance,
	}}
}

// Fields returns a change for each field of a spec that lacks its value. An empty value asks that there be none.
func (c *Comparison) Fields(wanted map[api.Field]string) (changes []api.Change) {
	if len(wanted) == 0 {
		return nil
	} else if c.known.live == nil {
		c.known.live = c.known.azureValues()
	}
	for _, field := range collect.Keys(wanted) {
		value, have := spelled(field, wanted[field]), c.known.inAzure(field)
		routed := field == addOnRoutingField && value == "true" && c.known.Observed.AppRouting
		if value == "" && have != "" || value != "" && !routed && !c.known.meets(field, value) {
			changes = append(changes, changed(string(field), Show(have), Show(value)))
		}
	}
	return changes
}

// spelled returns a list in the order and the spelling that Azure's is compared in.
func spelled(field api.Field, value string) string {
	if value == "" || value[0] != '[' {
		return value
	}
	spec := api.Spec{NodePools: []api.NodePool{{Name: PoolOf(field)}}}
	SetValue(&spec, field, value)
	return specValues(aks.Normalize(spec))[field]
}

// Settings is [Comparison.Fields] for settings.
func (c *Comparison) Settings(doc *settings.Document) (changes []api.Change) {
	known := &c.known
	known.settings = settingsByField(doc, collect.Map(known.Observed.Pools, func(p aks.Pool) api.NodePool {
		return p.NodePool
	}))
	for _, field := range collect.Keys(known.settings) {
		document, _ := known.documentOf(pathOf(field))
		written := known.settings[field]
		known.settings[field] = written.Adapted(document, nil, known.Now)
		if inAzure, differs, _ := known.compareSetting(field); differs {
			changes = append(changes, changed(string(field), inAzure, written.Text()))
		}
	}
	return changes
}

package plan

import (
	"maps"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/record"
)

// answerRequests acts on what commands and rollouts have asked for by name.
func (c *classification) answerRequests() {
	r := &c.Record
	if c.Provenance != nil && SpecDigest(c.Provenance.Saved) != SpecDigest(c.spec) {
		return // The edit that goes with a request has yet to reach the config.
	}
	current := func(named map[api.Field]string) values {
		kept := maps.Clone(named)
		maps.DeleteFunc(kept, func(field api.Field, value string) bool { return c.values[field] != value })
		return kept
	}
	for _, request := range record.Answer(r, c.Policy.Requests) {
		record.Open(r, collect.Keys(current(request.Apply))...)
		record.ConfirmDeletion(r, request.Delete...)
		accepted := current(request.Accept)
		record.Handle(r, accepted)
		c.takeAsOurs(collect.Keys(accepted))
	}
	r.Confirmed = slices.DeleteFunc(slices.Clone(r.Confirmed), c.lists)
}

// askForRepairs forgets the repairs that are no longer needed, so that a retry is never about a later failure.
func (c *classification) askForRepairs() {
	c.Record.Repairs = slices.DeleteFunc(slices.Clone(c.Record.Repairs), func(name string) bool {
		want := c.listed(name)
		return !c.Observed.StateOf(name).Broken() && (want == nil || !c.lacks(*want) || c.Observed.StateOf(name).Busy())
	})
	for _, name := range c.Record.Repairs {
		want, live := c.listed(name), c.Observed.Pool(name)
		// Above the control plane, the version would get everything refused.
		if want != nil && live != nil && c.lacks(*want) &&
			!aks.Rises(c.Observed.KubernetesVersion, want.OrchestratorVersion) {
			c.edits.Insert(PoolField(name, VersionName))
		}
	}
}

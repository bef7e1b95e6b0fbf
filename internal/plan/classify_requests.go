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
	// The edit that goes with a request may have yet to reach the config.
	behind := c.Provenance != nil && SpecDigest(c.Provenance.Saved) != SpecDigest(c.spec)
	current := func(named map[api.Field]string) values {
		kept := maps.Clone(named)
		maps.DeleteFunc(kept, func(field api.Field, value string) bool { return c.values[field] != value })
		return kept
	}
	var arrived []api.Request
	for i, request := range c.Policy.Requests {
		switch {
		case request.Task == "" && request.Replace == nil:
			if !behind {
				arrived = append(arrived, request)
			}
		// These change what their edit means, so they count as soon as it is there, and no sooner.
		case len(current(request.Apply)) == len(request.Apply):
			arrived = append(arrived, request)
		case !behind && slices.ContainsFunc(c.Policy.Requests[i:], func(q api.Request) bool { return q.WithdrawTasks }):
			arrived = append(arrived, api.Request{ID: request.ID}) // Or the same edit, made again, would revive it.
		}
	}
	if behind && arrived == nil {
		return
	}
	for _, request := range record.Answer(r, arrived) {
		record.Open(r, collect.Keys(current(request.Apply))...)
		record.ConfirmDeletion(r, request.Delete...)
		accepted := current(request.Accept)
		record.Handle(r, accepted)
		c.takeAsOurs(collect.Keys(accepted))
		c.answerTask(request)
		for _, entry := range request.Replace {
			record.NoteReplacement(r, api.Replacement{Pool: entry.Pool, With: entry.With, SoakSeconds: entry.SoakSeconds})
			c.followReplacements()
		}
		c.undone = append(c.undone, request.Undone...)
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

func (c *classification) answerTask(request api.Request) {
	if request.WithdrawTasks {
		var running api.Task
		switch renewal := c.renewing(); {
		case renewal == nil:
		case c.Observed.StateOf("") == renewal.State:
			running = renewal.Task
		case renewal.Task == api.TaskRotateCertificates: // Azure may have done it all the same.
			record.AddTask(&c.Record, api.TaskRenewEndpoint)
		}
		record.WithdrawTasks(&c.Record, running)
	}
	if request.Task != "" {
		record.BeginEdit(&c.Record)
		record.AddTask(&c.Record, request.Task)
	}
	if request.Task == api.TaskForce { // It is the cure for a failed upgrade, and waits for an approval.
		record.RetryFailures(&c.Record)
	}
}

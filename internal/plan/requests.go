package plan

import (
	"maps"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/record"
)

// answerRequests acts on what commands and rollouts have asked for by name.
func (p *planner) answerRequests() {
	r := &p.Record
	if p.Provenance != nil && SpecDigest(p.Provenance.Saved) != SpecDigest(p.spec) {
		return // The edit that goes with a request has yet to reach the config.
	}
	current := func(named map[api.Field]string) values {
		kept := values{}
		maps.Copy(kept, named)
		maps.DeleteFunc(kept, func(field api.Field, value string) bool { return p.values[field] != value })
		return kept
	}
	for _, request := range record.Answer(r, p.Policy.Requests) {
		record.Open(r, slices.Collect(maps.Keys(current(request.Apply)))...)
		record.ConfirmDeletion(r, request.Delete...)
		accepted := current(request.Accept)
		record.Handle(r, accepted)
		p.takeAsOurs(slices.Collect(maps.Keys(accepted)))
	}
	r.Confirmed = slices.DeleteFunc(slices.Clone(r.Confirmed), func(pool string) bool { return p.listed(pool) != nil })
}

// repairable returns what a retry would be about now, besides aksflow's own failures: each
// resource that somebody else's operation has left broken. If nothing of aksflow's has failed,
// also each listed pool that is gone or was rolled back.
func (in *Input) repairable() (resources []string) {
	if in.Observed == nil {
		return nil
	}
	r := &in.Record
	ownFailure := r.Halted != "" || r.Attempt.Failure != "" ||
		slices.ContainsFunc(r.Pending, func(w api.Pending) bool { return w.State != "" })
	if in.Observed.State.Broken() {
		resources = append(resources, "")
	}
	for _, want := range in.Spec.NodePools {
		if in.Observed.StateOf(want.Name).Broken() || !ownFailure && in.lacks(want) {
			resources = append(resources, want.Name)
		}
	}
	return resources
}

// lacks reports whether Azure has no such pool, or has it at an earlier version.
func (in *Input) lacks(want api.NodePool) bool {
	live := in.Observed.Pool(want.Name)
	return live == nil || aks.Rises(live.OrchestratorVersion, aks.NormalizeVersion(want.OrchestratorVersion))
}

// askForRepairs forgets the repairs that are no longer needed, so that a retry is never about a later failure.
func (p *planner) askForRepairs() {
	p.Record.Repairs = slices.DeleteFunc(slices.Clone(p.Record.Repairs), func(name string) bool {
		want := p.listed(name)
		return !p.Observed.StateOf(name).Broken() && (want == nil || !p.lacks(*want) || p.Observed.StateOf(name).Busy())
	})
	for _, name := range p.Record.Repairs {
		want, live := p.listed(name), p.Observed.Pool(name)
		// Above the control plane, the version would get everything refused.
		if want != nil && live != nil && p.lacks(*want) &&
			!aks.Rises(p.Observed.KubernetesVersion, want.OrchestratorVersion) {
			p.edits.Insert(PoolField(name, VersionName))
		}
	}
}

// repairs reports whether a retry has asked for the pool, or the cluster for "", to be put right.
func (p *planner) repairs(pool string) bool { return slices.Contains(p.Record.Repairs, pool) }

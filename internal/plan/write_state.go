package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/record"
)

// Sending a failed upgrade or deletion again drains nodes again, so only a person
// may ask for that: by a retry, or by an edit of that same resource.

// editDigest identifies what a normalised spec and the settings say about a pool, or about the cluster for "".
func editDigest(spec api.Spec, r *api.Record, pool string) string {
	if i := slices.IndexFunc(r.Rotations, func(rotation api.Rotation) bool {
		return rotation.Temporary == pool
	}); i >= 0 {
		pool = r.Rotations[i].Pool
	}
	var in hashInput
	if pool != "" {
		if listed := FindPool(spec.NodePools, pool); listed != nil {
			in = poolInput(*listed)
		}
		return digest(in) + r.SettingsDigests[pool]
	}
	// Tags have a call of their own. The pools' versions may be part of the cluster's upgrade.
	versions := map[string]bool{}
	for _, pool := range spec.NodePools {
		versions[pool.OrchestratorVersion] = true
	}
	delete(versions, "")
	delete(versions, spec.KubernetesVersion)
	spec.Tags, spec.NodePools = nil, nil
	put(&in, "Spec", specInput(spec))
	put(&in, "Behind", len(versions) > 0)
	return digest(in) + r.SettingsDigests[""]
}

// updateWriteStates brings the unfinished writes up to date with Azure, and with any retry or abort.
func (in *Input) updateWriteStates() {
	r := &in.Record
	record.HandleRequests(r, api.Requests{Retry: in.Policy.Retry, Abort: in.Policy.Abort}, in.repairable())
	for _, w := range r.Pending {
		state := in.Observed.StateOf(w.Pool)
		switch {
		case w.State == api.WriteAborting && state.Busy():
		case w.State == api.WriteAborting:
			record.Aborted(r, w.Pool)
		case state.Busy() && w.State == api.WriteRetryable && w.Failure == "" && state != aks.Canceling && !w.Rejected:
			record.Accepted(r, w.Pool, "") // It runs, and a failure that is yet to come needs a retry of its own.
		case w.State == "" && state.Broken() && record.Guarded(w, &in.Policy):
			w.Failure = fmt.Sprintf("the operation that aksflow started on %s ended as %s, and Azure does not tell why. "+
				"Look in the cluster's activity log, then retry",
				aks.ResourceName(w.Pool), state)
			w.Retry = in.Policy.Retry
			record.Fail(r, w, api.OutcomeRefused)
		}
	}
}

// forgetFinishedWrites keeps a write while its resource is not healthy, or while its failed step is still to be done.
func (p *planner) forgetFinishedWrites(power []Step) {
	steps := append(slices.Concat(p.stages...), power...)
	p.record.Pending = keep(p.record.Pending, func(w api.Pending) bool {
		again := func(s Step) bool { return s.Pool.Name == w.Pool && string(s.Kind) == w.Step }
		return p.Observed.StateOf(w.Pool) != aks.Succeeded ||
			w.Failure != "" && slices.ContainsFunc(steps, again) && w.Edit == editDigest(p.spec, &p.record, w.Pool)
	})
}

// edited reports whether an edit of its resource lets a write be sent again.
// After an abort, one that drains needs a retry.
// An edit that only gives the spec the values that Azure shows asks for nothing.
func (p *planner) edited(w api.Pending) bool {
	differs := func(field api.Field) bool { return !p.meets(field, p.values[field]) && !pathOf(field).isTag() }
	changed := w.Edit != "" && w.Edit != editDigest(p.spec, &p.record, w.Pool)
	asks := slices.ContainsFunc(p.editsOf(p.replacedBy(w.Pool)), differs) ||
		p.Observed.StateOf(w.Pool) == aks.Succeeded || p.rotating(p.replacedBy(w.Pool))
	return changed && asks && (w.State != api.WriteAborted || !p.Policy.Holds(w.Risk))
}

// releaseEdited waits until a step may start, so that an edit which is refused or held, and then
// undone, releases nothing.
func (p *planner) releaseEdited(plan *Plan) {
	for _, w := range p.record.Pending {
		writes := func(s Step) bool { return s.Pool.Name == w.Pool && s.Kind != UpdateTags }
		waits := w.State == api.WriteFailed || w.State == api.WriteAborted ||
			w.State == api.WriteRetryable && record.Exhausted(w)
		if waits && p.edited(w) && slices.ContainsFunc(plan.Steps(), writes) {
			record.Grant(&p.record, w.Pool)
		}
	}
}

// stuck reports whether a write waits for a person.
func (p *planner) stuck(w api.Pending) bool {
	return !p.edited(w) && (w.State == api.WriteAborted && p.Observed.StateOf(w.Pool).Broken() ||
		w.State == api.WriteFailed && record.Guarded(w, &p.Policy))
}

// halts reports whether an earlier failure, an abort or a rollback keeps the step back.
// What failed on one pool is likely to fail on the next, so nothing else drains either.
func (p *planner) halts(s Step) bool {
	w, pending := record.PendingOn(&p.record, s.Pool.Name)
	switch {
	case s.rollsBack, s.Kind.SwitchesPower() && Kind(w.Step).SwitchesPower() && (s.Scheduled || w.Step != string(s.Kind)):
		return false
	case pending && p.stuck(w) && s.Kind != UpdateTags:
		return true
	}
	return !p.free(s) && !s.Kind.SwitchesPower() &&
		(p.record.Halted != "" || slices.ContainsFunc(p.record.Pending, p.stuck))
}

// explainHalt gives the hold the failures that stand in its way, if there are any.
func (p *planner) explainHalt(hold *Hold) {
	var reasons []string
	outcome := api.OutcomeRefused
	for _, w := range p.record.Pending {
		if w.State == api.WriteFailed && !p.edited(w) || p.stuck(w) {
			reasons = append(reasons, strings.TrimSuffix(cmp.Or(w.Failure, HalfDone(w)), "."))
		}
	}
	switch {
	case p.record.Halted != "" && hold.Halted:
		outcome = api.OutcomeStopped
		reasons = slices.Insert(reasons, 0, "the update was "+string(p.record.Halted))
	case reasons == nil:
		return
	}
	hold.Outcome, hold.Failure = outcome, strings.Join(reasons, "; ")
	if hold.Halted {
		hold.Failure += ". Nothing rolls nodes or deletes until you run aksflow retry " + p.Name
	}
}

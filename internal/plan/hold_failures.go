package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/record"
)

// Sending a failed upgrade or deletion again drains nodes again, so only a person
// may ask for that: by a retry, or by an edit of that same resource.

// forgetFinishedWrites keeps a write while its resource is not healthy, or while its failed step is still to be done.
func (c *classification) forgetFinishedWrites(all stages) {
	steps := slices.Concat(all...)
	c.Record.Pending = keep(c.Record.Pending, func(w api.Pending) bool {
		again := func(s *Step) bool { return s.Pool.Name == w.Pool && string(s.Kind) == w.Step }
		return c.Observed.StateOf(w.Pool) != aks.Succeeded ||
			w.Failure != "" && slices.ContainsFunc(steps, again) && c.sameEdit(w)
	})
}

// sameEdit reports whether the spec asks of the resource what it did when the write failed.
// No field stands for a renewal, so no edit is about one.
func (c *classification) sameEdit(w api.Pending) bool {
	return Kind(w.Step).Renewal() != nil || w.Edit == editDigest(c.spec, &c.Record, w.Pool)
}

// edited reports whether an edit of its resource lets a write be sent again.
// After an abort, one that drains needs a retry.
// An edit that only gives the spec the values that Azure shows asks for nothing.
func (c *classification) edited(w api.Pending) bool {
	differs := func(field api.Field) bool { return !c.meets(field, c.values[field]) && !pathOf(field).isTag() }
	// The plan for a deleted config has a spec of its own, which is nobody's edit.
	changed := !c.deleting && w.Edit != "" && !c.sameEdit(w) &&
		(w.Pool == "" || c.spec.NodePools != nil) // Leaving the pools to Azure asks for nothing either.
	asks := slices.ContainsFunc(c.editsByPool[c.originalOf(w.Pool)], differs) ||
		c.Observed.StateOf(w.Pool) == aks.Succeeded || c.rotating(c.originalOf(w.Pool))
	return changed && asks && (w.State != api.WriteAborted || !c.Policy.Holds(w.Risk))
}

// stuck reports whether a write waits for a person.
func (h *holder) stuck(w api.Pending) bool {
	return !h.edited(w) && (w.State == api.WriteAborted && h.Observed.StateOf(w.Pool).Broken() ||
		w.State == api.WriteFailed && record.Guarded(w, &h.Policy))
}

// halts reports whether an earlier failure, an abort or a rollback keeps the step back.
// What failed on one pool is likely to fail on the next, so nothing else drains either.
func (h *holder) halts(s *Step) bool {
	w := h.unfinished(s.Pool.Name)
	switch {
	case h.refusedStop(s):
		return w.State == api.WriteFailed
	case s.rollsBack(), s.Kind.SwitchesPower() && Kind(w.Step).SwitchesPower() &&
		(s.Scheduled || w.Step != string(s.Kind)):
		return false
	case h.stuck(w) && s.Kind != UpdateTags:
		return true
	}
	return !h.free(s) && !s.Kind.SwitchesPower() &&
		(h.Record.Halted != "" || slices.ContainsFunc(h.Record.Pending, h.stuck))
}

// rollsBack reports whether the step is a rollback, or follows one on its pool.
// Those are the way out of a failure, which does not hold them.
func (s *Step) rollsBack() bool {
	return s.Kind == RollBackPool ||
		slices.ContainsFunc(s.needs, func(need *Step) bool { return need.Kind == RollBackPool && need.owner == s.owner })
}

// explainHalt gives the hold the failures that stand in its way, if there are any.
func (h *holder) explainHalt() {
	h.why.Halted = slices.ContainsFunc(h.held, h.halts)
	var reasons []string
	for _, w := range h.Record.Pending {
		stop := func(s *Step) bool { return s.Pool.Name == w.Pool && h.refusedStop(s) }
		if w.State == api.WriteFailed && (!h.edited(w) || slices.ContainsFunc(h.held, stop)) || h.stuck(w) {
			reasons = append(reasons, strings.TrimSuffix(cmp.Or(w.Failure, HalfDone(w)), "."))
		}
	}
	switch {
	case slices.ContainsFunc(h.held, (*Step).rollsBack): // A rollback that waits for the window must be woken by it.
	case h.Record.Halted != "" && h.why.Halted:
		h.why.Outcome = api.OutcomeStopped
		h.why.Failure = strings.Join(append([]string{"the update was " + string(h.Record.Halted)}, reasons...), "; ")
	case reasons != nil:
		h.why.Outcome, h.why.Failure = api.OutcomeRefused, strings.Join(reasons, "; ")
	}
	drains := func(s *Step) bool { return h.halts(s) && !h.refusedStop(s) }
	if h.why.Failure != "" && h.why.Halted && !slices.ContainsFunc(h.held, drains) {
		h.why.Failure += ". To send the stop again, run aksflow retry " + h.Name
	} else if h.why.Failure != "" && h.why.Halted {
		h.why.Failure += ". Nothing rolls nodes or deletes until you run aksflow retry " + h.Name
	}
}

// refusedStop reports whether the step is a stop that Azure has turned away, so that its resource still runs.
func (h *holder) refusedStop(s *Step) bool {
	w := h.unfinished(s.Pool.Name)
	return (s.Kind == StopCluster || s.Kind == StopPool) && w.Step == string(s.Kind) && w.Rejected && w.Failure != ""
}

// yields reports whether such a stop is sent again only once the other steps have had their turn.
func (h *holder) yields(stop *Step, all stages) bool {
	if !h.refusedStop(stop) {
		return false
	}
	going, _ := all.split(func(s *Step) bool { return !s.Kind.SwitchesPower() && !h.holds(s) })
	return len(going) > 0
}

package plan

import (
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/record"
)

// maxUndoParts bounds the search, which plans several times for each part of an edit.
const maxUndoParts = 300

// Undo returns the spec without what has got it refused, and with all else as it is. It
// reports false unless the planner accepts that spec and has no failed write left to wait for.
func Undo(in Input) (api.Spec, bool) {
	if record.Baseline(&in.Record) == nil || in.Observed == nil {
		return api.Spec{}, false
	}
	NoteCopies(&in.Record, in.Spec, in.Provenance)
	in.Provenance = nil // Each spec that is tried here would be a person's.
	sit := survey(in, in.Readings)
	u := undoer{Input: in, parts: sit.editedParts()}
	if len(u.parts) > maxUndoParts {
		return api.Spec{}, false
	}
	failed := keep(u.parts, func(part specPart) bool {
		withTheUpgrade := pathOf(part.field).isVersion() && slices.ContainsFunc(in.Record.Pending, failedUpgrade)
		return withTheUpgrade || slices.ContainsFunc(in.Record.Pending, part.caused)
	})
	undone := failed
	for problems := u.problems(undone); len(problems) > 0; problems = u.problems(undone) {
		cure := u.cure(undone, problems)
		if cure == nil {
			return api.Spec{}, false
		}
		undone = slices.Concat(undone, cure)
	}
	for i := len(undone) - 1; i >= len(failed); i-- {
		if fewer := slices.Delete(slices.Clone(undone), i, i+1); len(u.problems(fewer)) == 0 {
			undone = fewer
		}
	}
	in = u.without(undone)
	after, _, err := Make(in)
	return in.Spec, len(undone) > 0 && err == nil && (after.Hold == nil || after.Hold.Failure == "") &&
		!goesOn(&after, in.Record.Pending)
}

// failedUpgrade reports whether the write is an upgrade that has failed.
func failedUpgrade(w api.Pending) bool { return w.Version != "" && w.State == api.WriteFailed }

// goesOn reports whether a plan would raise a version after an upgrade has failed, or would send a failed drain again.
func goesOn(plan *Plan, pending []api.Pending) bool {
	return slices.ContainsFunc(slices.Concat(plan.Steps(), plan.Held()), func(s Step) bool {
		upgrades := s.Kind == UpgradeControlPlane || s.Kind == UpgradePool
		return upgrades && slices.ContainsFunc(pending, failedUpgrade) ||
			s.resumed && slices.ContainsFunc(pending, func(w api.Pending) bool {
				return w.Pool == s.Pool.Name && failedUpgrade(w)
			})
	})
}

type undoer struct {
	Input
	parts []specPart
}

// cure returns one more part, or failing that all of one resource's, without which one of the problems is gone.
func (u *undoer) cure(undone []specPart, problems []string) []specPart {
	rest := keep(u.parts, func(part specPart) bool { return !slices.ContainsFunc(undone, part.is) })
	candidates := slices.Collect(slices.Chunk(rest, 1))
	for _, part := range rest {
		candidates = append(candidates, keep(rest, func(other specPart) bool {
			return pathOf(other.field).pool == pathOf(part.field).pool
		}))
	}
	for _, candidate := range candidates {
		if left := u.problems(slices.Concat(undone, candidate)); len(common(problems, left)) < len(problems) {
			return candidate
		}
	}
	return nil
}

// problems returns why the spec is refused with those parts undone.
func (u *undoer) problems(undone []specPart) []string {
	in := u.without(undone)
	if problems := CheckReference(in.Name, in.Spec); problems != nil {
		return problems
	}
	d := newDraft(classify(survey(in, in.Readings)))
	switch err := d.bind(); {
	case err == nil && d.aborts() == nil:
		d.addSteps()
	case err != nil && failure.Of(err).Outcome == api.OutcomeRefused:
		return []string{err.Error()}
	}
	return d.problems.texts()
}

// without returns the input with those parts of its spec undone.
func (u *undoer) without(undone []specPart) Input {
	in := u.Input
	in.Spec = *u.Spec.DeepCopy()
	for _, part := range undone {
		part.undo(&in.Spec)
	}
	in.ID.Group, in.ID.Name = in.Spec.ResourceGroup, in.Spec.ClusterName
	return in
}

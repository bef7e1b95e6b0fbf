package record

import (
	"cmp"
	"slices"

	"github.com/aksflow/aksflow/api"
)

// UnknownEditor is the line in the list of editors for an edit that had no name.
const UnknownEditor = "(unknown)"

// Signatures is what a config and its cluster in Rancher say of their editors.
type Signatures struct {
	Editors []string
	Rollout string
	// Missing says that an object has been edited, and names no editor.
	Missing bool
	// Checked says that the API server lets people write only their own names.
	Checked bool
	// Behind says that the config's spec is not known to be the one that Rancher's editors saved.
	Behind bool
}

// NoteEditors adds to the update's authors. A name that was first seen unchecked stays
// unverified, and so does the update, whatever is turned on or signed later.
func NoteEditors(r *api.Record, s Signatures) {
	a := &r.Authors
	// Whoever edits without a name must take the others' off.
	dropped := slices.ContainsFunc(a.Editors, func(p api.Person) bool { return !slices.Contains(s.Editors, p.Name) })
	for _, name := range s.Editors {
		if name != UnknownEditor && !IsEditor(r, name) {
			a.Editors = append(slices.Clip(a.Editors), api.Person{Name: name, Verified: s.Checked})
			a.Anonymous = a.Anonymous || !s.Checked
		}
	}
	a.Anonymous = a.Anonymous || dropped || s.Missing || slices.Contains(s.Editors, UnknownEditor)
	a.Rollout, r.NamesVerified = cmp.Or(s.Rollout, a.Rollout), s.Checked && !s.Behind
}

// IsEditor reports whether the user has made a part of the update.
func IsEditor(r *api.Record, name string) bool {
	return slices.ContainsFunc(r.Authors.Editors, func(p api.Person) bool { return p.Name == name })
}

// SettledControls returns the digests of the annotations as they were when a spec last settled.
func SettledControls(r *api.Record) map[string]string {
	if r.Attempt.Outcome == api.OutcomeSettled {
		return r.Attempt.ControlDigests
	}
	return r.SettledControls
}

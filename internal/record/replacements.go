package record

import (
	"cmp"
	"slices"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
)

// ReplacementOf returns the entry of a pool that gives way to another, or nil.
func ReplacementOf(r *api.Record, pool string) *api.Replacement {
	return collect.Find(r.Replacements, func(one api.Replacement) bool { return one.Pool == pool })
}

// NoteReplacement stores an entry in place of any for the same old pool.
func NoteReplacement(r *api.Record, entry api.Replacement) {
	r.Replacements = collect.Filter(r.Replacements, func(one api.Replacement) bool { return one.Pool != entry.Pool })
	r.Replacements = append(r.Replacements, entry)
	slices.SortFunc(r.Replacements, func(a, b api.Replacement) int { return cmp.Compare(a.Pool, b.Pool) })
}

// SoakEnd returns when the old pool may be deleted. It is zero before the soak, and if only an approval ends it.
func SoakEnd(entry api.Replacement) time.Time {
	if entry.Since.IsZero() || entry.SoakSeconds == nil {
		return time.Time{}
	}
	return entry.Since.Add(time.Duration(*entry.SoakSeconds) * time.Second)
}

// SoakEndsAt reports whether any soak ends at that time.
func SoakEndsAt(r *api.Record, t time.Time) bool {
	return slices.ContainsFunc(r.Replacements, func(entry api.Replacement) bool { return SoakEnd(entry).Equal(t) })
}

package record

import (
	"maps"
	"slices"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
)

const (
	// MaxFixes is how often the drift policy puts one field back.
	MaxFixes = 3
	// fixMemory is how long a field must be left alone for its count to start again.
	fixMemory = 7 * 24 * time.Hour
	// keptSightings is small, since the record shares 256 KiB with all other annotations.
	keptSightings = 10
)

// NoteSighting keeps a change that was not aksflow's.
func NoteSighting(r *api.Record, s api.Sighting) {
	all := append([]api.Sighting{s}, r.Watch.Sightings...)
	r.Watch.Sightings = all[:min(len(all), keptSightings)]
}

// NoteSent notes that the sighting of that time needs no further notification.
func NoteSent(r *api.Record, at time.Time) {
	r.Watch.Sightings = collect.Map(r.Watch.Sightings, func(s api.Sighting) api.Sighting {
		if s.Time.Equal(at) {
			s.Unsent = ""
		}
		return s
	})
}

// ForgetFixes starts the count anew for each field that has been left alone for long, and for each
// contested one that a person has since fixed or accepted.
func ForgetFixes(r *api.Record, drifted []api.Field, now time.Time) {
	r.Watch.Fixes = maps.Clone(r.Watch.Fixes)
	maps.DeleteFunc(r.Watch.Fixes, func(field api.Field, fix api.Fix) bool {
		if fix.GivenUp {
			return !slices.Contains(drifted, field)
		}
		return now.Sub(fix.Time) > fixMemory
	})
	if len(r.Watch.Fixes) == 0 {
		r.Watch.Fixes = nil
	}
}

// TryFix counts a try to put a field back, or gives up on the field. It reports whether to try.
func TryFix(r *api.Record, field api.Field, now time.Time) bool {
	fix := r.Watch.Fixes[field]
	switch {
	case fix.GivenUp, fix.Count > 0 && fix.Serial == r.Serial:
	case fix.Count == MaxFixes:
		fix.GivenUp = true
	default:
		fix = api.Fix{Count: fix.Count + 1, Time: now, Serial: r.Serial}
	}
	r.Watch.Fixes = collect.Merge(r.Watch.Fixes, map[api.Field]api.Fix{field: fix})
	return !fix.GivenUp
}

// Contested returns the fields that the drift policy has given up on.
func Contested(r *api.Record) []api.Field {
	return collect.Filter(collect.Keys(r.Watch.Fixes), func(field api.Field) bool { return r.Watch.Fixes[field].GivenUp })
}

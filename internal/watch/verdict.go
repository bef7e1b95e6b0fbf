package watch

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/text"
)

// A sighting keeps this much, since the record shares 256 KiB with all other annotations.
const (
	maxChanges = 10
	maxValue   = 100
	maxMessage = 1000
)

// verdict is what follows from a sight.
type verdict struct {
	record api.Record
	// sighting is the one that the record has gained, or nil.
	sighting *api.Sighting
	// fix lists the fields to put back.
	fix []api.Field
	// news says that people would be told something else than before, and pools names those that it may be about.
	news  bool
	pools []string
}

// idle reports whether there is nothing to store or to do.
func (v *verdict) idle(stored *api.Record) bool {
	before, _ := json.Marshal(withSight(api.Record{}, stored)) // Plain data cannot fail.
	after, _ := json.Marshal(withSight(api.Record{}, &v.record))
	return v.fix == nil && len(unsent(stored)) == 0 && bytes.Equal(before, after)
}

// callOffFixes gives the fields the counts that the stored record has, since nothing is put back after all.
func (v *verdict) callOffFixes(stored *api.Record) {
	for _, field := range v.fix {
		delete(v.record.Watch.Fixes, field)
		if earlier, counted := stored.Watch.Fixes[field]; counted {
			v.record.Watch.Fixes[field] = earlier
		}
	}
}

func unsent(r *api.Record) []api.Sighting {
	return collect.Filter(r.Watch.Sightings, func(s api.Sighting) bool { return s.Unsent != "" })
}

// withSight returns a record with the parts of another that the watch keeps.
func withSight(r api.Record, from *api.Record) api.Record {
	r.Seen, r.Report, r.Watch = from.Seen, from.Report, from.Watch
	return r
}

// decide works out what is new in a sight. With fixes, drift is put back.
func decide(r api.Record, sight *plan.Sight, by string, fixes bool, now time.Time) verdict {
	v := verdict{record: r, news: !slices.Equal(r.Report.Drift, sight.Report.Drift)}
	v.record.Report = sight.Report
	if !sameButForAutoscaling(r.Seen, sight.Seen) {
		v.record.Seen = sight.Seen
	}
	concerns := slices.Concat(sight.Concerns, v.chooseFixes(sight, fixes, now))
	fresh := collect.Filter(concerns, func(c plan.Concern) bool {
		return !slices.Contains(r.Watch.Reported,
			keyOfConcern(c))
	})
	v.record.Watch.Reported = collect.Union(collect.Map(concerns, keyOfConcern))
	if sight.Partial {
		v.record.Watch.Reported = collect.Union(v.record.Watch.Reported, r.Watch.Reported)
	}
	v.sighting = sightingOf(fresh, sight, by, now)
	if v.sighting != nil {
		record.NoteSighting(&v.record, *v.sighting)
		v.news = true
		v.pools = collect.Union(collect.Map(v.sighting.Changes, func(c api.Change) string {
			return plan.PoolOf(api.Field(c.Field))
		}))
	}
	return v
}

// chooseFixes returns a concern for each field that it has given up on.
func (v *verdict) chooseFixes(sight *plan.Sight, fixes bool, now time.Time) (contested []plan.Concern) {
	fieldOf := func(c plan.Concern) api.Field { return api.Field(c.Field) }
	if !sight.Partial {
		record.ForgetFixes(&v.record, collect.Map(sight.Concerns, fieldOf), now)
	}
	for _, c := range sight.Concerns {
		if fixes && c.Fixable && record.TryFix(&v.record, fieldOf(c), now) {
			v.fix = append(v.fix, fieldOf(c))
		}
	}
	return collect.Map(record.Contested(&v.record), func(field api.Field) plan.Concern {
		return plan.Concern{
			Change:   api.Change{Field: string(field), From: "put back", To: "left as it is"},
			Sentence: status.DescribeContest(field),
		}
	})
}

// keyOfConcern is the same before and after Rancher has copied the value into the spec.
func keyOfConcern(c plan.Concern) string {
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(c.Field+"="+c.To)))
}

// sightingOf returns nil if nothing is new.
func sightingOf(fresh []plan.Concern, sight *plan.Sight, by string, now time.Time) *api.Sighting {
	s := &api.Sighting{Time: now, By: text.Clip(text.Plain(by), maxValue), Drift: len(fresh) > 0}
	var sentences []string
	for _, c := range fresh {
		sentences = append(sentences, c.Sentence)
		if !slices.ContainsFunc(s.Changes, func(other api.Change) bool { return other.Field == c.Field }) {
			s.Changes = append(s.Changes, c.Change)
		}
	}
	for _, change := range sight.Changes {
		if !slices.ContainsFunc(sight.Concerns, func(c plan.Concern) bool { return c.Field == change.Field }) {
			s.Changes, sentences = append(s.Changes, change), append(sentences, change.String())
		}
	}
	if s.Changes == nil {
		return nil
	}
	s.Changes = collect.Map(s.Changes[:min(len(s.Changes), maxChanges)], func(c api.Change) api.Change {
		return api.Change{Field: c.Field, From: text.Clip(c.From, maxValue), To: text.Clip(c.To, maxValue)}
	})
	s.Unsent = text.Clip(text.Plain(strings.Join(sentences, "; ")), maxMessage-2*maxValue) + status.ChangedBy(*s)
	return s
}

func sameButForAutoscaling(a, b api.Seen) bool {
	for _, seen := range []*api.Seen{&a, &b} {
		seen.Pools = collect.Map(seen.Pools, func(pool api.SeenPool) api.SeenPool {
			if pool.Autoscaling != nil {
				pool.Count = 0
			}
			return pool
		})
	}
	return equality.Semantic.DeepEqual(a, b)
}

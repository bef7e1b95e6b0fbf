package plan

import (
	"slices"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/record"
)

// replacedTaint keeps new pods off a pool that another has replaced. It also shows that the pool has been set aside.
const replacedTaint = api.AnnotationPrefix + "replaced=true:NoSchedule"

// replacedBy returns the entry whose new pool has that name, or nil.
func (sit *situation) replacedBy(pool string) *api.Replacement {
	return collect.Find(sit.Record.Replacements, func(r api.Replacement) bool { return r.With == pool })
}

// setAside reports whether the pool has made way for another, and has not been restored.
func (sit *situation) setAside(name string) bool {
	pool := sit.Observed.Pool(name)
	return pool != nil && slices.Contains(pool.NodeTaints, replacedTaint) &&
		record.ReplacementOf(&sit.Record, name) != nil
}

// followReplacements forgets those whose old pool is gone, and keeps what it takes to restore the others.
func (sit *situation) followReplacements() {
	r := &sit.Record
	if !sit.seesOwnCluster() || r.Replacements == nil {
		return
	}
	r.Replacements = collect.Filter(r.Replacements, func(one api.Replacement) bool { return sit.source(one.Pool) != nil })
	for _, entry := range r.Replacements {
		if !sit.setAside(entry.Pool) && (entry.Mode == "" || sit.lists(entry.Pool)) {
			entry.Mode = sit.source(entry.Pool).Mode
		}
		if sit.lists(entry.Pool) || !sit.lists(entry.With) || sit.source(entry.With) == nil {
			entry.Since = time.Time{}
		}
		record.NoteReplacement(r, entry)
	}
}

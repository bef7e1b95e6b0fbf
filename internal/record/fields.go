package record

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
)

// A record's copies share its maps and lists, so each change here makes new ones.

// FieldsOf returns how far the update's fields have come, and whether this release has planned it.
func FieldsOf(r *api.Record) (_ api.Fields, planned bool) {
	if r.Fields == nil || r.Fields.Serial != r.Serial {
		return api.Fields{Serial: r.Serial}, false
	}
	return *r.Fields, true
}

// Open makes each field an edit until Azure has it. It returns those that were not open before.
func Open(r *api.Record, fields ...api.Field) (opened []api.Field) {
	f, _ := FieldsOf(r)
	before := sets.New(f.Open...)
	f.Open = sets.List(before.Clone().Insert(fields...))
	r.Fields = &f
	return sets.List(sets.New(fields...).Difference(before))
}

func closeFields(r *api.Record, fields ...api.Field) {
	f, _ := FieldsOf(r)
	f.Open = sets.List(sets.New(f.Open...).Delete(fields...))
	r.Fields = &f
}

// Handle notes that these values need nothing more. None of them is drift any longer.
func Handle(r *api.Record, values map[api.Field]string) {
	handle(r, values)
	ForgetDrift(r, func(d api.Drift) bool {
		_, handled := values[d.Field]
		return handled
	})
}

func handle(r *api.Record, values map[api.Field]string) {
	closeFields(r, slices.Collect(maps.Keys(values))...)
	r.Fields.Handled = collect.Merge(r.Fields.Handled, values)
}

// NoteCopies takes the values that Rancher has copied from Azure as handled, and keeps those that they replace.
// Of several copies of one field, the first has replaced what a person wanted.
func NoteCopies(r *api.Record, copied map[api.Field]string, replaced []api.Drift) {
	handle(r, copied)
	for _, d := range replaced {
		if !slices.ContainsFunc(r.Drift, func(known api.Drift) bool { return known.Field == d.Field }) {
			r.Drift = append(slices.Clip(r.Drift), d)
		}
	}
}

// ForgetDrift removes the entries that match.
func ForgetDrift(r *api.Record, matches func(api.Drift) bool) {
	r.Drift = slices.DeleteFunc(slices.Clone(r.Drift), matches)
}

// keptAnswers is more than a saved file or a tool's state is likely to bring back.
const keptAnswers = 10

// Answer notes that the requests have been acted on, and returns those for which this is the first time.
func Answer(r *api.Record, requests []api.Request) (fresh []api.Request) {
	for _, request := range requests {
		if !slices.Contains(r.Answered, request.ID) {
			r.Answered, fresh = append(slices.Clip(r.Answered), request.ID), append(fresh, request)
		}
	}
	r.Answered = r.Answered[max(len(r.Answered)-keptAnswers-len(requests), 0):]
	if r.AnsweredUnknown {
		r.AnsweredUnknown, fresh = false, nil
	}
	return fresh
}

// ConfirmDeletion notes that a person has knowingly dropped those pools.
func ConfirmDeletion(r *api.Record, pools ...string) { r.Confirmed = collect.Union(r.Confirmed, pools) }

// BeginEdit notes that the edits so far are no longer the last.
func BeginEdit(r *api.Record) {
	r.Edits = collect.Map(r.Edits, func(e api.Edit) api.Edit {
		e.Older = true
		return e
	})
}

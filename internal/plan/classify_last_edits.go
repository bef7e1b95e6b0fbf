package plan

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/settings"
)

// An undo needs what each field had before an edit. Azure has that only until the first write.

// settingsField stands for all settings together, with their document for its value.
const settingsField api.Field = settingsRoot

// maxLastEdits is in bytes, since the record shares 256 KiB with all other annotations.
// Of a larger edit, an undo withdraws only what Azure does not have yet.
const maxLastEdits = 16 << 10

// noteLastEdits keeps in the record what an undo would take back.
func (c *classification) noteLastEdits() {
	r := &c.Record
	handled, now := c.withExtras(handledValues(r, c.spec.NodePools), record.Baseline(r), r.Settings),
		c.withExtras(c.values, &c.spec, c.Policy.Settings.String())
	isOpen := func(field api.Field) bool {
		return handled[field] != now[field] || slices.Contains(r.Fields.Open, field)
	}
	var fresh, undone []api.Edit
	for _, field := range collect.Union(changedFields(handled, now), r.Fields.Open, c.undone) {
		known := collect.Find(r.Edits, func(e api.Edit) bool { return e.Field == field })
		switch {
		case slices.Contains(c.undone, field):
			undone = append(undone, api.Edit{Field: field, Earlier: now[field], Value: now[field], Older: true})
		case known != nil && known.Value == now[field], !isOpen(field):
		default:
			fresh = append(fresh, c.describeEdit(field, handled, now, known)...)
		}
	}
	if fresh != nil {
		record.BeginEdit(r)
	}
	seen := sets.New[api.Field]()
	c.lastEdits = collect.Filter(slices.Concat(undone, fresh, r.Edits), func(e api.Edit) bool {
		defer seen.Insert(e.Field)
		return !seen.Has(e.Field) && e.Value == now[e.Field] && (!e.Older || isOpen(e.Field))
	})
	r.Edits = c.lastEdits
	if len(r.Edits) > 0 && len(encode(r.Edits)) > maxLastEdits {
		r.Edits = nil
	}
}

// withExtras returns the values of a spec's fields, with its credential and its settings.
func (c *classification) withExtras(all values, spec *api.Spec, doc string) values {
	all = maps.Clone(all)
	maps.DeleteFunc(all, func(field api.Field, _ string) bool { return !inSpec(field) })
	all[CredentialField], all[settingsField] = string(encode(cmp.Or(spec, &c.spec).AzureCredentialSecret)), doc
	return all
}

// describeEdit returns nothing for an edit that has no effect. Known is an earlier edit of the field, or nil.
func (c *classification) describeEdit(field api.Field, handled, now values, known *api.Edit) []api.Edit {
	path, e := pathOf(field), api.Edit{Field: field, Earlier: handled[field], Value: now[field]}
	switch {
	case field == settingsField:
		return []api.Edit{c.describeSettings(e, known)}
	case field == CredentialField:
		return []api.Edit{e}
	case !inSpec(field), c.meets(field, e.Value),
		path.pool != "" && !path.isPool() && (!c.lists(path.pool) || c.source(path.pool) == nil):
		return nil
	case known != nil && c.Observed.StateOf(path.pool).Broken(): // Azure shows the values that have failed.
		e.Earlier = known.Earlier
	case e.Earlier == "" || !c.meets(field, e.Earlier) && !c.Observed.StateOf(path.pool).Broken():
		e.Earlier = c.inAzure(field)
	}
	if path.isPool() && e.Value == "" {
		e.Pool = WithoutAzureNames(*c.live.pool(path.pool))
		if entry := record.ReplacementOf(&c.Record, path.pool); entry != nil {
			e.With = entry.With
		}
	}
	edits := []api.Edit{e}
	for _, other := range keep(companions(field), func(other api.Field) bool { return now[other] == "" }) {
		edits = append(edits, api.Edit{Field: other, Earlier: c.live[other]})
	}
	return edits
}

// describeSettings gives the edit the document that brings Azure's values back.
func (c *classification) describeSettings(e api.Edit, known *api.Edit) api.Edit {
	previous := e.Earlier
	if known != nil && known.Value != e.Earlier { // That one has yet to land, and is taken back too.
		previous, e.Earlier, e.Lost = known.Value, known.Earlier, known.Lost
	}
	before, _ := settings.Parse(e.Earlier) // If a newer release wrote them, all settings count as new.
	last, _ := settings.Parse(previous)
	change := new(settings.Document).Changed(last.Difference(c.Policy.Settings))
	back, lost := before.Restoring(change, c.Observed.Document, c.Observed.PoolProperties(c.lists))
	e.Earlier, e.Lost = back.String(), collect.Union(e.Lost, lost)
	return e
}

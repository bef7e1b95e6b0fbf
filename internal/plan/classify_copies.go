package plan

import (
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/record"
)

// NoteCopies takes as handled what Rancher's refresher has copied into the spec, as far as that shows without Azure.
// It is for whoever first sees the change: the signs do not last, and an edit back to the earlier value would hide it.
func NoteCopies(r *api.Record, spec api.Spec, from *api.Provenance) {
	// While an update writes, the record does not say when its last write ended, and an undo would look like a copy.
	if len(r.Pending)+len(r.Written) == 0 {
		noteCopies(r, aks.Normalize(spec), from, func(api.Field) bool { return false })
	}
}

// OnlyCopied reports whether a settled spec has changed, and by nothing but the copies that have been noted.
func OnlyCopied(r *api.Record, spec api.Spec) bool {
	fields, _ := record.FieldsOf(r)
	return r.Attempt.Outcome == api.OutcomeSettled && len(fields.Handled) > 0 && len(unhandled(r, spec)) == 0
}

// MayTurnOutCopied reports whether Rancher alone has changed a settled spec, and that is not known to be a copy yet.
// Its refresher writes the spec first, and only then the signs of a copy.
func MayTurnOutCopied(r *api.Record, spec api.Spec, from *api.Provenance) bool {
	if from == nil || r.Attempt.Outcome != api.OutcomeSettled {
		return false
	}
	changed := unhandled(r, spec)
	return len(changed) > 0 && !slices.ContainsFunc(changed, func(field api.Field) bool { return byPerson(from, field) })
}

// unhandled returns the fields of a spec that have other values than aksflow last handled.
func unhandled(r *api.Record, spec api.Spec) []api.Field {
	return keep(changedFields(handledValues(r, nil), specValues(aks.Normalize(spec))), inSpec)
}

func inSpec(field api.Field) bool { return pathOf(field).scope == "" && field != routingField }

func (c *classification) noteCopies() {
	noteCopies(&c.Record, c.spec, c.Provenance, func(field api.Field) bool { return c.meets(field, c.values[field]) })
	// A 0 for a stopped pool is Azure's, also where a person's form has saved it.
	handled := handledValues(&c.Record, nil)
	for _, pool := range c.Record.StoppedAtZero {
		if field := PoolField(pool, CountName); handled[field] != c.values[field] {
			record.NoteCopies(&c.Record, values{field: c.values[field]}, nil)
		}
	}
}

// noteCopies is told whether Azure has the spec's value of a field. In doubt, a change is an edit.
func noteCopies(r *api.Record, spec api.Spec, from *api.Provenance, inAzure func(api.Field) bool) {
	if from == nil || r.Settled == nil {
		return
	}
	handled, now := handledValues(r, nil), specValues(spec)
	fields, _ := record.FieldsOf(r)
	upstream, refreshed := lastRefresh(r, spec, now, from)

	copied := values{}
	var replaced []api.Drift
	for _, field := range changedFields(handled, now) {
		path := pathOf(field)
		if path.scope != "" || field == routingField || slices.Contains(fields.Open, field) || byPerson(from, field) {
			continue
		}
		if !inAzure(field) && (!refreshed || upstream[field] != now[field]) {
			continue
		}
		copied[field] = now[field]
		withItsPool := path.pool != "" && !path.isPool() && now[PoolField(path.pool)] == ""
		unmanaged := now[field] == "" &&
			(path.pool == "" && !path.isTag() || path.isTag() && spec.Tags == nil || path.isPool() && spec.NodePools == nil)
		if handled[field] == "" || withItsPool || unmanaged {
			continue
		}
		drift := api.Drift{Field: field, Earlier: handled[field]}
		if path.isPool() {
			drift.Pool = handled.pool(path.pool)
		}
		replaced = append(replaced, drift)
	}
	if len(copied) > 0 {
		record.NoteCopies(r, copied, replaced)
	}
}

// byPerson reports whether a field manager other than Rancher's own has set the field.
// The pool list has one manager, and each tag its own.
func byPerson(from *api.Provenance, field api.Field) bool {
	if pathOf(field).pool != "" {
		field = PoolsField
	}
	return slices.Contains(from.Edited, field)
}

// lastRefresh returns Rancher's last reading of Azure, and whether the spec is a copy of it.
// A reading from before aksflow's last write proves nothing, since an undo of that write equals it too.
func lastRefresh(r *api.Record, spec api.Spec, now values, from *api.Provenance) (_ values, copied bool) {
	if from.Upstream == nil || !from.Refreshed.After(r.LastWrite) {
		return nil, false
	}
	read := aks.Normalize(*from.Upstream)
	if spec.NodePools == nil {
		read.NodePools = nil
	}
	if spec.Tags == nil {
		read.Tags = nil
	}
	upstream := specValues(read)
	return upstream, !slices.ContainsFunc(changedFields(now, upstream), func(field api.Field) bool {
		// Rancher copies the two lists whole, and any other field only if both have it.
		path := pathOf(field)
		return path.pool != "" || path.isTag() || now[field] != "" && upstream[field] != ""
	})
}

// shownAndDropped returns the entries that a first list leaves out, of those that Rancher showed.
func (c *classification) shownAndDropped() []api.Field {
	was, shown := c.Record.Settled, c.Record.Shown
	if was == nil || shown == nil {
		return nil
	}
	return keep(entriesOf(*shown), func(field api.Field) bool {
		_, handled := c.Record.Fields.Handled[field]
		first := was.NodePools == nil && pathOf(field).pool != "" || was.Tags == nil && pathOf(field).isTag()
		return first && !handled && c.values[field] == "" && c.removes(pathOf(field))
	})
}

// AsksForChange reports whether a save in Rancher's API has changed a value of the settled spec, or an entry of one
// of its lists. A form that only fills in what was unset has not.
func AsksForChange(r *api.Record, from *api.Provenance) bool {
	if r.Settled == nil {
		return false
	}
	handled, saved := handledValues(r, nil), specValues(aks.Normalize(from.Saved))
	return slices.ContainsFunc(changedFields(handled, saved), func(field api.Field) bool {
		path, top := pathOf(field), api.Field(strings.Split(string(field), ".")[0])
		listed := path.isTag() && r.Settled.Tags != nil && from.Saved.Tags != nil ||
			path.pool != "" && path.isEntry() && r.Settled.NodePools != nil && from.Saved.NodePools != nil
		return inSpec(field) && slices.Contains(from.FromForm, top) &&
			(listed || handled[field] != "" && saved[field] != "")
	})
}

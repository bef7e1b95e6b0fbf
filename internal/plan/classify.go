package plan

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/settings"
)

// Each field has three values: the one that aksflow last handled, the one in the spec, and Azure's.
//
//   - If the spec's is not the handled one, that is an edit. It stays one until Azure is healthy with it.
//   - If Rancher's refresher made that change, it is a copy. Nothing is written, and the
//     earlier value is kept as drift.
//   - If only Azure's differs, that is drift. It is reported, and left alone.
//
// The rest of the planner sees only the edits.

// classification is what the planner knows of each field.
type classification struct {
	situation
	// values are the spec's and the settings', and live are Azure's for the fields of a spec.
	values, live values
	settings     map[api.Field]settings.Setting
	// maintenance has the properties of Azure's maintenance configurations. It is nil if they were not read.
	maintenance map[string]json.RawMessage
	// edits holds the fields to apply. It is nil for a new cluster, of which all is asked for.
	edits sets.Set[api.Field]
	// editsByPool has them in order, with the cluster's under "".
	editsByPool map[string][]api.Field

	// undone lists the fields that an undo has just taken back, and lastEdits has all that another would.
	undone    []api.Field
	lastEdits []api.Edit
}

// asks reports whether somebody has asked for the field's value, and Azure is not known to have it yet.
func (c *classification) asks(field api.Field) bool { return c.edits == nil || c.edits.Has(field) }

// classify finds the edits, and notes in the record which fields need nothing more.
func classify(sit situation) classification {
	c := classification{
		situation: sit, settings: settingsByField(&sit.Policy.Settings, sit.spec.NodePools),
		editsByPool: map[string][]api.Field{},
	}
	c.values = allValues(sit.spec, c.settings)
	c.values[routingField] = routingValue(string(c.Policy.Routing))
	if c.Observed == nil {
		return c
	}
	c.edits = sets.New[api.Field]()
	if c.Mistake != "" || !c.seesOwnCluster() {
		return c // The annotations or the cluster are not the ones to judge by.
	}
	c.live = c.azureValues()
	if len(c.Policy.Settings.Names(settings.Maintenance)) > 0 && c.aborts() == nil { // No read may hold up an abort.
		c.maintenance = c.azure.ReadMaintenance()
	}
	c.adaptSettings()
	if len(c.Record.Pending)+len(c.Record.Written) > 0 {
		c.Record.LastWrite = c.Now.UTC()
	}

	c.startHoldings()
	c.openUnknown()
	c.noteCopies()
	c.answerRequests()
	c.noteLastEdits()
	c.findEdits()
	c.askForRepairs()
	c.forgetEndedDrift()
	for _, field := range sets.List(c.edits) {
		pool := pathOf(field).pool
		c.editsByPool[pool] = append(c.editsByPool[pool], field)
	}
	return c
}

func routingValue(routing string) string {
	return string(encode(cmp.Or(routing, string(policy.RoutingAddOn))))
}

// handledValues returns the value of each field when aksflow last handled it.
func handledValues(r *api.Record, listed []api.NodePool) values {
	var base api.Spec
	if baseline := record.Baseline(r); baseline != nil {
		base = aks.Normalize(*baseline)
	}
	fields, _ := record.FieldsOf(r)
	// A pool that Rancher has copied in gets no settings by that, not even those for every pool.
	pools := slices.Concat(base.NodePools, keep(listed, func(pool api.NodePool) bool {
		return fields.Handled[PoolField(pool.Name)] != ""
	}))
	settled, _ := settings.Parse(r.Settings) // If a newer release wrote it, every setting counts as edited.

	handled := allValues(base, settingsByField(&settled, pools))
	handled[routingField] = routingValue(r.Routing)
	maps.Copy(handled, fields.Handled)
	maps.DeleteFunc(handled, func(_ api.Field, value string) bool { return value == "" })
	return handled
}

// openUnknown takes differences for edits where the record cannot tell them from drift.
func (c *classification) openUnknown() {
	r := &c.Record
	fields, planned := record.FieldsOf(r)
	// An earlier release noted only which resources its update had written to.
	earlier := !planned && (len(r.Pending)+len(r.Written)+len(r.Rotations) > 0 || r.Notified.Worked || r.Origin != nil)
	unknown := fields.Unknown
	fields.Unknown = false
	r.Fields = &fields
	if !unknown && !earlier {
		return
	}

	var open []api.Field
	for _, field := range slices.Concat(collect.Keys(c.values), entriesOf(r.Owned)) {
		pool, value := pathOf(field).pool, c.values[field]
		rebuilt := earlier && (c.rotating(pool) || slices.Contains(r.Added, pool))
		touched := unknown || r.Origin != nil || c.pending(pool) || rebuilt || slices.Contains(r.Written, pool) ||
			pool == "" && r.Notified.Worked
		if touched && !c.meets(field, value) && (rebuilt || c.safeToApply(field, value)) {
			open = append(open, field)
		}
	}
	record.Open(r, open...)
}

// safeToApply reports whether a difference that nobody is known to have asked for may be applied.
func (c *classification) safeToApply(field api.Field, value string) bool {
	return c.unchangeable(field, value) == "" && foundationOf(field) == nil &&
		(field != IPRangesField || Show(value) != "")
}

// entriesOf returns the field of each pool, tag, label and taint.
func entriesOf(names api.Names) (fields []api.Field) {
	fields = collect.Map(names.Tags, TagField)
	for name, pool := range names.Pools {
		fields = append(fields, PoolField(name))
		for _, key := range pool.Labels {
			fields = append(fields, PoolField(name, LabelsName, key))
		}
		for _, key := range pool.Taints {
			fields = append(fields, PoolField(name, TaintsName, key))
		}
	}
	return fields
}

// findEdits keeps as an edit each changed or open field that has not settled.
func (c *classification) findEdits() {
	r := &c.Record
	handled := handledValues(r, c.spec.NodePools)
	changed := sets.New(changedFields(handled, c.values)...).Insert(r.Fields.Open...).Insert(c.shownAndDropped()...)
	// A form that is saved before Rancher has read the import fills in defaults, which must not get the import refused.
	tolerated := func(field api.Field) bool {
		path := pathOf(field)
		unknown := r.Lost || record.Baseline(r) == nil && path.scope == ""
		return unknown && !c.safeToApply(field, c.values[field]) && !slices.Contains(r.Fields.Open, field) &&
			(path.pool == "" || c.source(path.pool) != nil)
	}

	settled, editedPools := values{}, sets.New[string]()
	for field := range changed {
		path, value := pathOf(field), c.values[field]
		switch {
		case path.pool != "" && !path.isPool() && !c.lists(path.pool) && c.source(path.pool) != nil:
		// It goes with its pool, or comes back with it.
		case c.meets(field, value) && (c.atRest(field) || value == "" && !c.removes(path)), tolerated(field):
			settled[field] = value
		default:
			c.edits.Insert(field)
			editedPools.Insert(path.pool)
		}
	}
	for field := range c.edits.Clone() {
		c.edits.Insert(keep(companions(field), func(other api.Field) bool { return c.values[other] != "" })...)
	}
	for pool := range editedPools {
		if c.lists(pool) {
			delete(settled, PoolField(pool)) // A pool is handled only together with its fields.
		}
	}
	record.Handle(r, settled)
}

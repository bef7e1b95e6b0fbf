package plan

import (
	"fmt"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/text"
)

// planClusterFields plans the cluster's own fields of the spec. While monitoring is on and its
// workspace is gone, Azure refuses every other write, so monitoring that is on
// is turned off or moved first.
func (d *draft) planClusterFields() {
	order := []func(){d.planTags, d.planRouting, d.planMonitoring, d.planIPRanges}
	if isTrue(d.Observed.Monitoring) {
		order = []func(){d.planMonitoring, d.planTags, d.planRouting, d.planIPRanges}
	}
	for _, planOne := range order {
		planOne()
	}
}

// editCluster adds a step if the edit changes anything, or if there are other changes to make.
// Otherwise it returns nil.
func (d *draft) editCluster(kind Kind, action string, edit aks.ClusterEdit, others ...api.Change) *Step {
	step := &Step{
		Kind: kind, Action: action, Risk: api.RiskHarmless, Cluster: edit,
		Changes: append(edit.Changes(d.Observed), others...),
	}
	if len(step.Changes) == 0 {
		return nil
	}
	if edit.Opens(d.Observed) {
		step.Risk, step.Exposes = api.RiskDisrupts, true
	}
	if kind != UpdateTags { // Tags have a call of their own, which resumes nothing.
		d.inheritRisk(step, d.Observed.State)
	}
	return d.add(onCluster, step)
}

func (d *draft) planTags() {
	if d.spec.Tags == nil {
		return
	}
	edit := aks.ClusterEdit{
		Tags: map[string]string{}, DropTags: d.drops("", string(TagsField), collect.Keys(d.Observed.Tags)),
	}
	var listed []string
	for _, key := range collect.Keys(d.spec.Tags) {
		if collect.ContainsFold(listed, key) {
			continue // Of keys that differ only in case, Azure takes the first.
		}
		listed = append(listed, key)
		if d.asks(TagField(key)) {
			edit.Tags[key] = d.spec.Tags[key]
		}
	}
	d.report.ForeignTags = collect.Filter(collect.Keys(d.Observed.Tags), func(key string) bool {
		return !collect.ContainsFold(listed, key) && !slices.Contains(edit.DropTags, key)
	})
	if d.editCluster(UpdateTags, "update tags", edit) != nil {
		d.problems.checkTags(edit.MergeTags(d.Observed.Tags), d.Observed.Tags)
	}
}

// routingEdit reads httpApplicationRouting under the routing policy. False never
// turns the successor off, because Rancher's refresher, which knows only the
// retired add-on, writes false into the spec.
func (sit *situation) routingEdit() aks.ClusterEdit {
	want := sit.spec.HTTPApplicationRouting
	var edit aks.ClusterEdit
	if sit.Policy.Routing == policy.RoutingAddOn || !isTrue(want) {
		edit.AddOnRouting = want
	}
	switch {
	case sit.Policy.Routing == policy.RoutingOff:
		edit.AppRouting = new(false)
	case sit.Policy.Routing == policy.RoutingApp && isTrue(want):
		edit.AppRouting = want
	}
	return edit
}

func (d *draft) planRouting() {
	if d.Policy.Routing == policy.RoutingOff && isTrue(d.spec.HTTPApplicationRouting) {
		d.drift("httpApplicationRouting is true, but %s is off", api.AnnotationRouting)
	}
	edit := d.routingEdit()
	if !d.asks(addOnRoutingField) && (!d.asks(routingField) || !isTrue(edit.AddOnRouting)) {
		edit.AddOnRouting = nil
	}
	if !d.asks(routingField) && (!d.asks(addOnRoutingField) || !isTrue(edit.AppRouting)) {
		edit.AppRouting = nil
	}
	if d.editCluster(UpdateRouting, "update routing", edit) != nil && isTrue(edit.AppRouting) &&
		!isTrue(d.Observed.ManagedIdentity) {
		d.problems.add(d.needsIdentity("application routing"))
	}
}

func (sit *situation) needsIdentity(what string) *failure.Failure {
	return failure.Refused("%s needs a managed identity, and cluster %s has a service principal", what, sit.label).
		Advise("Set managedIdentity to true first, or run az aks update --enable-managed-identity")
}

// planIPRanges replaces Azure's whole list.
func (d *draft) planIPRanges() {
	if d.spec.AuthorizedIPRanges == nil || !d.asks(IPRangesField) {
		return
	}
	live := d.Observed.AuthorizedIPRanges
	edit := aks.ClusterEdit{IPRanges: d.spec.AuthorizedIPRanges}
	if len(edit.IPRanges) == 0 {
		edit.DropIPRanges = live
		if first := d.base.AuthorizedIPRanges == nil; first && d.Provenance != nil {
			// Rancher's form saves an empty list for none, so that takes only what it showed.
			edit.DropIPRanges = common(d.owned.IPRanges, live)
		}
	}
	step := d.editCluster(UpdateIPRanges, "update authorized IP ranges", edit)
	if step == nil {
		return
	}
	d.problems.checkIPRanges(edit.IPRanges, live, isTrue(d.Observed.PrivateCluster))

	left := edit.MergeIPRanges(live)
	foreign := keep(live, func(r string) bool {
		return !slices.Contains(left, r) && !slices.Contains(d.Record.Ours.IPRanges, r)
	})
	switch {
	case len(foreign) == 0:
	case step.Exposes:
		step.needsPerson = fmt.Sprintf("the API server would be open to everyone, and aksflow did not add %s",
			text.List(foreign, 10))
	default:
		d.warn(fmt.Sprintf("the new list of IP ranges removes %s, which aksflow did not add",
			text.List(foreign, len(foreign))))
	}
}

package plan

import (
	"fmt"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/text"
)

// planSettings plans the cluster's own settings. While monitoring is on and its
// workspace is gone, Azure refuses every other write, so monitoring that is on
// is turned off or moved first.
func (p *planner) planSettings() {
	order := []func(){p.planTags, p.planRouting, p.planMonitoring, p.planIPRanges}
	if isTrue(p.Observed.Monitoring) {
		order = []func(){p.planMonitoring, p.planTags, p.planRouting, p.planIPRanges}
	}
	for _, planOne := range order {
		planOne()
	}
}

// editCluster adds a stage if the edit changes anything, or if there are other changes to make.
func (p *planner) editCluster(kind Kind, action string, edit aks.ClusterEdit, others ...api.Change) bool {
	step := Step{
		Kind: kind, Action: action, Risk: api.RiskHarmless, Cluster: edit,
		Changes: append(edit.Changes(p.Observed), others...),
	}
	if len(step.Changes) == 0 {
		return false
	}
	if edit.Opens(p.Observed) {
		step.Risk, step.Exposes = api.RiskDisrupts, true
	}
	if kind != UpdateTags { // Tags have a call of their own, which resumes nothing.
		step = p.inheritRisk(step, p.Observed.State)
	}
	p.add(step)
	return true
}

func (p *planner) planTags() {
	if p.spec.Tags == nil {
		return
	}
	edit := aks.ClusterEdit{Tags: map[string]string{}, DropTags: p.drops("", string(TagsField), keys(p.Observed.Tags))}
	var listed []string
	for _, key := range keys(p.spec.Tags) {
		if containsFold(listed, key) {
			continue // Of keys that differ only in case, Azure takes the first.
		}
		if listed = append(listed, key); p.asks(TagField(key)) {
			edit.Tags[key] = p.spec.Tags[key]
		}
	}
	for _, key := range keys(p.Observed.Tags) {
		if !containsFold(listed, key) && !slices.Contains(edit.DropTags, key) {
			p.report.ForeignTags = append(p.report.ForeignTags, key)
		}
	}
	if p.editCluster(UpdateTags, "update tags", edit) {
		p.problems = append(p.problems, checkTags(edit.MergeTags(p.Observed.Tags), p.Observed.Tags)...)
	}
}

// routingEdit reads httpApplicationRouting under the routing policy. False never
// turns the successor off, because Rancher's refresher, which knows only the
// retired add-on, writes false into the spec.
func (p *planner) routingEdit() aks.ClusterEdit {
	want := p.spec.HTTPApplicationRouting
	var edit aks.ClusterEdit
	if p.Policy.Routing == policy.RoutingAddOn || !isTrue(want) {
		edit.AddOnRouting = want
	}
	switch {
	case p.Policy.Routing == policy.RoutingOff:
		edit.AppRouting = new(false)
	case p.Policy.Routing == policy.RoutingApp && isTrue(want):
		edit.AppRouting = want
	}
	return edit
}

func (p *planner) planRouting() {
	if p.Policy.Routing == policy.RoutingOff && isTrue(p.spec.HTTPApplicationRouting) {
		p.drift("httpApplicationRouting is true, but %s is off", api.AnnotationRouting)
	}
	edit := p.routingEdit()
	if !p.asks(addOnRoutingField) && (!p.asks(routingField) || !isTrue(edit.AddOnRouting)) {
		edit.AddOnRouting = nil
	}
	if !p.asks(routingField) && (!p.asks(addOnRoutingField) || !isTrue(edit.AppRouting)) {
		edit.AppRouting = nil
	}
	if p.editCluster(UpdateRouting, "update routing", edit) && isTrue(edit.AppRouting) &&
		!isTrue(p.Observed.ManagedIdentity) {
		p.refuse("%s", p.needsIdentity("application routing"))
	}
}

func (p *planner) needsIdentity(what string) string {
	return what + " needs a managed identity, and cluster " + p.label +
		" has a service principal. Move it with az aks update --enable-managed-identity"
}

// planIPRanges replaces Azure's whole list.
func (p *planner) planIPRanges() {
	if p.spec.AuthorizedIPRanges == nil || !p.asks(IPRangesField) {
		return
	}
	live := p.Observed.AuthorizedIPRanges
	edit := aks.ClusterEdit{IPRanges: p.spec.AuthorizedIPRanges}
	if len(edit.IPRanges) == 0 {
		edit.DropIPRanges = live
		if first := p.base.AuthorizedIPRanges == nil; first && p.Provenance != nil {
			// Rancher's form saves an empty list for none, so that takes only what it showed.
			edit.DropIPRanges = common(p.owned.IPRanges, live)
		}
	}
	if !p.editCluster(UpdateIPRanges, "update authorized IP ranges", edit) {
		return
	}
	p.problems = append(p.problems, checkIPRanges(edit.IPRanges, live, isTrue(p.Observed.PrivateCluster))...)

	left := edit.MergeIPRanges(live)
	foreign := keep(live, func(r string) bool {
		return !slices.Contains(left, r) && !slices.Contains(p.Record.Ours.IPRanges, r)
	})
	step := &p.stages[len(p.stages)-1][0]
	switch {
	case len(foreign) == 0:
	case step.Exposes:
		step.needsPerson = fmt.Sprintf("the API server would be open to everyone, and aksflow did not add %s",
			text.List(foreign, 10))
	default:
		p.warn(fmt.Sprintf("the new list of IP ranges removes %s, which aksflow did not add",
			text.List(foreign, len(foreign))))
	}
}

// checkFixedFields refuses an edit to what was settled at creation.
func (p *planner) checkFixedFields() {
	if p.subnetMet() {
		p.record.Subnet = p.spec.Subnet
	}
	for _, c := range p.fixedDifferences() {
		if p.asks(api.Field(c.Field)) {
			p.refuse("field [%s] of cluster %s cannot be changed after creation: Azure has %q, and the edit asks for %q",
				c.Field, p.label, c.From, c.To)
		}
	}
}

func (p *planner) fixedDifferences() []api.Change {
	// The steps that set these properties change the network.
	properties := p.Policy.Settings.Cluster()
	want, live := underProperties(p.spec, properties), underProperties(p.Observed.Spec, properties)
	if wantsOverlay(properties) && !p.Observed.Overlay {
		want.PodCIDR = ""
	}
	if p.subnetMet() {
		live.Subnet = p.spec.Subnet
	}
	return aks.FixedChanges(want, live)
}

func hasField(changes []api.Change, field string) bool {
	return slices.ContainsFunc(changes, func(c api.Change) bool { return c.Field == field })
}

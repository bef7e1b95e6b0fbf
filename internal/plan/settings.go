package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/policy"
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
func (p *planner) editCluster(kind Kind, action string, edit ClusterEdit, others ...Change) bool {
	step := Step{Kind: kind, Action: action, Risk: api.RiskHarmless, Cluster: edit, Changes: append(edit.Changes(p.Observed), others...)}
	if len(step.Changes) == 0 {
		return false
	}
	if edit.opens(p.Observed) {
		step.Risk = api.RiskDisrupts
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
	edit := ClusterEdit{Tags: map[string]string{}}
	var listed []string
	for _, key := range keys(p.spec.Tags) {
		if !containsFold(listed, key) { // Of keys that differ only in case, Azure takes the first.
			listed, edit.Tags[key] = append(listed, key), p.spec.Tags[key]
		}
	}
	for _, key := range keys(p.Observed.Tags) {
		switch {
		case containsFold(listed, key):
		case containsFold(p.owned.Tags, key):
			edit.DropTags = append(edit.DropTags, key)
		default:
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
func (p *planner) routingEdit() ClusterEdit {
	want := p.spec.HTTPApplicationRouting
	var edit ClusterEdit
	if p.Policy.Routing == policy.RoutingAddOn || !isTrue(want) {
		edit.AddOnRouting = want
	}
	switch {
	case p.Policy.Routing == policy.RoutingOff:
		edit.AppRouting = new(false)
		if isTrue(want) {
			p.drift("httpApplicationRouting is true, but %s is off", api.AnnotationRouting)
		}
	case p.Policy.Routing == policy.RoutingApp && isTrue(want):
		edit.AppRouting = want
	}
	return edit
}

func (p *planner) planRouting() {
	edit := p.routingEdit()
	if p.editCluster(UpdateRouting, "update routing", edit) && isTrue(edit.AppRouting) && !isTrue(p.Observed.ManagedIdentity) {
		p.refuse("%s", p.needsIdentity("application routing"))
	}
}

func (p *planner) needsIdentity(what string) string {
	return what + " needs a managed identity, and cluster " + p.label + " has a service principal. Move it with az aks update --enable-managed-identity"
}

func (p *planner) planIPRanges() {
	if p.spec.AuthorizedIPRanges == nil {
		return
	}
	edit := ClusterEdit{IPRanges: p.spec.AuthorizedIPRanges}
	if len(edit.IPRanges) == 0 {
		// An empty list opens the API server, so it takes back only what we added.
		edit.DropIPRanges = common(p.owned.IPRanges, p.Observed.AuthorizedIPRanges)
		if rest := edit.MergeIPRanges(p.Observed.AuthorizedIPRanges); len(rest) > 0 {
			p.drift("authorizedIpRanges is empty, but Azure keeps %s, which no spec has listed", strings.Join(rest, ", "))
		}
	}
	if p.editCluster(UpdateIPRanges, "update authorized IP ranges", edit) {
		p.problems = append(p.problems, checkIPRanges(edit.IPRanges, p.Observed.AuthorizedIPRanges, isTrue(p.Observed.PrivateCluster))...)
	}
}

// checkFixedFields refuses an edit to what was settled at creation.
func (p *planner) checkFixedFields() {
	edited := fixedFieldChanges(p.spec, p.base)
	// The steps that set these properties change the network.
	properties := p.Policy.Settings.Cluster()
	want, live := underProperties(p.spec, properties), underProperties(p.Observed.Spec, properties)
	if wantsOverlay(properties) && !p.Observed.Overlay {
		want.PodCIDR = ""
	}
	if p.subnetMet() {
		live.Subnet, p.record.Subnet = p.spec.Subnet, p.spec.Subnet
	}
	for _, c := range fixedFieldChanges(want, live) {
		if hasField(edited, c.Field) {
			p.refuse("field [%s] of cluster %s cannot be changed after creation: Azure has %q, and the edit asks for %q", c.Field, p.label, c.From, c.To)
		} else if c.From != "" {
			p.drift("%s is %q in Azure and %q in the spec", c.Field, c.From, c.To)
		}
	}
}

func fixedFieldChanges(want, live api.Spec) []Change {
	var d diff
	d.word("resourceLocation", live.ResourceLocation, want.ResourceLocation)
	d.word("dnsPrefix", live.DNSPrefix, want.DNSPrefix)
	d.word("nodeResourceGroup", live.NodeResourceGroup, want.NodeResourceGroup)
	d.word("networkPlugin", live.NetworkPlugin, want.NetworkPlugin)
	d.word("networkPolicy", cmp.Or(live.NetworkPolicy, "none"), want.NetworkPolicy)
	d.word("outboundType", live.OutboundType, want.OutboundType)
	d.word("loadBalancerSku", live.LoadBalancerSKU, want.LoadBalancerSKU)
	d.word("dnsServiceIp", live.DNSServiceIP, want.DNSServiceIP)
	d.word("serviceCidr", live.ServiceCIDR, want.ServiceCIDR)
	d.word("podCidr", live.PodCIDR, want.PodCIDR)
	d.word("virtualNetwork", live.VirtualNetwork, want.VirtualNetwork)
	d.word("subnet", live.Subnet, want.Subnet)
	d.word("virtualNetworkResourceGroup", live.VirtualNetworkResourceGroup, want.VirtualNetworkResourceGroup)
	if want.SSHPublicKey != "" { // Rancher's form fills in a user name that means nothing alone.
		d.word("linuxAdminUsername", live.LinuxAdminUsername, want.LinuxAdminUsername)
	}
	d.word("sshPublicKey", live.SSHPublicKey, want.SSHPublicKey)
	d.flag("privateCluster", live.PrivateCluster, want.PrivateCluster)
	d.word("privateDnsZone", live.PrivateDNSZone, want.PrivateDNSZone)
	d.flag("managedIdentity", live.ManagedIdentity, want.ManagedIdentity)
	d.word("userAssignedIdentity", live.UserAssignedIdentity, want.UserAssignedIdentity)
	return d
}

func hasField(changes []Change, field string) bool {
	return slices.ContainsFunc(changes, func(c Change) bool { return c.Field == field })
}

package plan

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/policy"
)

// editCluster adds a stage if the edit changes anything.
func (p *planner) editCluster(kind Kind, action string, edit ClusterEdit) bool {
	step := Step{Kind: kind, Action: action, Risk: api.RiskHarmless, Cluster: edit, Changes: edit.Changes(p.Observed)}
	if len(step.Changes) == 0 {
		return false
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
	edit := ClusterEdit{Tags: p.spec.Tags}
	listed := keys(p.spec.Tags)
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
		p.problems = append(p.problems, checkTags(edit.MergeTags(p.Observed.Tags))...)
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
		p.refuse("application routing needs a managed identity, and cluster %s has a service principal. Move it with az aks update --enable-managed-identity", p.label)
	}
}

// monitoringEdit keeps the workspace in use unless the spec names another.
func (p *planner) monitoringEdit(live *Cluster) ClusterEdit {
	on := p.spec.Monitoring
	if on == nil && isTrue(live.Monitoring) && p.spec.LogAnalyticsWorkspaceGroup+p.spec.LogAnalyticsWorkspaceName != "" {
		on = live.Monitoring // The workspace is managed although the add-on is not.
	}
	if !isTrue(on) {
		return ClusterEdit{Monitoring: on}
	}
	return ClusterEdit{Monitoring: on, Workspace: Workspace{
		Group:    cmp.Or(p.spec.LogAnalyticsWorkspaceGroup, live.LogAnalyticsWorkspaceGroup, p.spec.ResourceGroup),
		Name:     cmp.Or(p.spec.LogAnalyticsWorkspaceName, live.LogAnalyticsWorkspaceName, workspaceName(p.spec)),
		Location: cmp.Or(live.ResourceLocation, p.spec.ResourceLocation),
	}}
}

func (p *planner) planMonitoring() {
	p.editCluster(UpdateMonitoring, "update monitoring", p.monitoringEdit(p.Observed))
}

// workspaceName fits the resource group's name to the rules for a workspace:
// at most 63 letters, digits and inner hyphens.
func workspaceName(spec api.Spec) string {
	name := strings.TrimLeft(strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' {
			return r
		}
		return '-'
	}, spec.ResourceGroup+"-"+spec.ResourceLocation), "-")
	if len(name) <= 63 {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s-%x", name[:46], sum[:8])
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
		p.problems = append(p.problems, checkIPRanges(edit.IPRanges, isTrue(p.Observed.PrivateCluster))...)
	}
}

// checkFixedFields refuses an edit to what was settled at creation.
func (p *planner) checkFixedFields() {
	edited := fixedFieldChanges(p.spec, p.base)
	for _, c := range fixedFieldChanges(p.spec, p.Observed.Spec) {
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

package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/settings"
)

// The foundation of a cluster is its network, its identity and the access to its nodes. A cluster is created
// with all of it, and Azure changes some of it later. Each such change can cut the cluster off, so none is harmless.

// The fields of the foundation that the planner must know by name.
const (
	pluginField   api.Field = "networkPlugin"
	engineField   api.Field = "networkPolicy"
	outboundField api.Field = "outboundType"
	podCIDRField  api.Field = "podCidr"
	privateField  api.Field = "privateCluster"
	managedField  api.Field = "managedIdentity"
	identityField api.Field = "userAssignedIdentity"
)

// noEngine is the network policy of a cluster that enforces none.
const noEngine = "none"

// foundationField is one field of the foundation.
type foundationField struct {
	name api.Field
	// property is Azure's name for it. It is empty if Azure takes the field only at creation.
	property string
	risk     api.Risk
	// limit, if set, says why Azure would not make a certain change, or returns "".
	limit func(live *aks.Cluster, to string) string
	// formDefault is what Rancher's form and Terraform fill in if nobody chooses.
	formDefault string
	warning     string
}

// foundation is in the order of the changes. The identity comes first, since it needs the rights for the rest.
var foundation = []foundationField{
	{name: "resourceLocation"},
	{name: "dnsPrefix"},
	{name: "nodeResourceGroup"},
	{name: "dnsServiceIp"},
	{name: "serviceCidr"},
	{name: "virtualNetwork"},
	{name: "subnet"},
	{name: "virtualNetworkResourceGroup"},
	{name: "linuxAdminUsername"},
	{name: pluginField, limit: func(live *aks.Cluster, to string) string {
		if live.NetworkPlugin == kubenet && to == "azure" {
			return "Azure changes it only with the setting cluster." + settings.PluginMode + ": overlay"
		}
		return ""
	}},
	{
		name: identityField, property: settings.Identities, risk: api.RiskOneWay,
		warning: "the new identity needs every role that the old one has, such as on the cluster's network",
	},
	{
		name: managedField, property: "identity.type", risk: api.RiskOneWay, formDefault: "true",
		warning: "the new identity needs every role that the service principal has, " +
			"and nodes use it from their next image on",
	},
	{
		name: "loadBalancerSku", property: "networkProfile.loadBalancerSku", risk: api.RiskOneWay, formDefault: "standard",
		limit:   onlyTo("standard", "Azure changes it only from basic to standard"),
		warning: "the cluster is unreachable while its load balancer is replaced, and its outbound address changes",
	},
	{
		name: outboundField, property: settings.OutboundType, risk: api.RiskRolls, formDefault: "loadBalancer",
		warning: "a new outboundType drops open connections, and changes the address that firewalls and IP ranges see",
	},
	{
		name: privateField, property: "apiServerAccessProfile.enablePrivateCluster", risk: api.RiskRolls,
		formDefault: "false", limit: needsIntegration,
		warning: "privateCluster decides who can reach the API server, Rancher included",
	},
	{
		name: "privateDnsZone", property: "apiServerAccessProfile.privateDNSZone", risk: api.RiskOneWay,
		limit: onlyTo("none", "Azure changes it only to none"),
	},
	{name: podCIDRField, property: settings.PodCIDR, risk: api.RiskOneWay, limit: onlyLarger},
	{name: "sshPublicKey", property: "linuxProfile.ssh.publicKeys", risk: api.RiskRolls},
	{name: engineField, property: settings.NetworkPolicy, risk: api.RiskRolls, limit: needsDataplane},
}

func onlyTo(allowed, otherwise string) func(*aks.Cluster, string) string {
	return func(_ *aks.Cluster, to string) string {
		if strings.EqualFold(to, allowed) {
			return ""
		}
		return otherwise
	}
}

func needsIntegration(live *aks.Cluster, _ string) string {
	if live.VNetIntegration {
		return ""
	}
	return "Azure changes it only on a cluster that has the setting apiServerAccessProfile.enableVnetIntegration"
}

func onlyLarger(live *aks.Cluster, to string) string {
	old, _ := netip.ParsePrefix(live.PodCIDR) // One that cannot be read contains nothing.
	wanted, _ := netip.ParsePrefix(to)
	if live.Overlay && wanted.Bits() < old.Bits() && wanted.Contains(old.Addr()) {
		return ""
	}
	return "Azure changes it only on overlay, and only to a larger range that contains the old one"
}

func needsDataplane(live *aks.Cluster, to string) string {
	onCilium := string(settings.Cluster.At(settings.Dataplane, live.Document)) == string(encode(cilium))
	if to == cilium && !onCilium {
		return "it needs the setting cluster." + settings.Dataplane + ": cilium"
	}
	return ""
}

// foundationOf returns nil for a field that is not part of the foundation.
func foundationOf(field api.Field) *foundationField {
	return collect.Find(foundation, func(f foundationField) bool { return f.name == field })
}

// whyNot says why Azure would not give the field that value, or returns "".
func (f *foundationField) whyNot(live *aks.Cluster, to string) (reason string) {
	if f.limit != nil {
		reason = f.limit(live, to)
	}
	if f.property == "" {
		return cmp.Or(reason, onlyAtCreation)
	}
	return reason
}

// foundationChange compares one of the fields with Azure, and reports whether it differs.
func (c *classification) foundationChange(field api.Field) (_ api.Change, differs bool) {
	change := changed(string(field), Show(c.live[field]), Show(c.values[field]))
	switch {
	case change.To == "", c.setByProperties(field):
	case field == "subnet" && c.subnetMet():
	// Rancher's form fills in a name that means nothing alone.
	case field == "linuxAdminUsername" && (c.spec.SSHPublicKey == "" || change.From == "" && c.asks("sshPublicKey")):
	default:
		differs = !strings.EqualFold(change.From, change.To)
	}
	return change, differs
}

// setByProperties reports whether the field is a part of the network that the steps for the properties change.
func (c *classification) setByProperties(field api.Field) bool {
	properties := c.Policy.Settings.Cluster()
	return wantsOverlay(properties) && (field == pluginField || field == podCIDRField && !c.Observed.Overlay) ||
		properties.Text(settings.Dataplane) == cilium && field == engineField
}

// planFoundation plans or refuses each edit of the foundation, but for the policy engine.
func (d *draft) planFoundation() {
	if d.subnetMet() {
		d.Record.Subnet = d.spec.Subnet
	}
	for _, f := range foundation {
		change, differs := d.foundationChange(f.name)
		if !differs || !d.asks(f.name) {
			continue
		}
		switch whyNot := f.whyNot(d.Observed, change.To); {
		case whyNot == onlyAtCreation:
			d.refuse("field [%s] of cluster %s cannot be changed after creation: Azure has %q, and the edit asks for %q",
				f.name, d.label, change.From, change.To)
		case whyNot != "":
			d.refuse("field [%s] of cluster %s cannot be changed from %q to %q: %s",
				f.name, d.label, change.From, change.To, whyNot)
		case f.name == managedField && d.spec.UserAssignedIdentity != "": // That one is a managed identity too.
		case f.name != engineField:
			d.changeFoundation(&f, change)
		}
	}
}

func (d *draft) changeFoundation(f *foundationField, change api.Change, needs ...*Step) *Step {
	step := d.inheritRisk(&Step{
		Kind: UpdateSettings, Action: "change " + string(f.name), Risk: f.risk,
		Cluster: aks.ClusterEdit{Settings: d.settingsFor(f, change.To)}, Changes: []api.Change{change},
	}, d.Observed.State)
	if f.name == engineField {
		step.Action = fmt.Sprintf("change %s to %s, which replaces every node", f.name, change.To)
	}
	fromForm := d.Provenance != nil && slices.Contains(d.Provenance.FromForm, f.name)
	if fromForm && change.To == f.formDefault && handledValues(&d.Record, nil)[f.name] == "" {
		step.needsPerson = fmt.Sprintf("the spec had no %s, and Rancher's form may have filled in %s", f.name, change.To)
	}
	d.warn(f.warning)
	return d.add(onCluster, step, needs...)
}

// settingsFor returns a field's value in Azure's terms.
func (d *draft) settingsFor(f *foundationField, value string) settings.Set {
	path := strings.Split(f.property, ".")
	switch f.name {
	case identityField:
		return settings.Set{
			settings.Of("identity.type", "UserAssigned"), {Path: append(path, value), Value: json.RawMessage("{}")},
		}
	case managedField:
		return settings.Set{settings.Of(f.property, "SystemAssigned")}
	case privateField:
		return settings.Set{{Path: path, Value: json.RawMessage(value)}}
	case "sshPublicKey":
		user := cmp.Or(d.Observed.LinuxAdminUsername, d.spec.LinuxAdminUsername, "azureuser")
		return settings.Set{
			settings.Of("linuxProfile.adminUsername", user),
			{Path: path, Value: fmt.Appendf(nil, `[{"keyData":%s}]`, encode(value))},
		}
	}
	return settings.Set{settings.Of(f.property, value)}
}

// planEngine plans a change of the network policy engine, around any move to overlay, which Azure makes
// only without one. It calls planOthers for the steps in between.
func (d *draft) planEngine(planOthers func()) {
	f, first := foundationOf(engineField), len(d.steps)
	change, differs := d.foundationChange(engineField)
	asked := differs && d.asks(engineField) && f.whyNot(d.Observed, change.To) == ""
	var removal *Step
	switch moves := wantsOverlay(d.askedOfCluster()) && !d.Observed.Overlay; {
	case !moves || change.From == noEngine:
	case asked || d.setByProperties(engineField):
		removal = d.changeFoundation(f, changed(change.Field, change.From, noEngine))
		change.From = noEngine
	default:
		d.refuse("cluster %s cannot move to overlay while it has the network policy engine %s", d.label, change.From).
			advise("Set networkPolicy to none, and to an engine again after the move")
	}
	planOthers()
	var move *Step
	if i := slices.IndexFunc(d.steps[first:], func(s *Step) bool { return wantsOverlay(s.Cluster.Settings) }); i >= 0 {
		move = d.steps[first+i]
	}
	if move != nil && removal != nil {
		move.needs = append(move.needs, removal)
	}
	if asked && change.From != change.To {
		d.changeFoundation(f, change, move)
	}
}

package settings

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// Azure's answer is not a request that it would take. It has what is read-only, and what a new value displaces.

// exclusion says that a setting at or below a name displaces other properties, as it does with the az command.
type exclusion struct {
	name string
	// values are those for which it does. Nil is any.
	values    []string
	displaces []string
}

const (
	balancer  = "networkProfile.loadBalancerProfile"
	schedule  = "maintenanceWindow.schedule"
	ownIPs    = balancer + ".outboundIPs"
	prefixes  = balancer + ".outboundIPPrefixes"
	azuresIPs = balancer + ".managedOutboundIPs"
	gateway   = "networkProfile.natGatewayProfile"
)

var off = []string{"false"}

var exclusions = map[Scope][]exclusion{
	Cluster: {
		{ownIPs, nil, []string{azuresIPs}},
		{prefixes, nil, []string{azuresIPs}},
		{azuresIPs + ".count", nil, []string{ownIPs, prefixes}},
		{OutboundType, []string{"loadBalancer"}, []string{gateway}},
		{OutboundType, []string{"managedNATGateway"}, []string{balancer}},
		{OutboundType, []string{"userAssignedNATGateway", "userDefinedRouting", "none"}, []string{balancer, gateway}},
		{PodCIDR, nil, []string{"networkProfile.podCidrs"}},
		{Identities, nil, []string{Identities}},
		{entra, []string{"true"}, []string{"aadProfile.clientAppID", "aadProfile.serverAppID"}},
		{
			"securityProfile.azureKeyVaultKms.keyVaultNetworkAccess",
			[]string{"Public"},
			[]string{"securityProfile.azureKeyVaultKms.keyVaultResourceId"},
		},
		{
			"securityProfile.defender.securityMonitoring.enabled", off,
			[]string{"securityProfile.defender.logAnalyticsWorkspaceResourceId"},
		},
		{
			"networkProfile.advancedNetworking.enabled", off,
			[]string{"networkProfile.advancedNetworking.observability", "networkProfile.advancedNetworking.security"},
		},
	},
	Maintenance: {
		{schedule + ".daily", nil, schedulesBut("daily")},
		{schedule + ".weekly", nil, schedulesBut("weekly")},
		{schedule + ".absoluteMonthly", nil, schedulesBut("absoluteMonthly")},
		{schedule + ".relativeMonthly", nil, schedulesBut("relativeMonthly")},
		{schedule, nil, []string{"timeInWeek", "notAllowedTime"}},
		{"timeInWeek", nil, []string{"maintenanceWindow"}},
	},
}

func schedulesBut(kept string) (others []string) {
	for _, kind := range []string{"daily", "weekly", "absoluteMonthly", "relativeMonthly"} {
		if kind != kept {
			others = append(others, schedule+"."+kind)
		}
	}
	return others
}

// displaced returns a setting with no value for each property that cannot stand beside the set.
func (set Set) displaced(scope Scope) (gone Set) {
	for _, s := range set {
		for _, rule := range exclusions[scope] {
			if s.under(strings.Split(rule.name, ".")) && (rule.values == nil || slices.Contains(rule.values, s.Text())) {
				for _, name := range rule.displaces {
					gone = append(gone, Setting{Path: strings.Split(name, ".")})
				}
			}
		}
		if len(s.Path) == 3 && s.Path[0] == "addonProfiles" && s.Path[2] == "enabled" && s.Text() == "false" {
			gone = append(gone, Setting{Path: []string{s.Path[0], s.Path[1], "config"}})
		}
	}
	return gone
}

// reports are not marked as read-only, though only Azure sets them.
var reports = []string{"status", "virtualMachineNodesStatus"}

// Sendable returns Azure's document without what is read-only, and without empty resource IDs.
// What the SDK does not know stays, since leaving it out might reset it.
func (s Scope) Sendable(live json.RawMessage) json.RawMessage {
	var document map[string]tree
	decoder := json.NewDecoder(strings.NewReader(string(live)))
	decoder.UseNumber()
	if decoder.Decode(&document) != nil {
		return live
	}
	schema()[s].strip(document)
	schema()[s].strip(document["properties"]) // The schema has a resource's properties beside its other fields.
	return encode(document)
}

func (p *Property) strip(value tree) {
	if items, isList := value.([]tree); isList && p.Type == List {
		for _, item := range items {
			p.Of.strip(item)
		}
	}
	object, _ := value.(map[string]tree)
	maps.DeleteFunc(object, func(key string, value tree) bool {
		if p.Type == Map {
			p.Of.strip(value)
		}
		field := p.Fields[key]
		if field == nil {
			return false
		}
		field.strip(value)
		emptyID := value == "" && (strings.HasSuffix(key, "ID") || strings.HasSuffix(key, "Id"))
		return field.ReadOnly || emptyID || slices.Contains(reports, key)
	})
}

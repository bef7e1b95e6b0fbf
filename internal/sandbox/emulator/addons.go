package emulator

import (
	"maps"
	"strings"
)

const (
	addonsPath      = "properties.addonProfiles"
	routingAddon    = "httpApplicationRouting"
	monitoringAddon = "omsagent"
	maxDNSZones     = 5
)

// Addon is an entry of a cluster's addonProfiles.
type Addon struct {
	Enabled bool
	Config  map[string]string
}

// mergeAddons matches add-ons without regard to case, and stores them as sent.
func mergeAddons(old, sent object) (object, *refusal) {
	merged := object{}
	maps.Copy(merged, old)
	seen := map[string]bool{}
	for key, value := range sent {
		if seen[strings.ToLower(key)] {
			return nil, invalidParameter("Add-on '%s' is given more than once.", strings.ToLower(key))
		}
		seen[strings.ToLower(key)] = true
		profile, ok := value.(object)
		if !ok {
			continue
		}
		stored, _ := findFold(merged, key)
		before, _ := merged[stored].(object)
		delete(merged, stored)
		after := merge(before, without(profile, "identity"))
		if profile["config"] != nil {
			after["config"] = profile["config"]
		}
		if after["enabled"] != true {
			after = object{"enabled": false}
		}
		merged[key] = with(after, "config", after["config"]) // An absent config is shown as null.
	}
	return merged, nil
}

func (s *clusterSpec) addon(name string) Addon {
	_, addon := findFold(s.Properties.AddonProfiles, name)
	return addon
}

// workspaceID returns the workspace that monitoring writes to, and whether monitoring is on.
func (s *clusterSpec) workspaceID() (string, bool) {
	monitoring := s.addon(monitoringAddon)
	_, id := findFold(monitoring.Config, "logAnalyticsWorkspaceResourceID")
	return id, monitoring.Enabled
}

func (s *clusterSpec) monitorsWithIdentity() bool {
	_, useAADAuth := findFold(s.addon(monitoringAddon).Config, "useAADAuth")
	return strings.EqualFold(useAADAuth, "true")
}

func (c *call) checkAddons(next *clusterSpec) *refusal {
	enablesRouting := next.addon(routingAddon).Enabled &&
		(c.cluster == nil || !c.cluster.spec.addon(routingAddon).Enabled)
	appRouting := next.Properties.IngressProfile.WebAppRouting
	switch {
	case enablesRouting && c.sub.settings.RefuseRetiredRouting:
		return badRequest("BadRequest",
			"Client Error: The HTTPApplicationRouting add-on can no longer be enabled on new clusters. "+
				"Please use the Application Routing Add-on instead: https://aka.ms/app-routing-migration")
	case appRouting.Enabled && !next.hasManagedIdentity():
		return badRequest("BadRequest", "The Application Routing add-on needs a cluster with a managed identity.")
	case len(appRouting.DNSZoneResourceIDs) > maxDNSZones:
		return invalidParameter("The Application Routing add-on takes at most %d DNS zones.", maxDNSZones)
	case next.monitorsWithIdentity() && !next.hasManagedIdentity():
		return badRequest("BadRequest", "Monitoring with useAADAuth needs a cluster with a managed identity.")
	}
	return c.sub.checkWorkspace(next)
}

// checkWorkspace stands for AKS reading the workspace's keys, which it does
// at every write of a monitored cluster, and whenever it makes nodes for one.
func (sub *Subscription) checkWorkspace(spec *clusterSpec) *refusal {
	if id, monitored := spec.workspaceID(); monitored && sub.server.resources.get(id) == nil {
		return badRequest("GetLogAnalyticsWorkspaceError",
			"Unable to get log analytics workspace info. The workspace '%s' was not found.", id)
	}
	return nil
}

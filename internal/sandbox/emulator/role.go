package emulator

import (
	"net/http"
	"slices"
	"strings"
)

// role lists the actions that a principal may take. Nil is Contributor.
type role []string

// Reader is the one action of Azure's built-in role of that name.
const Reader = "*/read"

func (r role) allows(action string) bool {
	return r == nil || slices.ContainsFunc(r, func(allowed string) bool {
		return strings.EqualFold(allowed, action) || allowed == Reader && strings.HasSuffix(action, "/read")
	})
}

// Restrict gives a principal a custom role with only these actions. It panics
// if there is no such principal.
func (sub *Subscription) Restrict(clientID string, actions []string) {
	sub.server.changePrincipal(clientID, func(p *principal) { p.role = append(role{}, actions...) })
}

// linkedActions gives what every write of a cluster takes on each type of resource that it names.
var linkedActions = []struct {
	path    string
	actions []string
}{
	{"properties.diskEncryptionSetID", []string{"Microsoft.Compute/diskEncryptionSets/read"}},
	{
		"properties.networkProfile.loadBalancerProfile.outboundIPs",
		[]string{"Microsoft.Network/publicIPAddresses/join/action"},
	},
	{
		"properties.networkProfile.loadBalancerProfile.outboundIPPrefixes",
		[]string{"Microsoft.Network/publicIPPrefixes/join/action"},
	},
}

var monitoringActions = []string{
	workspaceType + "/sharedkeys/read", "Microsoft.OperationsManagement/solutions/read",
	"Microsoft.OperationsManagement/solutions/write",
}

// checkLinked judges the caller's rights on the resources that a cluster names.
func (c *call) checkLinked(next clusterDraft) *refusal {
	var needed []string
	if _, monitored := next.spec.workspaceID(); monitored {
		needed = append(needed, monitoringActions...)
	}
	for _, linked := range linkedActions {
		if lookup(next.doc, linked.path) != nil {
			needed = append(needed, linked.actions...)
		}
	}
	for _, action := range needed {
		if !c.role.allows(action) {
			return gatewayRefusal(http.StatusForbidden, "LinkedAuthorizationFailed",
				"The client '%s' with object id '%s' has permission to perform action '%s' on scope '%s'; however, "+
					"it does not have permission to perform action '%s' on the linked scope(s) or the linked scope(s) "+
					"are invalid.",
				c.clientID, c.objectID, c.action, c.path, action)
		}
	}
	return nil
}

func (c *call) listPermissions() *reply {
	permission := object{
		"actions": c.role, "notActions": []string{}, "dataActions": []string{}, "notDataActions": []string{},
	}
	if c.role == nil {
		permission["actions"], permission["notActions"] = []string{"*"}, []string{
			"Microsoft.Authorization/*/Delete", "Microsoft.Authorization/*/Write",
		}
	}
	return jsonReply(http.StatusOK, object{"value": []object{permission}})
}

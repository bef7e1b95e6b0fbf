package emulator

import (
	"net/http"
	"strings"
)

// checkEchoes judges what a request has copied from an answer. Pools are the properties of those that it has.
func (c *call) checkEchoes(sent object, pools ...object) *refusal {
	// Azure has refused an identity's own IDs, and names the empty object as always valid.
	for id, value := range child(sent, "identity.userAssignedIdentities") {
		if canonical(value) != "" {
			return gatewayRefusal(http.StatusBadRequest, "InvalidIdentityValues",
				"Invalid value for the identities '%s'. The 'UserAssignedIdentities' property keys should only be empty "+
					"json objects, null or the resource existing property.", id)
		}
	}
	if !c.sub.settings.RefuseEchoes || c.outside {
		return nil
	}
	for _, path := range []string{
		"properties.provisioningState", "properties.fqdn", "properties.currentKubernetesVersion", "identity.principalId",
	} {
		if lookup(sent, path) != nil {
			return invalidParameter("The property %s is read-only.", path)
		}
	}
	for _, pool := range pools {
		for _, name := range []string{"provisioningState", "currentOrchestratorVersion", "eTag"} {
			if pool[name] != nil {
				return invalidParameter("The property %s of an agent pool is read-only.", name)
			}
		}
	}
	return checkIDs(sent)
}

// checkIDs refuses an empty resource ID, at any depth.
func checkIDs(o object) *refusal {
	for key, value := range o {
		if inner, nests := value.(object); nests && key != "tags" && key != "nodeLabels" {
			if refused := checkIDs(inner); refused != nil {
				return refused
			}
		} else if value == "" && strings.HasSuffix(strings.ToLower(key), "subnetid") {
			return gatewayRefusal(http.StatusBadRequest, "LinkedInvalidPropertyId", "Property id '' at path '%s' is invalid.",
				key)
		}
	}
	return nil
}

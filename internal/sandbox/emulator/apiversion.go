package emulator

// newestAPIVersion is the one with which an outside change is made.
const newestAPIVersion = "2026-04-01"

// rollbackAPIVersion is the first in which a pool's nodeImageVersion is writable.
const rollbackAPIVersion = "2026-04-01"

// additions maps an api-version to the properties that earlier ones do not know.
// Dates compare as text.
type additions map[string][]string

var (
	clusterAdditions = additions{
		"2025-07-01": {
			"kind", "properties.status", "properties.nodeProvisioningProfile", "properties.aiToolchainOperatorProfile",
		},
	}
	poolAdditions = additions{
		"2025-07-01": {
			"status", "podIPAllocationMode", "gatewayProfile", "virtualMachinesProfile", "virtualMachineNodesStatus",
			"upgradeSettings.maxUnavailable", "upgradeSettings.undrainableNodeBehavior",
		},
		"2025-10-01": {"securityProfile.sshAccess", "localDNSProfile"},
	}
)

// knownTo returns doc without what is newer than the api-version.
func (a additions) knownTo(apiVersion string, doc object) object {
	for since, paths := range a {
		if apiVersion < since {
			doc = without(doc, paths...)
		}
	}
	return doc
}

// renderCluster returns a cluster as the call's api-version describes it.
func (c *call) renderCluster(cl *cluster, poolProfiles []object) object {
	known := make([]object, len(poolProfiles))
	for i, profile := range poolProfiles {
		known[i] = poolAdditions.knownTo(c.apiVersion, profile)
	}
	return clusterAdditions.knownTo(c.apiVersion, cl.render(known))
}

package emulator

import "strings"

// The paths of the features that have rules. Azure documents the rules, and few of its codes for them.
const (
	oidcPath      = "properties.oidcIssuerProfile.enabled"
	overlayPath   = "properties.networkProfile.networkPluginMode"
	dataplanePath = "properties.networkProfile.networkDataplane"
)

func (c *call) checkFeatures(next clusterDraft) *refusal {
	var before object
	if c.cluster != nil {
		before = c.cluster.doc
	}
	has := func(doc object, path, value string) bool { return canonical(lookup(doc, path)) == value }
	gains := func(path, value string) bool {
		return before != nil && !has(before, path, value) && has(next.doc, path, value)
	}
	loses := func(path, value string) bool { return has(before, path, value) && !has(next.doc, path, value) }
	kubenet := strings.EqualFold(next.spec.Properties.NetworkProfile.NetworkPlugin, "kubenet")
	switch {
	case loses(oidcPath, "true"):
		return badRequest("OIDCIssuerFeatureCannotBeDisabled", "OIDC issuer feature cannot be disabled.")
	case has(next.doc, "properties.securityProfile.workloadIdentity.enabled", "true") && !has(next.doc, oidcPath, "true"):
		return badRequest("BadRequest", "Workload identity needs the OIDC issuer.")
	case loses(overlayPath, `"overlay"`), loses(dataplanePath, `"cilium"`):
		return changeNotAllowed("networkProfile")
	case kubenet && (has(next.doc, overlayPath, `"overlay"`) || has(next.doc, dataplanePath, `"cilium"`)):
		return invalidParameter("Overlay and the cilium dataplane need the network plugin azure.")
	case gains(overlayPath, `"overlay"`) && gains(dataplanePath, `"cilium"`):
		return badRequest("BadRequest", "The plugin mode and the dataplane cannot be changed in one operation.")
	case before == nil && next.spec.Properties.WindowsProfile != nil && len(next.windowsPassword) < 14:
		return invalidParameter("The windowsProfile needs an adminPassword of at least 14 characters.")
	}
	return nil
}

// migratesNetwork reports whether a draft changes what Azure reimages every pool for.
func (cl *cluster) migratesNetwork(next clusterDraft) bool {
	return firstChange(cl.doc, next.doc, overlayPath, dataplanePath, networkPath+".networkPolicy") != ""
}

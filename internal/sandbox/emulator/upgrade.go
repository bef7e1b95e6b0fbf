package emulator

import (
	"net/http"
	"slices"
	"strings"
)

// maxSkew is how many minor versions a pool may be behind its control plane.
const maxSkew = 3

func versionNotSupported(version string) *refusal {
	return badRequest("K8sVersionNotSupported",
		"Version %s is not supported in this region, or not under the cluster's support plan.", version)
}

func poolVersionNotSupported(version string) *refusal {
	return badRequest("AgentPoolK8sVersionNotSupported", "Version %s is not supported for agent pools in this region.",
		version)
}

func notAllPoolVersions(reason string) *refusal {
	return badRequest("NotAllAgentPoolOrchestratorVersionSpecifiedAndUnchanged",
		"Using managed cluster api, all Agent pools' OrchestratorVersion must be all specified or all unspecified. "+
			"If all specified, they must stay unchanged or be the same as the control plane's. %s", reason)
}

func spotInFullUpgrade(pool string) *refusal {
	return badRequest("SpotPoolUpgradeNotAllowedDuringClusterUpgradeAll",
		"Spot agent pool %s cannot be upgraded together with the control plane. Upgrade the control plane first.", pool)
}

func checkSkew(pool, controlPlane release) *refusal {
	if pool.compare(controlPlane) > 0 || controlPlane.minor-pool.minor > maxSkew {
		return badRequest("NodePoolMcVersionIncompatible",
			"Node pool version %s and control plane version %s are incompatible. "+
				"A node pool cannot be newer than the control plane, or more than %d minor versions older.",
			pool, controlPlane, maxSkew)
	}
	return nil
}

// checkClusterUpgrade applies the version rules to a PUT of an existing cluster.
func (c *call) checkClusterUpgrade(next clusterDraft) *refusal {
	cl := c.cluster
	from, to := cl.version, next.version
	if refused := c.checkHop(from, to, next.spec.Properties.SupportPlan); refused != nil {
		return refused
	}
	if to.minor > from.minor && c.sub.settings.UsesRemovedAPIs && !next.spec.forced(c.now) {
		refused := badRequest("ValidationError",
			"Control Plane upgrade is blocked due to recent usage of a Kubernetes API "+
				"deprecated in the specified version. To bypass this error, set enable-force-upgrade in "+
				"upgradeSettings.overrideSettings.")
		refused.subcode = "UpgradeBlockedOnDeprecatedAPIUsage"
		return refused
	}
	var withVersion int
	left := slices.Clone(cl.pools) // the pools that stay behind
	for _, draft := range next.pools {
		if draft.namesVersion {
			withVersion++
		}
		old := cl.findPool(draft.name)
		if draft.version == to {
			left = slices.DeleteFunc(left, func(p *pool) bool { return p == old })
		}
		switch {
		case draft.version == old.version:
		case draft.version != to:
			return notAllPoolVersions("Agent pool " + draft.name + " is neither.")
		case draft.spec.isSpot() && to != from:
			return spotInFullUpgrade(draft.name)
		}
	}
	if withVersion != 0 && withVersion != len(next.pools) {
		return notAllPoolVersions("Some agent pools have none.")
	}
	if to == from {
		return nil
	}
	channel := next.spec.Properties.AutoUpgradeProfile.UpgradeChannel
	for _, p := range left {
		switch {
		case p.spec.isSpot() && c.sub.settings.RefuseFullUpgradeBesideSpot && len(left) < len(cl.pools):
			return spotInFullUpgrade(p.name)
		case p.spec.isSpot():
		case channel != "" && !strings.EqualFold(channel, "none"):
			return notAllPoolVersions("The control plane of a cluster on an auto-upgrade channel cannot be upgraded alone.")
		case to.minor > from.minor+1 && cl.spec.Properties.SupportPlan != LongTermSupport,
			c.sub.settings.RefuseUnsupportedControlPlaneAlone &&
				!c.sub.catalogue().usable(cl.spec.Properties.SupportPlan).hasMinor(from.minor):
			return badRequest("OperationNotAllowed",
				"An upgrade from unsupported version %s to %s must include every agent pool.", from, to)
		}
		if refused := checkSkew(p.version, to); refused != nil {
			return refused
		}
	}
	return nil
}

func (c *call) checkHop(from, to release, plan SupportPlan) *refusal {
	offers := c.sub.catalogue()
	targets := offers.upgrades(from, plan)
	switch {
	case to == from:
	case to.compare(from) < 0:
		return badRequest("OperationNotAllowed", "Downgrading Kubernetes version %s to %s is not allowed.", from, to)
	case !offers.usable(plan).has(to):
		return versionNotSupported(to.String())
	case !targets.has(to):
		return badRequest("OperationNotAllowed",
			"Upgrading Kubernetes version %s to %s is not allowed. Available upgrades: %s.", from, to, targets)
	}
	return nil
}

// checkPoolVersion applies the version rules to a pool PUT. Old is nil for a new pool.
func (c *call) checkPoolVersion(old *pool, to release) *refusal {
	cl := c.cluster
	if old != nil && old.version == to {
		return nil
	}
	if old != nil && to.compare(old.version) < 0 {
		return c.checkRollback(old, to)
	}
	if refused := checkSkew(to, cl.version); refused != nil {
		return refused
	}
	if to != cl.version && !c.sub.catalogue().usable(cl.spec.Properties.SupportPlan).has(to) {
		return poolVersionNotSupported(to.String())
	}
	if old != nil && c.sub.settings.RefusePoolVersionJumps && to.minor > old.version.minor+1 {
		return badRequest("AgentPoolUpgradeVersionNotAllowed",
			"Upgrading agent pool %s from version %s to %s is not allowed: it skips a minor version.",
			old.name, old.version, to)
	}
	return nil
}

func (c *call) clusterUpgradeProfile() *reply {
	cl := c.cluster
	return jsonReply(http.StatusOK, object{
		"id": cl.id + "/upgradeprofiles/default", "name": "default", "type": clusterType + "/upgradeprofiles",
		"properties": object{
			"controlPlaneProfile": c.sub.catalogue().upgrades(cl.version,
				cl.spec.Properties.SupportPlan).profile(cl.version, "Linux"),
			"agentPoolProfiles": nil,
		},
	})
}

func (c *call) poolUpgradeProfile() *reply {
	p := c.pool
	var targets catalogue
	for _, o := range c.sub.catalogue() {
		if o.compare(p.version) > 0 && c.checkPoolVersion(p, o.release) == nil {
			targets = append(targets, o)
		}
	}
	properties := with(targets.profile(p.version, p.spec.OSType), "latestNodeImageVersion", c.sub.latestImage())
	if earlier := c.recentlyUsed(p); earlier != nil {
		properties["recentlyUsedVersions"] = []object{
			{
				"orchestratorVersion": earlier.version.String(),
				"nodeImageVersion":    earlier.image, "timestamp": earlier.until.UTC(),
			},
		}
	}
	return jsonReply(http.StatusOK, object{
		"id": c.cluster.id + "/agentPools/" + p.name + "/upgradeProfiles/default", "name": "default",
		"type":       poolType + "/upgradeProfiles",
		"properties": properties,
	})
}

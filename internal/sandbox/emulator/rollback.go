package emulator

import (
	"strings"
	"time"
)

// rollbackTime is how long after an upgrade a pool may go back.
const rollbackTime = 7 * 24 * time.Hour

// usedVersion is what a pool ran before its last upgrade.
type usedVersion struct {
	version release
	image   string
	until   time.Time
}

// remember keeps the pool's version as an upgrade begins. A second upgrade on top of an unfinished one changes nothing.
func (p *pool) remember(next release) {
	if p.created && p.version == p.running && next.compare(p.version) > 0 {
		p.earlier = &usedVersion{p.running, p.image(), time.Now()}
	}
}

// recentlyUsed returns what the upgrade profile offers the pool as a way back, or nil.
func (c *call) recentlyUsed(p *pool) *usedVersion {
	unfinished := p.earlier != nil && p.running == p.earlier.version && (p.version != p.running || p.mixed)
	if c.apiVersion < rollbackAPIVersion || unfinished && c.sub.settings.RollbackNeedsFinishedUpgrade {
		return nil
	}
	return p.earlier
}

// checkRollback judges a pool PUT with a lower version. Azure documents the conditions, and not its codes for them.
func (c *call) checkRollback(p *pool, to release) *refusal {
	cl, earlier := c.cluster, c.recentlyUsed(p)
	channel := cl.spec.Properties.AutoUpgradeProfile.UpgradeChannel
	switch {
	case earlier == nil || earlier.version != to || c.now.Sub(earlier.until) > rollbackTime:
		return badRequest("AgentPoolUpgradeVersionNotAllowed", "Agent pool %s cannot be downgraded from version %s to %s.",
			p.name, p.version, to)
	case channel != "" && !strings.EqualFold(channel, "none"):
		return badRequest("OperationNotAllowed",
			"Agent pool %s cannot be rolled back while the cluster has an auto-upgrade channel.", p.name)
	case !c.sub.catalogue().usable(cl.spec.Properties.SupportPlan).hasMinor(to.minor):
		return poolVersionNotSupported(to.String())
	}
	return checkSkew(to, cl.version)
}

// checkNodeImage takes only the image of the version that the pool may go back to.
func (c *call) checkNodeImage(old *pool, draft poolDraft) *refusal {
	if c.apiVersion < rollbackAPIVersion || draft.image == "" {
		return nil
	}
	if old != nil {
		echo := draft.image == old.image() && !c.sub.settings.RefuseEchoedNodeImage
		if earlier := c.recentlyUsed(old); echo || earlier != nil && earlier.version == draft.version &&
			earlier.image == draft.image && (draft.version != old.version || c.checkRollback(old, draft.version) == nil) {
			return nil
		}
	}
	return invalidParameter("The nodeImageVersion '%s' of agent pool %s is not one of its recentlyUsedVersions.",
		draft.image, draft.name)
}

package emulator

import (
	"cmp"
	"net/http"
)

const upgradingImage = "UpgradingNodeImageVersion"

func (sub *Subscription) latestImage() string { return cmp.Or(sub.settings.LatestNodeImage, nodeImage) }

func (p *pool) image() string { return text(p.properties, "nodeImageVersion") }

// aimAt sets the image that the pool's nodes have once its operation has succeeded.
func (cl *cluster) aimAt(p *pool, image string) {
	p.runningImage = cmp.Or(p.runningImage, p.image())
	if p.nextImage = image; !cl.sub.settings.VersionSwitchesAtEnd {
		p.properties = with(p.properties, "nodeImageVersion", image)
	}
}

func (c *call) upgradeNodeImage() *reply {
	cl, p := c.cluster, c.pool
	if refused := c.checkPoolWritable(); refused != nil {
		return refused.reply()
	}
	needless := p.image() == c.sub.latestImage()
	if needless && !c.sub.settings.AcceptNeedlessImageUpgrade {
		return emptyReply(http.StatusNotModified)
	}
	overQuota, refused := c.checkQuota(&cl.clusterConfig, []poolDraft{
		{poolConfig: p.poolConfig, name: p.name, reimages: !needless},
	})
	if refused != nil {
		return refused.reply()
	}
	cl.rememberPools(c.now)
	if !needless && !p.mixed {
		p.earlier = &usedVersion{p.running, p.image(), c.now}
	}
	p.state, p.mixed = upgradingImage, p.mixed || !needless
	cl.aimAt(p, c.sub.latestImage())
	op := c.start(cl, p, p.finishAlone)
	op.fail(overQuota)
	answer := c.accepted(op)
	answer.body = encode(c.renderPool(p, cl.poolProperties(p)))
	return answer
}

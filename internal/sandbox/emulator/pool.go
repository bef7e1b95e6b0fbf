package emulator

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/google/uuid"
)

// pool is an agent pool. Its subscription's lock guards it.
type pool struct {
	poolConfig
	name, state, eTag string
	created           bool    // an operation has made its nodes
	running           release // trails version until an upgrade succeeds
	nodes             int     // trails the count until an operation succeeds
	rolls             int
	mixed             bool   // an upgrade or a rollback has replaced only some of its nodes
	nextImage         string // what its nodes are being given
	runningImage      string // what those have that it has not reached, or "" for what it shows
	earlier           *usedVersion
	failedAlone       bool // its own operation, not the cluster's, last went wrong
	condemned         bool // its deletion has begun, whether or not that is still running
}

// applyPool stores a draft in its pool, which it adds if need be.
func (cl *cluster) applyPool(draft poolDraft) *pool {
	p := cl.findPool(draft.name)
	if p == nil {
		p = &pool{name: draft.name, eTag: uuid.NewString(), running: draft.version}
		cl.pools = append(cl.pools, p)
	}
	p.remember(draft.version)
	p.mixed = p.mixed || p.created && firstChange(p.properties, draft.properties, "osSKU") != ""
	order := draft.version.compare(p.version)
	if p.poolConfig = draft.poolConfig; p.created && order > 0 {
		cl.aimAt(p, cmp.Or(draft.snapshotImage, cl.sub.latestImage()))
	} else if image := cmp.Or(draft.image, p.image()); p.created && (order < 0 || image != p.image()) {
		p.mixed = p.mixed || order == 0
		cl.aimAt(p, image)
	}
	return p
}

// busyState names the work that stands between the pool and its settings.
func (p *pool) busyState() string {
	switch {
	case !p.created:
		return creating
	case p.version != p.running || p.mixed:
		return upgrading
	case p.spec.Count != p.nodes:
		return scaling
	}
	return updating
}

func (p *pool) finish(outcome string) {
	rolled := p.busyState() == upgrading
	if p.state, p.mixed = outcome, rolled && outcome != succeeded; outcome != succeeded {
		return
	}
	if rolled {
		p.rolls++
	}
	wentBack := p.version.compare(p.running) < 0
	if p.nextImage != "" {
		p.properties, p.nextImage = with(p.properties, "nodeImageVersion", p.nextImage), ""
	}
	if p.earlier != nil && p.earlier.version == p.version && p.earlier.image == p.image() || wentBack {
		p.earlier = nil // It has gone back, and can do so only once.
	}
	p.created, p.running, p.runningImage, p.nodes = true, p.version, "", p.spec.Count
}

// finishAlone ends an operation of the pool's own.
func (p *pool) finishAlone(outcome string) {
	p.finish(outcome)
	p.failedAlone = outcome != succeeded
}

func (cl *cluster) poolProperties(p *pool) object {
	properties := with(p.properties, "provisioningState", p.state)
	properties["currentOrchestratorVersion"] = cl.shownVersion(p.version, p.running)
	if cl.stopped {
		properties["powerState"] = cl.powerState()
	}
	if p.spec.isStopped() && p.state != stopping && !p.spec.hasScaleProfiles() ||
		cl.stopped && cl.sub.settings.StoppedClusterShowsNoNodes {
		properties["count"] = 0
	}
	if !cl.sub.settings.OmitETags {
		properties["eTag"] = p.eTag
	}
	return properties
}

// echoed adds the empty maps that the answer to a PUT has and a GET lacks.
func echoed(properties object) object {
	return merge(object{"tags": object{}, "nodeLabels": object{}}, properties)
}

func (c *call) renderPool(p *pool, properties object) object {
	return object{
		"id":   c.cluster.id + "/agentPools/" + p.name,
		"name": p.name, "type": poolType,
		"properties": poolAdditions.knownTo(c.apiVersion, properties),
	}
}

func (c *call) getPool() *reply {
	return jsonReply(http.StatusOK, c.renderPool(c.pool, c.cluster.poolProperties(c.pool)))
}

// poolsPerPage is small so that clients meet a second page. Azure does not document its own.
const poolsPerPage = 2

// listPools gives every page with pools a nextLink, as Azure does, so the last page is empty.
// An outside request gets all pools at once.
func (c *call) listPools() *reply {
	start, _ := strconv.Atoi(c.skipToken) // The first page has none.
	page := c.cluster.pools[min(max(start, 0), len(c.cluster.pools)):]
	if !c.outside {
		page = page[:min(len(page), poolsPerPage)]
	}
	pools := []object{}
	for _, p := range page {
		pools = append(pools, c.renderPool(p, c.cluster.poolProperties(p)))
	}
	list := object{"value": pools}
	if len(page) > 0 && !c.outside {
		list["nextLink"] = fmt.Sprintf("%s%s?api-version=%s&skipToken=%d", c.origin, c.path, c.apiVersion, start+len(page))
	}
	return jsonReply(http.StatusOK, list)
}

func (c *call) putPool() *reply {
	cl, old := c.cluster, c.pool
	sent, err := parseObject(c.body)
	if err == nil {
		_, err = decode[struct{ Properties poolSpec }](sent)
	}
	if err != nil {
		return invalidContent(err).reply()
	}
	if refused := cmp.Or(c.checkPoolWritable(), c.checkEchoes(sent, child(sent, "properties"))); refused != nil {
		return refused.reply()
	}
	draft, refused := c.sub.draftPool(&cl.clusterConfig, old, c.poolName, child(sent, "properties"))
	if refused != nil {
		return refused.reply()
	}
	drafts := []poolDraft{draft}
	overQuota, refusedQuota := c.checkQuota(&cl.clusterConfig, drafts)
	refused = cmp.Or(c.checkPool(&cl.spec, old, draft), c.checkPoolVersion(old, draft.version),
		checkPoolSet(cl.pools, drafts), refusedQuota)
	if refused == nil && draft.newNodes(old) > 0 {
		refused = c.sub.checkWorkspace(&cl.spec)
	}
	if refused != nil {
		return refused.reply()
	}

	cl.rememberPools(c.now)
	wasStopped := old != nil && old.spec.isStopped()
	p := cl.applyPool(draft)
	switch p.state = p.busyState(); {
	case p.spec.isStopped() && !wasStopped:
		p.state = stopping
	case wasStopped && !p.spec.isStopped():
		p.state = starting
	}
	// Rendered before the operation starts, since the answer carries the old eTag.
	answer := jsonReply(putStatus(old == nil), c.renderPool(p, echoed(cl.poolProperties(p))))
	op := c.start(cl, p, p.finishAlone)
	op.fail(overQuota)
	return c.announce(op, answer)
}

// checkPoolWritable lets different pools work side by side.
func (c *call) checkPoolWritable() *refusal {
	p := c.pool
	var eTag string
	var condemned *refusal
	if p != nil {
		eTag = p.eTag
		if p.condemned {
			condemned = badRequest("OperationNotAllowed", "Unable to perform the operation on agent pool %s since deletion "+
				"was issued on it. The only allowed operation is deletion.", p.name)
		}
	}
	return cmp.Or(c.checkPreconditions(eTag), condemned, c.cluster.checkWritable(func(op *operation) bool {
		return op.pool == nil || op.pool == p
	}))
}

func (c *call) deletePool() *reply {
	cl, p := c.cluster, c.pool
	if p == nil {
		return emptyReply(http.StatusNoContent)
	}
	if refused := cmp.Or(c.checkPreconditions(p.eTag),
		cl.checkWritable(func(op *operation) bool { return op.pool == nil })); refused != nil {
		return refused.reply()
	}
	if p.state == deleting {
		return c.accepted(cl.operationOn(p))
	}
	takesOver := func(other *pool) bool { return other != p && !other.condemned && other.spec.Mode == systemMode }
	if p.spec.Mode == systemMode && !slices.ContainsFunc(cl.pools, takesOver) {
		return noSystemPool().reply()
	}
	for op := cl.operationOn(p); op != nil; op = cl.operationOn(p) {
		op.preemptByDelete(c.now)
	}
	cl.rememberPools(c.now)
	p.state, p.condemned = deleting, true
	return c.accepted(c.start(cl, p, func(outcome string) {
		p.state, p.failedAlone = outcome, true
		if outcome == succeeded {
			cl.pools = slices.DeleteFunc(cl.pools, func(other *pool) bool { return other == p })
		}
	}))
}

package emulator

import (
	"cmp"
	"net/http"
	"slices"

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
	p.poolConfig = draft.poolConfig
	return p
}

// busyState names the work that stands between the pool and its settings.
func (p *pool) busyState() string {
	switch {
	case !p.created:
		return creating
	case p.version != p.running:
		return upgrading
	case p.spec.Count != p.nodes:
		return scaling
	}
	return updating
}

func (p *pool) finish(outcome string) {
	if p.state = outcome; outcome != succeeded {
		return
	}
	if p.created && p.running != p.version {
		p.rolls++
	}
	p.created, p.running, p.nodes = true, p.version, p.spec.Count
}

func (cl *cluster) poolProperties(p *pool) object {
	properties := with(p.properties, "provisioningState", p.state)
	properties["currentOrchestratorVersion"] = cl.shownVersion(p.version, p.running)
	if cl.stopped {
		properties["powerState"] = cl.powerState()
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

func (cl *cluster) renderPool(p *pool, properties object) object {
	return object{"id": cl.id + "/agentPools/" + p.name, "name": p.name, "type": poolType, "properties": properties}
}

func (c *call) getPool() *reply {
	return jsonReply(http.StatusOK, c.cluster.renderPool(c.pool, c.cluster.poolProperties(c.pool)))
}

func (c *call) listPools() *reply {
	pools := []object{}
	for _, p := range c.cluster.pools {
		pools = append(pools, c.cluster.renderPool(p, c.cluster.poolProperties(p)))
	}
	return jsonReply(http.StatusOK, object{"value": pools})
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
	if refused := c.checkPoolWritable(); refused != nil {
		return refused.reply()
	}
	draft, refused := c.sub.draftPool(&cl.clusterConfig, old, c.poolName, child(sent, "properties"))
	if refused != nil {
		return refused.reply()
	}
	drafts := []poolDraft{draft}
	overQuota, refusedQuota := c.checkQuota(drafts)
	refused = cmp.Or(c.sub.checkPool(&cl.spec, old, draft), c.checkPoolVersion(old, draft.version), checkPoolSet(cl.pools, drafts), refusedQuota)
	if refused == nil && draft.newNodes(old) > 0 {
		refused = c.sub.checkWorkspace(&cl.spec)
	}
	if refused != nil {
		return refused.reply()
	}

	cl.rememberPools(c.now)
	p := cl.applyPool(draft)
	p.state = p.busyState()
	// Rendered before the operation starts, since the answer carries the old eTag.
	answer := jsonReply(putStatus(old == nil), cl.renderPool(p, echoed(cl.poolProperties(p))))
	op := c.start(cl, p, func(outcome string) {
		p.finish(outcome)
		p.failedAlone = outcome != succeeded
	})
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
			condemned = badRequest("OperationNotAllowed", "Unable to perform the operation on agent pool %s since deletion was issued on it. The only allowed operation is deletion.", p.name)
		}
	}
	return cmp.Or(c.checkPreconditions(eTag), condemned, c.cluster.checkWritable(func(op *operation) bool { return op.pool == nil || op.pool == p }))
}

func (c *call) deletePool() *reply {
	cl, p := c.cluster, c.pool
	if p == nil {
		return emptyReply(http.StatusNoContent)
	}
	if refused := cmp.Or(c.checkPreconditions(p.eTag), cl.checkWritable(func(op *operation) bool { return op.pool == nil })); refused != nil {
		return refused.reply()
	}
	if p.state == deleting {
		return c.accepted(cl.operationOn(p))
	}
	isThis := func(other *pool) bool { return other == p }
	if refused := checkPoolSet(slices.DeleteFunc(slices.Clone(cl.pools), isThis), nil); refused != nil {
		return refused.reply()
	}
	for op := cl.operationOn(p); op != nil; op = cl.operationOn(p) {
		op.preemptByDelete(c.now)
	}
	cl.rememberPools(c.now)
	p.state, p.condemned = deleting, true
	return c.accepted(c.start(cl, p, func(outcome string) {
		p.state, p.failedAlone = outcome, true
		if outcome == succeeded {
			cl.pools = slices.DeleteFunc(cl.pools, isThis)
		}
	}))
}

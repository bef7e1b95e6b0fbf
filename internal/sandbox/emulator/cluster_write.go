package emulator

import (
	"cmp"
	"net/http"
)

func (c *call) putCluster() *reply {
	sent, err := parseObject(c.body)
	if err != nil {
		return invalidContent(err).reply()
	}
	profiles, _ := listedPools(sent) // The draft reports what cannot be read.
	var eTag string
	var busy *refusal
	if c.cluster != nil {
		eTag, busy = c.cluster.eTag, c.cluster.checkWritable(anyOperation)
	}
	if refused := cmp.Or(checkLocation(text(sent, "location"), clusterType), c.checkPreconditions(eTag),
		busy, c.checkEchoes(sent, profiles...)); refused != nil {
		return refused.reply()
	}
	next, refused := c.sub.draftCluster(c.cluster, c.group, c.clusterName, sent)
	if refused == nil {
		refused = c.checkCluster(next)
	}
	if refused != nil {
		return refused.reply()
	}
	overQuota, refused := c.checkQuota(&next.clusterConfig, next.pools)
	if refused != nil {
		return refused.reply()
	}

	cl, isNew := c.cluster, c.cluster == nil
	if isNew {
		cl = c.sub.addCluster(c.group, c.clusterName, next.clusterConfig)
	}
	finish := cl.reconcile(next, isNew)
	profiles = cl.poolProfiles()
	for i, profile := range profiles {
		profiles[i] = echoed(profile)
	}
	// Rendered before the operation starts, since the answer carries the old eTags.
	answer := jsonReply(putStatus(isNew), c.renderCluster(cl, profiles))
	op := c.start(cl, nil, finish)
	op.fail(overQuota)
	return c.announce(op, answer)
}

// reconcile shows the draft as under way, and returns what ends that.
func (cl *cluster) reconcile(next clusterDraft, isNew bool) (finish func(outcome string)) {
	for _, p := range cl.pools {
		p.mixed = p.mixed || cl.migratesNetwork(next)
	}
	cl.clusterConfig = next.clusterConfig
	switch {
	case isNew:
		cl.state = creating
	case cl.version != cl.running:
		cl.state = upgrading
	default:
		cl.state = updating
	}
	for _, draft := range next.pools {
		// Microsoft documents that only its deletion changes a pool once that has begun.
		if p := cl.findPool(draft.name); p == nil || !p.condemned {
			cl.applyPool(draft).failedAlone = false
		}
	}
	// Every pool takes part, listed or not. But one that is only carried along
	// does not share a failure, nor is one healed whose own operation failed.
	before := map[*pool]string{}
	for _, p := range cl.pools {
		before[p] = p.state
		p.state = p.busyState()
		if p.state == scaling {
			p.state = updating
		}
	}
	return func(outcome string) {
		cl.state = outcome
		if outcome == succeeded {
			cl.running = cl.version
			cl.provisioned()
		}
		for _, p := range cl.pools {
			if p.failedAlone || outcome == failed && p.busyState() == updating {
				p.state = before[p]
			} else {
				p.finish(outcome)
			}
		}
	}
}

func (c *call) deleteCluster() *reply {
	cl := c.cluster
	if cl == nil {
		return emptyReply(http.StatusNoContent)
	}
	if refused := c.checkPreconditions(cl.eTag); refused != nil {
		return refused.reply()
	}
	if cl.state == deleting {
		return c.accepted(cl.operationOn(nil))
	}
	cl.preemptAll(c.now)
	return c.accepted(c.startOnWholeCluster(deleting, cl.remove))
}

func (c *call) stopCluster() *reply {
	if refused := c.cluster.checkWritable(anyOperation); refused != nil {
		return refused.reply()
	}
	return c.accepted(c.startOnWholeCluster(stopping, func() { c.cluster.stopped = true }))
}

func (c *call) startCluster() *reply {
	cl := c.cluster
	if refused := cmp.Or(cl.checkIdle(anyOperation), c.sub.checkWorkspace(&cl.spec)); refused != nil {
		return refused.reply()
	}
	if !cl.stopped {
		return badRequest("OperationNotAllowed", "Managed cluster %s is running already.", cl.name).reply()
	}
	return c.accepted(c.startOnWholeCluster(starting, func() { cl.stopped = false }))
}

// startOnWholeCluster shows a state on the cluster and its pools until the operation ends.
func (c *call) startOnWholeCluster(state string, onSuccess func()) *operation {
	cl := c.cluster
	cl.state = state
	before := map[*pool]string{}
	for _, p := range cl.pools {
		before[p], p.state = p.state, state
	}
	return c.start(cl, nil, func(outcome string) {
		cl.state = outcome
		for p, state := range before {
			p.state = state
		}
		if outcome == succeeded {
			onSuccess()
		}
	})
}

package emulator

// newNodes returns how many nodes have to be made to apply the draft, surge
// nodes included. Old is nil for a new pool.
func (d poolDraft) newNodes(old *pool) int {
	if old == nil || !old.created {
		return d.spec.Count
	}
	nodes := d.spec.Count - old.nodes
	if d.version != old.running || d.reimages {
		surge, _ := d.spec.surge()
		nodes += min(surge, d.spec.Count)
	}
	return max(nodes, 0)
}

// checkQuota returns why the request's operation is to fail, or else why the
// request is refused, if the drafts take more nodes than are left.
func (c *call) checkQuota(cl *clusterConfig, drafts []poolDraft) (failure, refused *refusal) {
	wanted, needs := 0, newUsage()
	for _, draft := range drafts {
		var old *pool
		if c.cluster != nil {
			old = c.cluster.findPool(draft.name)
		}
		wanted += draft.newNodes(old)
		needs.add(cl, &draft.poolConfig, draft.newNodes(old))
	}
	if refused, failure := c.checkUsage(cl.spec.Location, needs); refused != nil && c.sub.settings.QuotaFailsOperation {
		return failure, nil
	} else if refused != nil {
		return nil, refused
	}
	quota := c.sub.settings.NodeQuota
	if quota == 0 {
		return nil, nil
	}
	left := max(quota-c.nodesInUse(), 0)
	switch {
	case wanted <= left:
		return nil, nil
	case c.sub.settings.QuotaFailsOperation:
		return badRequest("QuotaExceeded", "Operation could not be completed as it results in exceeding approved quota. "+
			"Nodes left: %d, additional required: %d.", left, wanted), nil
	}
	return nil, badRequest("ErrCode_InsufficientVCPUQuota",
		"Insufficient regional vcpu quota left. Nodes left: %d, requested: %d.", left, wanted)
}

// nodesInUse counts the subscription's nodes, and those being made.
func (c *call) nodesInUse() int {
	for _, cl := range c.sub.clusters {
		cl.settle(c.now)
	}
	var nodes int
	for _, cl := range c.sub.clusters {
		for _, p := range cl.pools {
			nodes += p.nodesInUse()
		}
	}
	return nodes
}

func (p *pool) nodesInUse() int {
	if p.state == failed || p.state == canceled {
		return p.nodes
	}
	return max(p.nodes, p.spec.Count)
}

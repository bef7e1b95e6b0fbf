package emulator

// newNodes returns how many nodes have to be made to apply the draft, surge
// nodes included. Old is nil for a new pool.
func (d poolDraft) newNodes(old *pool) int {
	if old == nil || !old.created {
		return d.spec.Count
	}
	nodes := d.spec.Count - old.nodes
	if d.version != old.running {
		surge, _ := d.spec.surge()
		nodes += surge
	}
	return max(nodes, 0)
}

// checkQuota returns why the request's operation is to fail, or else why the
// request is refused, if the drafts take more nodes than are left.
func (c *call) checkQuota(drafts []poolDraft) (failure, refused *refusal) {
	quota := c.sub.settings.NodeQuota
	if quota == 0 {
		return nil, nil
	}
	var wanted int
	for _, draft := range drafts {
		var old *pool
		if c.cluster != nil {
			old = c.cluster.findPool(draft.name)
		}
		wanted += draft.newNodes(old)
	}
	left := max(quota-c.nodesInUse(), 0)
	switch {
	case wanted <= left:
		return nil, nil
	case c.sub.settings.QuotaFailsOperation:
		return badRequest("QuotaExceeded", "Operation could not be completed as it results in exceeding approved quota. Nodes left: %d, additional required: %d.", left, wanted), nil
	}
	return nil, badRequest("ErrCode_InsufficientVCPUQuota", "Insufficient regional vcpu quota left. Nodes left: %d, requested: %d.", left, wanted)
}

// nodesInUse counts the subscription's nodes, and those being made.
func (c *call) nodesInUse() int {
	for _, cl := range c.sub.clusters {
		cl.settle(c.now)
	}
	var nodes int
	for _, cl := range c.sub.clusters {
		for _, p := range cl.pools {
			if p.state == failed || p.state == canceled {
				nodes += p.nodes
			} else {
				nodes += max(p.nodes, p.spec.Count)
			}
		}
	}
	return nodes
}

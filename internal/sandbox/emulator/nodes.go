package emulator

import (
	"cmp"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
)

// Node is one of a cluster's nodes, as its own API server would list it.
type Node struct{ Name, Pool, Version, Image string }

// Nodes returns those of a cluster. An upgrade adds the pool's surge, and replaces that many
// nodes at a time, evenly over its operation. One that is held or fails gets half-way.
func (s *Server) Nodes(subscriptionID, group, name string) (nodes []Node) {
	sub := s.subscription(subscriptionID)
	if sub == nil {
		return nil
	}
	sub.mu.Lock()
	defer sub.mu.Unlock()
	now := time.Now()
	cl := sub.findCluster(group, name, now)
	if cl == nil || cl.stopped {
		return nil
	}
	for _, p := range cl.pools {
		if p.created && !p.spec.isStopped() {
			nodes = append(nodes, p.listNodes(cmp.Or(cl.operationOn(p), cl.operationOn(nil)), now)...)
		}
	}
	return nodes
}

// listNodes is given the operation that the pool takes part in, or nil.
func (p *pool) listNodes(op *operation, now time.Time) (nodes []Node) {
	rolls, batch, count := p.busyState() == upgrading, p.surge(), p.nodes
	var done int
	if rolls || p.condemned {
		batches := (p.nodes + batch - 1) / batch
		done = int(op.fraction(now)*float64(batches)) * batch
	}
	if rolls && op != nil && !p.spec.isSpot() {
		count += batch
	}
	for i := range count {
		node := Node{
			Name: fmt.Sprintf("aks-%s-vmss%06d", p.name, i), Pool: p.name,
			Version: p.running.String(), Image: cmp.Or(p.runningImage, p.image()),
		}
		if rolls && (i < done || i >= p.nodes) {
			node.Version, node.Image = p.version.String(), cmp.Or(p.nextImage, p.image())
		}
		if !p.condemned || i >= done {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// surge returns how many nodes an upgrade replaces at a time.
func (p *pool) surge() int {
	amount := intstr.Parse(p.spec.UpgradeSettings.MaxSurge)
	surge, _ := intstr.GetScaledValueFromIntOrPercent(&amount, p.nodes, true) // A Spot pool has none.
	return max(min(surge, p.nodes), 1)
}

// fraction returns how much of its work the operation has done. Nil stands for one that has failed.
func (op *operation) fraction(now time.Time) float64 {
	const stuck = 0.5
	if op == nil {
		return stuck
	}
	elapsed := float64(now.Sub(op.started)) / float64(max(op.due.Sub(op.started), 1))
	if _, ends := op.endsAt(); !ends || op.outcome != succeeded {
		return min(elapsed, stuck)
	}
	return min(elapsed, 1)
}

package run

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/record"
)

// nodeCounter follows the nodes of a step's roll, beside the step. It writes to the record itself: by way of the
// workflow, the nodes of a large cluster would overfill the history.
type nodeCounter struct {
	*Runner
	guard *guard
	// cancel is nil until the counting has begun.
	cancel   context.CancelFunc
	counting sync.WaitGroup
}

// working is called by the step whenever it sees Azure at work.
func (n *nodeCounter) working(ctx context.Context) {
	if n.guard.call.Working != nil {
		n.guard.call.Working()
	}
	if config := n.guard.config; n.cancel == nil && record.Countable(&config.Record, n.guard.in.Step.Pool.Name) {
		ctx, n.cancel = context.WithCancel(ctx)
		n.counting.Go(func() { n.Objects.WatchNodes(ctx, config.AKSClusterConfig, n.count) })
	}
}

// errNoNews keeps the store from writing a status, which would get in the way of a newer edit's plan.
var errNoNews = errors.New("no node has moved")

// count fails nothing. What it cannot store is stored with the next node.
func (n *nodeCounter) count(ctx context.Context, nodes []aks.Node) {
	c, err := n.Objects.Update(ctx, n.guard.in.Ref, func(c *configs.Config) error {
		if !isOpen(c, n.guard.call.RunID) || !record.CountNodes(&c.Record, n.guard.in.Step.Pool.Name, nodes, time.Now()) {
			return errNoNews
		}
		return nil
	})
	if err == nil {
		n.Audience.NodesMoved(ctx, c)
	}
}

func (n *nodeCounter) stop() {
	if n.cancel != nil {
		n.cancel()
	}
	n.counting.Wait()
}

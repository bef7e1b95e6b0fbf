package worker

import (
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/aksflow/aksflow/internal/pollers"
	"github.com/aksflow/aksflow/internal/run"
)

const peerCountInterval = 5 * time.Second

// peerCounter counts the workers on the task queue, so that together they stay
// within each subscription's limits with nothing to configure.
type peerCounter struct {
	Options
	self   string
	others int
}

func (c *peerCounter) count(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, peerCountInterval)
	defer cancel()
	live, err := pollers.Live(ctx, c.Temporal, run.TaskQueue)
	if err != nil {
		return err
	}
	// This worker counts also before its first poll.
	others := len(slices.DeleteFunc(live, func(identity string) bool { return identity == c.self }))
	if others != c.others {
		c.others = others
		log.FromContext(ctx).Info("Sharing Azure's request limits", "workers", others+1)
	}
	c.Inputs.Azure.Share(others + 1)
	return nil
}

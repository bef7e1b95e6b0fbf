package worker

import (
	"context"
	"time"

	"go.temporal.io/api/enums/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/aksflow/aksflow/workflows"
)

const (
	censusInterval = 5 * time.Second
	// pollerLife is longer than a long poll, so a live worker has been seen within it.
	pollerLife = 90 * time.Second
)

// census counts the workers on the task queue, so that together they stay
// within each subscription's limits with nothing to configure.
type census struct {
	Options
	self   string
	others int
}

func (c *census) count(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, censusInterval)
	defer cancel()
	queue, err := c.Temporal.DescribeTaskQueue(ctx, workflows.TaskQueue, enums.TASK_QUEUE_TYPE_ACTIVITY)
	if err != nil {
		return err
	}
	others := 0
	for _, poller := range queue.GetPollers() {
		if poller.GetIdentity() != c.self && time.Since(poller.GetLastAccessTime().AsTime()) < pollerLife {
			others++
		}
	}
	if others != c.others {
		c.others = others
		log.FromContext(ctx).Info("Sharing Azure's request limits", "workers", others+1)
	}
	c.Surveyor.Azure.Share(others + 1)
	return nil
}

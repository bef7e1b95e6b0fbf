// Package pollers tells which workers are alive, as Temporal sees them.
package pollers

import (
	"context"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
)

// life is a long poll's minute and a margin. Temporal goes on listing a worker
// for five minutes after it has gone.
const life = 90 * time.Second

// Live returns the identity of each worker that takes activities from a task queue.
func Live(ctx context.Context, temporal client.Client, taskQueue string) ([]string, error) {
	queue, err := temporal.DescribeTaskQueue(ctx, taskQueue, enums.TASK_QUEUE_TYPE_ACTIVITY)
	if err != nil {
		return nil, err
	}
	var live []string
	for _, poller := range queue.GetPollers() {
		if time.Since(poller.GetLastAccessTime().AsTime()) < life {
			live = append(live, poller.GetIdentity())
		}
	}
	return live, nil
}

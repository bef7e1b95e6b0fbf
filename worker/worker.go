// Package worker runs aksflow's workflows and activities.
package worker

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/google/uuid"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	sdkworker "go.temporal.io/sdk/worker"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/aksflow/aksflow/activities"
	"github.com/aksflow/aksflow/internal/survey"
	"github.com/aksflow/aksflow/workflows"
)

// DefaultStepTimeout is longer than any single operation on a pool of ordinary
// size. Passing it does no harm: the next run waits for the same operation.
const DefaultStepTimeout = 2 * time.Hour

const (
	reconnectDelay = 2 * time.Second
	censusInterval = 5 * time.Second
	// pollerLife is longer than a long poll, so a live worker has been seen within it.
	pollerLife = 90 * time.Second
)

// Options configure a worker.
type Options struct {
	Temporal client.Client
	Surveyor *survey.Surveyor
	// StepTimeout is [DefaultStepTimeout] if zero.
	StepTimeout time.Duration
}

// Run works until ctx ends. While Temporal cannot be reached, it says so and waits.
func Run(ctx context.Context, o Options) {
	for ctx.Err() == nil {
		if err := runOnce(ctx, o); err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Waiting for Temporal. Check TEMPORAL_ADDRESS and TEMPORAL_NAMESPACE, or use aksflow run --local-temporal DIR")
		}
		select {
		case <-ctx.Done():
		case <-time.After(reconnectDelay):
		}
	}
}

func runOnce(ctx context.Context, o Options) error {
	host, _ := os.Hostname() // Only a label for people; the random part makes it unique.
	identity := fmt.Sprintf("aksflow@%s@%s", host, strings.Split(uuid.NewString(), "-")[0])
	// Also shows that Temporal is there, which Start would find out without heeding ctx.
	if err := shareBudget(ctx, o, identity); err != nil {
		return err
	}
	fatal := make(chan error, 1)
	w := sdkworker.New(o.Temporal, workflows.TaskQueue, sdkworker.Options{
		Identity:                  identity,
		BackgroundActivityContext: context.WithoutCancel(ctx),
		// A waiting step costs a goroutine. None may keep a sync or a plan from starting.
		MaxConcurrentActivityExecutionSize: 50_000,
		MaxConcurrentActivityTaskPollers:   4,
		MaxConcurrentWorkflowTaskPollers:   4,
		// Half the heartbeat timeout, so that one slow heartbeat is not a lost worker.
		MaxHeartbeatThrottleInterval: 5 * time.Second,
		// These two bound how long work waits for a worker that has gone.
		StickyScheduleToStartTimeout: time.Second,
		WorkerStopTimeout:            2 * time.Second,
		OnFatalError: func(err error) {
			select {
			case fatal <- err:
			default:
			}
		},
	})
	workflows.Register(w)
	activities.Register(w, o.Surveyor, cmp.Or(o.StepTimeout, DefaultStepTimeout))
	if err := w.Start(); err != nil {
		return err
	}
	defer w.Stop()
	log.FromContext(ctx).Info("Worker started", "taskQueue", workflows.TaskQueue)

	census := time.NewTicker(censusInterval)
	defer census.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case err := <-fatal:
			return err
		case <-census.C:
			if err := shareBudget(ctx, o, identity); err != nil && ctx.Err() == nil {
				log.FromContext(ctx).Error(err, "Temporal does not answer; updates go on when it does")
			}
		}
	}
}

// shareBudget counts the workers on the task queue, so that together they stay
// within each subscription's limits with nothing to configure.
func shareBudget(ctx context.Context, o Options, self string) error {
	ctx, cancel := context.WithTimeout(ctx, censusInterval)
	defer cancel()
	queue, err := o.Temporal.DescribeTaskQueue(ctx, workflows.TaskQueue, enums.TASK_QUEUE_TYPE_ACTIVITY)
	if err != nil {
		return err
	}
	workers := 1
	for _, poller := range queue.GetPollers() {
		if poller.GetIdentity() != self && time.Since(poller.GetLastAccessTime().AsTime()) < pollerLife {
			workers++
		}
	}
	o.Surveyor.Azure.Share(workers)
	return nil
}

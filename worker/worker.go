// Package worker runs aksflow's workflows and activities.
package worker

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"
	"go.temporal.io/sdk/client"
	sdkworker "go.temporal.io/sdk/worker"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/aksflow/aksflow/activities"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/history"
	"github.com/aksflow/aksflow/internal/inputs"
	"github.com/aksflow/aksflow/internal/notify"
	"github.com/aksflow/aksflow/internal/rollout/driver"
	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/internal/standard/keeper"
	"github.com/aksflow/aksflow/internal/watch"
	"github.com/aksflow/aksflow/workflows"
)

// DefaultStepTimeout is longer than any single operation on a pool of ordinary
// size. Passing it does no harm: the next run waits for the same operation.
const DefaultStepTimeout = 2 * time.Hour

const reconnectDelay = 2 * time.Second

// Options configure a worker.
type Options struct {
	Temporal client.Client
	Inputs   *inputs.Reader

	// StepTimeout is [DefaultStepTimeout] if zero.
	StepTimeout time.Duration
	// WatchPeriod is how often Azure is listed, or zero for never.
	WatchPeriod time.Duration
	Prometheus  driver.Prometheus
	// Notifications is the file with the routes, or empty for none.
	Notifications string
	// TemporalNamespace and TemporalUI are for the links in notifications.
	TemporalNamespace, TemporalUI string
}

// Run works until ctx ends. While Temporal cannot be reached, it says so and waits.
func Run(ctx context.Context, o Options) {
	if err := o.Inputs.Publish(ctx); err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Could not publish the default policies; the next run in each namespace does")
	}
	host, _ := os.Hostname() // Two workers of one name both watch, which only costs requests.
	watcher := &watch.Watch{
		Editor: edit.New(o.Inputs), Period: o.WatchPeriod, Holder: host, Announce: o.sender().Announce,
	}
	watcher.Standards = &keeper.Keeper{
		Store: keeper.Store{Editor: watcher.Editor}, OfferLife: watch.OfferLife(o.WatchPeriod), Announce: watcher.Announce,
	}
	var watching sync.WaitGroup
	defer watching.Wait()
	watching.Go(func() { watcher.Run(ctx) })
	for ctx.Err() == nil {
		if err := runOnce(ctx, o); err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Waiting for Temporal. Check TEMPORAL_ADDRESS and TEMPORAL_NAMESPACE, "+
				"or use aksflow run --local-temporal DIR")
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
	peers := &peerCounter{Options: o, self: identity}
	if err := peers.count(ctx); err != nil {
		return err
	}
	tuner, err := newTuner(o.Inputs.Limiter)
	if err != nil {
		return err
	}
	fatal := make(chan error, 1)
	w := sdkworker.New(o.Temporal, run.TaskQueue, sdkworker.Options{
		Identity:                         identity,
		BackgroundActivityContext:        context.WithoutCancel(ctx),
		Tuner:                            tuner,
		MaxConcurrentActivityTaskPollers: 4,
		MaxConcurrentWorkflowTaskPollers: 4,
		// Half the heartbeat timeout, so that one slow heartbeat is not a lost worker.
		MaxHeartbeatThrottleInterval: 5 * time.Second,
		// These two bound how long work waits for a worker that has gone.
		StickyScheduleToStartTimeout: time.Second,
		WorkerStopTimeout:            2 * time.Second,
		// By default, a workflow that panics is tried again for ever, and holds its cluster. The starter records the end.
		WorkflowPanicPolicy: sdkworker.FailWorkflow,
		OnFatalError: func(err error) {
			select {
			case fatal <- err:
			default:
			}
		},
	})
	workflows.Register(w)
	sender := o.sender()
	activities.Register(w, o.Inputs, sender, cmp.Or(o.StepTimeout, DefaultStepTimeout))
	activities.RegisterRollouts(w, &driver.Driver{
		Store: driver.Store{Editor: edit.New(o.Inputs)}, Prometheus: o.Prometheus, Announce: sender.Announce,
	})
	if err := w.Start(); err != nil {
		return err
	}
	defer w.Stop()
	log.FromContext(ctx).Info("Worker started", "taskQueue", run.TaskQueue)

	ticker := time.NewTicker(peerCountInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case err := <-fatal:
			return err
		case <-ticker.C:
			if err := peers.count(ctx); err != nil && ctx.Err() == nil {
				log.FromContext(ctx).Error(err, "Temporal does not answer; updates go on when it does")
			}
		}
	}
}

func (o *Options) sender() *notify.Sender {
	runs := history.Temporal{WebUI: o.TemporalUI}.Through(o.Temporal, o.TemporalNamespace)
	return &notify.Sender{
		File: o.Notifications, Temporal: o.Temporal, TaskQueue: run.TaskQueue,
		ReadRun: func(ctx context.Context, e notify.Event) (json.RawMessage, error) {
			return runs.Closed(ctx, run.WorkflowID(e.Namespace, e.Config), e.ID)
		},
	}
}

// Package operator puts a process together: the starter, a worker, and the listener for metrics.
package operator

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"go.temporal.io/sdk/client"
	temporallog "go.temporal.io/sdk/log"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/aksflow/aksflow/internal/inputs"
	"github.com/aksflow/aksflow/internal/notify"
	"github.com/aksflow/aksflow/internal/rollout/driver"
	"github.com/aksflow/aksflow/starter"
	"github.com/aksflow/aksflow/worker"
)

// Options configure a process.
type Options struct {
	// Starter and Worker say which halves of the operator it runs.
	Starter, Worker bool

	Kubernetes *rest.Config
	Inputs     *inputs.Reader
	// LibraryLog takes what Temporal's SDK has to say.
	LibraryLog *slog.Logger

	// Namespace is the only one to watch, or "" for all.
	Namespace string
	// LeaseNamespace turns on leader election among the starters.
	LeaseNamespace string
	// Listen is the address for /metrics and /healthz, or "" for none.
	Listen      string
	StepTimeout time.Duration
	// WatchPeriod is how often Azure is listed, or zero for never.
	WatchPeriod time.Duration
	Prometheus  driver.Prometheus
	// Notifications is the file with their routes, and TemporalUI the address for their links.
	Notifications, TemporalUI string
}

// Run operates with that Temporal until ctx ends.
func Run(ctx context.Context, o Options, options client.Options) (err error) {
	if err := notify.CheckFile(o.Notifications); err != nil {
		return fmt.Errorf("--notifications: %w", err)
	}
	options.Logger = temporallog.NewStructuredLogger(o.LibraryLog)
	if o.Listen != "" {
		options.MetricsHandler, err = temporalMetrics()
		if err != nil {
			return err
		}
	}
	// The messages are small, and gzip would cost both ends more than it saves.
	options.ConnectionOptions.GrpcCompression = &client.GrpcCompressionNone{}
	// Lazy, because the starter must keep the 10-second rule while Temporal is down.
	temporal, err := client.NewLazyClient(options)
	if err != nil {
		return fmt.Errorf("setting up the Temporal client: %w", err)
	}
	defer temporal.Close()

	group, ctx := o.newGroup(ctx)
	if o.Starter {
		group.Go(func() error {
			return starter.Run(ctx, starter.Options{
				Kubernetes: o.Kubernetes, Temporal: temporal, TemporalNamespace: options.Namespace, Namespace: o.Namespace,
				LeaseNamespace: o.LeaseNamespace,
			})
		})
	}
	if o.Worker {
		group.Go(func() error {
			worker.Run(ctx, worker.Options{
				Temporal: temporal, Inputs: o.Inputs, StepTimeout: o.StepTimeout, Prometheus: o.Prometheus,
				WatchPeriod:   o.WatchPeriod,
				Notifications: o.Notifications, TemporalNamespace: options.Namespace, TemporalUI: o.TemporalUI,
			})
			return nil
		})
	}
	return group.Wait()
}

// newGroup returns a group for the process's parts, in which --listen is served already.
func (o *Options) newGroup(ctx context.Context) (*errgroup.Group, context.Context) {
	group, ctx := errgroup.WithContext(ctx)
	if o.Listen != "" {
		group.Go(func() error { return serveMetrics(ctx, o.Listen) })
	}
	return group, ctx
}

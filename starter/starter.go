// Package starter watches configs and starts a run whenever one is due. It is
// level-triggered, and makes no Azure call.
package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/client"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/rancher"
)

const (
	// defaultGrace leaves most of Rancher's 10 seconds for a slow API server.
	defaultGrace   = 3 * time.Second
	defaultRecheck = 20 * time.Second
	// standBy is how often a starter looks again for what it must wait for.
	standBy = 2 * time.Second
	// workerFirst is how long a starter leaves it to a worker to write the status and Rancher's clusters.
	workerFirst = 2 * time.Second

	byCredential = "credential"
)

// Options configure a starter.
type Options struct {
	Kubernetes *rest.Config
	Temporal   client.Client
	// TemporalNamespace is that of the client, in which search attributes are added. The default is "default".
	TemporalNamespace string
	// Namespace limits the watch; empty for all.
	Namespace string
	// LeaseNamespace turns leader election on, with a lease in that namespace.
	LeaseNamespace string
	// Grace is how long an edit may take to settle before it is moved out of the
	// active phase. The default is 3 s.
	Grace time.Duration
	// Recheck is how often an open run is looked at. The default is 20 s.
	Recheck time.Duration
}

// Run watches until ctx ends. While the API server or the CRD is missing, it says so and waits.
func Run(ctx context.Context, o Options) error {
	kube, err := configs.NewClient(o.Kubernetes)
	if err != nil {
		return err
	}
	if configs.Await(ctx, kube, o.Namespace) != nil {
		return nil // Shut down while waiting.
	}
	records := newRecordMemory()
	mgr, err := newManager(ctx, o, records)
	if err != nil {
		return fmt.Errorf("setting up the watch: %w", err)
	}
	r, err := rancher.New(configs.Tune(o.Kubernetes), kube)
	if err != nil {
		return err
	}
	shared := newWatcher(ctx, mgr.GetCache(), kube, r, records)
	listed := &attributes{temporal: o.Temporal, namespace: cmp.Or(o.TemporalNamespace, client.DefaultNamespace)}
	if err := shared.addControllers(ctx, mgr, o, listed); err != nil {
		return err
	}
	if err := errors.Join(
		mgr.Add(manager.RunnableFunc(shared.countClusters)),
		mgr.Add(rollouts{
			manager: mgr, temporal: o.Temporal, attributes: listed,
			namespace: o.Namespace, recheck: cmp.Or(o.Recheck, defaultRecheck),
		}),
	); err != nil {
		return err
	}
	log.FromContext(ctx).Info("Starter started", "namespace", cmp.Or(o.Namespace, "all"))
	return mgr.Start(ctx)
}

// addControllers keeps them apart, so that the 10-second rule never queues behind a call to Temporal or Rancher.
func (w watcher) addControllers(ctx context.Context, mgr manager.Manager, o Options, listed *attributes) error {
	// A killed leader's lease outlasts most of Rancher's 10 seconds. These three only
	// make conditional writes, so it does no harm that every starter tries.
	everyStarter := controllerOptions(32)
	everyStarter.NeedLeaderElection = new(false)
	phases := &phaseReconciler{watcher: w, grace: cmp.Or(o.Grace, defaultGrace)}
	runs := &runReconciler{watcher: w, runs: inTemporal{o.Temporal, listed}, recheck: cmp.Or(o.Recheck, defaultRecheck)}
	return errors.Join(
		builder.ControllerManagedBy(mgr).Named("phase").WithOptions(everyStarter).
			For(&api.AKSClusterConfig{},
				builder.WithPredicates(predicate.Funcs{CreateFunc: phases.noteStart})).Complete(phases),
		builder.ControllerManagedBy(mgr).Named("records").WithOptions(everyStarter).For(&api.AKSClusterConfig{}).
			Complete(recordReconciler{w}),
		mgr.GetFieldIndexer().IndexField(ctx, &api.AKSClusterConfig{}, byOwner, ownerOf),
		builder.ControllerManagedBy(mgr).Named("owners").WithOptions(everyStarter).
			Watches(&api.AKSClusterConfig{}, ownedConfigs).WatchesRawSource(source.Func(w.watchOwners)).
			Complete(ownerReconciler{w}),
		mgr.GetFieldIndexer().IndexField(ctx, &api.AKSClusterConfig{}, byCredential, credentialOf),
		mgr.GetFieldIndexer().IndexField(ctx, &api.AKSClusterConfig{}, byCluster, clusterOf),
		builder.ControllerManagedBy(mgr).Named("runs").WithOptions(controllerOptions(8)).
			// Updates go through afterUpdate.
			For(&api.AKSClusterConfig{},
				builder.WithPredicates(predicate.Funcs{UpdateFunc: func(event.UpdateEvent) bool { return false }})).
			Watches(&api.AKSClusterConfig{}, handler.Funcs{UpdateFunc: runs.afterUpdate, DeleteFunc: w.afterDelete}).
			WatchesRawSource(w.watchDefaults(mgr, o.Namespace)).WatchesRawSource(source.Func(runs.watchDisplays)).
			WatchesMetadata(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(w.usersOf)).
			Complete(runs),
	)
}

func newManager(ctx context.Context, o Options, records *recordMemory) (manager.Manager, error) {
	return manager.New(configs.Tune(o.Kubernetes), manager.Options{
		Scheme: configs.Scheme(), Cache: cacheOptions(o.Namespace, records),
		BaseContext: func() context.Context { return context.WithoutCancel(ctx) },
		Metrics:     server.Options{BindAddress: "0"},
		Controller:  config.Controller{SkipNameValidation: new(true)},

		LeaderElection: o.LeaseNamespace != "", LeaderElectionNamespace: o.LeaseNamespace,
		LeaderElectionID:              "aksflow-starter",
		LeaderElectionReleaseOnCancel: true,
		// Short, because no run starts meanwhile.
		LeaseDuration: new(7 * time.Second), RenewDeadline: new(5 * time.Second), RetryPeriod: new(time.Second),
	})
}

func controllerOptions(workers int) controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: workers,
		// The default backs off to many minutes, and would be slow to notice that an outage is over.
		RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](20*time.Millisecond,
			5*time.Second),
	}
}

package starter

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/run"
)

// What ends a config's wait may happen to another object.

const byCluster = "cluster"

func clusterOf(object client.Object) []string {
	if config, ok := object.(*api.AKSClusterConfig); ok && config.Status.FailureMessage != "" {
		return []string{configs.ClusterKey(config)}
	}
	return nil
}

// afterDelete ends the back-off of the configs that have waited for a deleted one's cluster.
func (w watcher) afterDelete(ctx context.Context, e event.DeleteEvent, _ queue) {
	gone, ok := e.Object.(*api.AKSClusterConfig)
	var list api.AKSClusterConfigList
	if !ok || w.cache.List(ctx, &list, client.MatchingFields{byCluster: configs.ClusterKey(gone)}) != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	for i := range list.Items {
		// If this fails, the back-off ends by itself.
		_, _ = w.store.Update(ctx, configs.RefTo(&list.Items[i]), func(c *configs.Config) error {
			run.TryNow(c, time.Now())
			return nil
		})
	}
}

// watchDefaults is the source that has a namespace's unsettled configs looked at when its defaults change.
// It has a cache of its own, since the manager's would keep a starter that may not watch ConfigMaps from starting.
func (w watcher) watchDefaults(mgr manager.Manager, namespace string) source.Func {
	options := cacheOptions(namespace, w.records)
	options.DefaultFieldSelector = fields.OneTermEqualSelector("metadata.name", configs.PublishedName)
	// Doctor names a missing permission.
	options.DefaultWatchErrorHandler = func(context.Context, *toolscache.Reflector, error) {}
	changed := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, published client.Object) []reconcile.Request {
		return w.unsettled(ctx, client.InNamespace(published.GetNamespace()))
	})
	return func(ctx context.Context, q queue) error {
		defaults, err := cache.New(mgr.GetConfig(), options)
		if err != nil {
			return err
		}
		informer, err := defaults.GetInformer(ctx, &corev1.ConfigMap{})
		if err != nil {
			return err
		}
		return errors.Join((&source.Informer{Informer: informer, Handler: changed}).Start(ctx, q), mgr.Add(defaults))
	}
}

func credentialOf(object client.Object) []string {
	config, ok := object.(*api.AKSClusterConfig)
	if !ok {
		return nil
	}
	return []string{config.Spec.AzureCredentialSecret}
}

// usersOf returns the unsettled configs that name a Secret as their credential, and the one whose CA it may hold.
func (w watcher) usersOf(ctx context.Context, secret client.Object) []reconcile.Request {
	users := w.unsettled(ctx, client.MatchingFields{byCredential: secret.GetNamespace() + ":" + secret.GetName()})
	return append(users, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(secret)})
}

func (w watcher) unsettled(ctx context.Context, among client.ListOption) (requests []reconcile.Request) {
	var list api.AKSClusterConfigList
	if err := w.cache.List(ctx, &list, among, client.UnsafeDisableDeepCopy); err != nil {
		log.FromContext(ctx).Error(err, "Could not find the configs that wait")
	}
	for i := range list.Items {
		if config := &list.Items[i]; config.Status.Phase != api.PhaseActive {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(config)})
		}
	}
	return requests
}

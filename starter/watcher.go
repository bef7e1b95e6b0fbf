package starter

import (
	"context"
	"errors"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/rancher"
)

// watcher is what all controllers work with.
type watcher struct {
	cache   client.Reader
	store   *configs.Store
	rancher *rancher.Client
	records *recordMemory
	owners  *owners
	edits   *edits
	// told has the fingerprint of the last edit that each open run was told of.
	told *cache.LRUExpireCache
	log  logr.Logger
}

func newWatcher(
	ctx context.Context, cached client.Reader, kube client.WithWatch, r *rancher.Client, records *recordMemory,
) watcher {
	return watcher{
		cache: cached, store: configs.NewStore(kube), rancher: r, records: records, log: log.FromContext(ctx),
		owners: &owners{justSaved: cache.NewLRUExpireCache(maxJustSaved)},
		edits:  &edits{pending: map[client.ObjectKey]edit{}},
		told:   cache.NewLRUExpireCache(maxTold),
	}
}

// about returns a context whose log names a config as the worker's does.
func (w watcher) about(ctx context.Context, key client.ObjectKey) context.Context {
	return log.IntoContext(ctx, w.log.WithValues("namespace", key.Namespace, "config", key.Name))
}

// load returns the cached config, or ErrGone if nothing is left to do for it.
func (w watcher) load(ctx context.Context, key client.ObjectKey) (*api.AKSClusterConfig, error) {
	object := &api.AKSClusterConfig{}
	err := w.cache.Get(ctx, key, object)
	if apierrors.IsNotFound(err) || configs.Released(object) {
		w.records.forget(key)
		w.owners.byName.Delete(key.Name) // Rancher gives a config its cluster's name.
		return nil, configs.ErrGone
	} else if err != nil {
		return nil, err
	}
	if err := w.rancher.CheckOldOperator(ctx); err != nil {
		return nil, err
	}
	if record := w.records.lost(object); record != "" {
		if err := w.store.PutBack(ctx, object, record); err != nil {
			return nil, err
		}
		log.FromContext(ctx).Info("An edit removed or replaced the record, so the last one was put back")
	}
	return object, nil
}

// seeCluster gives the config its cluster in Rancher as that is now.
func (w watcher) seeCluster(ctx context.Context, c *configs.Config) error {
	cluster, err := w.rancher.Read(ctx, c.AKSClusterConfig)
	c.SeeCluster(cluster)
	return err
}

// settle turns the errors that are part of normal work into results.
func settle(result reconcile.Result, err error) (reconcile.Result, error) {
	switch {
	case errors.Is(err, configs.ErrGone):
		return reconcile.Result{}, nil
	case errors.Is(err, rancher.ErrOldOperator):
		return reconcile.Result{RequeueAfter: standBy}, nil
	case apierrors.IsConflict(err):
		// A conflict brings a new event too, but not one that every controller heeds.
		return reconcile.Result{RequeueAfter: yield}, nil
	case err != nil:
		return reconcile.Result{}, err
	}
	return result, nil
}

package starter

import (
	"context"
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/rancher"
)

const (
	byOwner = "owner"
	// justSavedLife is far longer than Rancher takes to pass a spec on to the config.
	justSavedLife = 10 * time.Second
	// maxJustSaved bounds the memory when a whole fleet is edited. The other clusters are read.
	maxJustSaved = 500
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// owner is what was last seen of a config's cluster in Rancher.
type owner struct {
	controls map[string]string
	// saved and applied are the digests of the cluster's spec, and of the one that Rancher takes as applied, or "".
	saved, applied string
	// exposed says that the refresher may overwrite the spec.
	exposed bool
	// changed is when the spec or the controls were last seen to change, or zero.
	changed time.Time
}

// owners holds an owner for each name. It keeps one after Rancher has deleted it, so
// that protection which was set a moment before still reaches the record.
type owners struct {
	byName sync.Map
	// justSaved has the whole [rancher.Cluster] of each name whose spec has just changed.
	justSaved *cache.LRUExpireCache
}

func (o *owners) of(config *api.AKSClusterConfig) (owner, bool) {
	if ref := rancher.Owner(config); ref != nil {
		if last, ok := o.byName.Load(ref.Name); ok {
			return last.(owner), true
		}
	}
	return owner{}, false
}

// see reports whether anything that matters has changed.
func (o *owners) see(cluster rancher.Cluster) bool {
	now := owner{
		controls: policy.Controls(cluster.Annotations), exposed: cluster.Exposed,
		saved: digestOf(cluster.Saved), applied: digestOf(cluster.Applied),
	}
	stored, _ := o.byName.Load(cluster.Name)
	last, known := stored.(owner)
	if _, recent := o.justSaved.Get(cluster.Name); recent || known && last.saved != now.saved {
		o.justSaved.Add(cluster.Name, cluster, justSavedLife)
	}
	now.changed = last.changed
	if known && (last.saved != now.saved || !maps.Equal(last.controls, now.controls)) {
		now.changed = time.Now()
	}
	o.byName.Store(cluster.Name, now)
	return !known || last.saved != now.saved || last.applied != now.applied || last.exposed != now.exposed ||
		!maps.Equal(last.controls, now.controls)
}

func digestOf(spec *api.Spec) string {
	if spec == nil {
		return ""
	}
	return plan.SpecDigest(*spec)
}

func ownerOf(object client.Object) []string {
	if config, ok := object.(*api.AKSClusterConfig); ok && rancher.Owner(config) != nil {
		return []string{rancher.Owner(config).Name}
	}
	return nil
}

// watchOwners is the source that has a config looked at when its cluster in Rancher changes.
func (w watcher) watchOwners(ctx context.Context, q queue) error {
	go w.rancher.WatchProvisioning(ctx)
	go w.rancher.Watch(log.IntoContext(ctx, w.log), func(cluster rancher.Cluster) {
		if w.owners.see(cluster) {
			for _, config := range w.ownedBy(ctx, cluster.Name) {
				enqueueOwned(&config, q, 0)
			}
		}
	}, sync.OnceFunc(func() {
		w.log.Info("aksflow may not watch Rancher's kind, so an annotation on it counts only from the next run; aksflow " +
			"doctor names the permissions")
	}))
	return nil
}

// ownedBy returns the cache's own copies of the configs of a cluster in Rancher.
func (w watcher) ownedBy(ctx context.Context, cluster string) []api.AKSClusterConfig {
	var list api.AKSClusterConfigList
	// A list fails only before the cache has started, and then every config is yet to be looked at.
	_ = w.cache.List(ctx, &list, client.MatchingFields{byOwner: cluster}, client.UnsafeDisableDeepCopy)
	return list.Items
}

// ownedConfigs has the configs that Rancher owns looked at when they change.
var ownedConfigs = handler.Funcs{
	CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) { enqueueOwned(e.Object, q, 0) },
	UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) { enqueueOwned(e.ObjectNew, q, workerFirst) },
}

func enqueueOwned(object client.Object, q queue, delay time.Duration) {
	if ownerOf(object) != nil {
		q.AddAfter(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(object)}, delay)
	}
}

// ownerReconciler passes between a config and its cluster in Rancher what cannot wait
// for a worker: the annotations one way, and the state of the update the other.
type ownerReconciler struct{ watcher }

func (k ownerReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	ctx, cancel := context.WithTimeout(k.about(ctx, req.NamespacedName), callTimeout)
	defer cancel()
	if k.edits.pressing() {
		return reconcile.Result{RequeueAfter: yield}, nil
	}
	after, err := k.reconcile(ctx, req.NamespacedName)
	return settle(reconcile.Result{RequeueAfter: after}, err)
}

// reconcile returns how soon to look again, or zero.
func (k ownerReconciler) reconcile(ctx context.Context, key client.ObjectKey) (time.Duration, error) {
	object, err := k.load(ctx, key)
	if err != nil {
		return 0, err
	}
	owner, _ := k.owners.of(object)
	c, unreadable := configs.Open(object)
	if needsShield(object, c, owner) {
		if err := k.rancher.Shield(ctx, object); err != nil {
			return 0, err
		}
	}
	if unreadable != nil {
		return 0, nil // The record reconciler reports why.
	}
	if configs.HasOwnRecord(object) {
		k.noteProvenance(ctx, c.Clone()) // The config's own event may have come before this watch's.
	}
	c, err = k.inherit(ctx, c)
	if failure.Of(err) != nil {
		return 0, nil // The record is too large, which is reported in place of a run.
	} else if err != nil {
		return 0, err
	}
	after, err := k.showEarly(ctx, c)
	if err != nil || owner.applied == "" || owner.exposed || !c.Settled() || c.Status.Phase != api.PhaseActive {
		return after, err
	}
	return after, k.rancher.Acknowledge(ctx, c.AKSClusterConfig, func(spec api.Spec) bool {
		return plan.SpecDigest(spec) == plan.SpecDigest(c.Spec)
	})
}

// needsShield reports whether the starter must keep Rancher's refresher off the spec of an update.
// The config is nil if its record cannot be read.
func needsShield(object *api.AKSClusterConfig, c *configs.Config, owner owner) bool {
	_, recorded := object.Annotations[api.AnnotationRecord] // A takeover needs the applied spec until then.
	if !recorded || object.Status.Phase != api.PhaseUpdating || owner.applied == "" {
		return false
	}
	// Until the two specs are equal there is time, and a run does it with its first message.
	runWill := c != nil &&
		(c.Record.Attempt.Outcome == api.OutcomeSettled || c.Record.Attempt.Outcome == api.OutcomeRunning)
	return owner.exposed || !runWill
}

// inherit brings the record's copy of the annotations up to date, which makes a run due.
func (w watcher) inherit(ctx context.Context, c *configs.Config) (*configs.Config, error) {
	owner, seen := w.owners.of(c.AKSClusterConfig)
	if !seen || maps.Equal(owner.controls, c.Record.Inherited) {
		return c, nil
	}
	return w.store.Amend(ctx, c, func(c *configs.Config) error {
		// A worker may have read later ones than the watch has.
		cluster, err := w.rancher.Read(ctx, c.AKSClusterConfig)
		c.SeeCluster(cluster)
		if cluster == nil {
			c.Inherit(owner.controls)
		}
		return err
	})
}

package rancher

import (
	"cmp"
	"context"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"

	"github.com/aksflow/aksflow/api"
)

// Cluster is what a watch tells of a management cluster on AKS.
type Cluster struct {
	Name                string
	Labels, Annotations map[string]string
	// Saved is the cluster's spec, and Applied the one that Rancher takes as applied. Each may be nil.
	Saved, Applied *api.Spec
	// Exposed says that Applied is the saved spec, which lets the refresher overwrite that.
	Exposed bool

	object *unstructured.Unstructured
}

// Provenance is [Owned.Provenance] for this version of the cluster.
func (c Cluster) Provenance() *api.Provenance {
	return (&Owned{Spec: *cmp.Or(c.Saved, &api.Spec{}), cluster: &object{Unstructured: c.object}}).Provenance()
}

// Watch calls see with each version of each management cluster on AKS, in order, until ctx ends.
// It calls forbidden each time that it is turned away.
func (c *Client) Watch(ctx context.Context, see func(Cluster), forbidden func()) {
	c.watch(ctx, c.management, forbidden, func(object *unstructured.Unstructured) string {
		if cluster, onAKS := ClusterOf(object); onAKS {
			see(cluster)
		}
		return object.GetName()
	})
}

// WatchProvisioning spares [Client.Mirror] the reads of provisioning clusters that show the right message already.
func (c *Client) WatchProvisioning(ctx context.Context) {
	c.watch(ctx, c.provisioning, func() {}, managementName)
}

// watch waits for the kind to be installed, and follows it to another version. It gives each version of
// each object to see, which returns the name of its management cluster.
func (c *Client) watch(ctx context.Context, k *kind, forbidden func(), see func(*unstructured.Unstructured) string) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		served, err := k.get(ctx)
		if err != nil || served.Absent() {
			return // Every other use of the kind reports that.
		}
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		informer := dynamicinformer.NewFilteredDynamicInformer(c.dynamic, served.Resource, "", 0, displayIndex,
			nil).Informer()
		// These fail only once the informer has started or stopped.
		_ = informer.SetTransform(func(item any) (any, error) {
			if object, whole := item.(*unstructured.Unstructured); whole {
				return displayOf(object, see(object)), nil
			}
			return item, nil
		})
		_ = informer.SetWatchErrorHandler(func(_ *cache.Reflector, err error) {
			if apierrors.IsNotFound(err) {
				k.forget()
				stop()
			} else if apierrors.IsForbidden(err) {
				k.watched.Store(nil)
				forbidden()
			}
		})
		_, _ = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{UpdateFunc: c.noteDisplay})
		k.watched.Store(new(informer.GetIndexer()))
		defer k.watched.Store(nil)
		informer.RunWithContext(ctx)
	}, absentLife)
}

// ClusterOf reads a management cluster, and reports whether it is on AKS.
func ClusterOf(object *unstructured.Unstructured) (Cluster, bool) {
	// A spec that does not decode is nothing that aksflow has applied.
	saved, _ := specAt(object, specPath...)
	applied, _ := specAt(object, appliedPath...)
	return Cluster{
		Name: object.GetName(), Labels: object.GetLabels(), Annotations: object.GetAnnotations(),
		Saved: saved, Applied: applied, Exposed: reflect.DeepEqual(valueAt(object, specPath), valueAt(object, appliedPath)),
		object: object,
	}, valueAt(object, specPath) != nil
}

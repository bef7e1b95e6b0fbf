package rancher

import (
	"context"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	// Applied is the spec that Rancher takes as applied, or nil.
	Applied *api.Spec
	// Exposed says that Applied is the saved spec, which lets the refresher overwrite that.
	Exposed bool
}

// Watch calls see with each version of each management cluster on AKS, in order,
// until ctx ends. It waits for the kind to be installed, and follows it to another version.
// It calls forbidden each time that it is turned away.
func (c *Client) Watch(ctx context.Context, see func(Cluster), forbidden func()) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		served, err := c.management.get(ctx)
		if err != nil || served.Absent() {
			return // Every other use of the kind reports that.
		}
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		informer := dynamicinformer.NewFilteredDynamicInformer(c.dynamic, served.Resource, "", 0, nil, nil).Informer()
		// These fail only once the informer has started. The transform leaves its store next to nothing.
		_ = informer.SetTransform(func(item any) (any, error) {
			object, ok := item.(*unstructured.Unstructured)
			if !ok {
				return item, nil
			}
			if cluster, ok := clusterOf(object); ok {
				see(cluster)
			}
			return &metav1.PartialObjectMetadata{
				ObjectMeta: metav1.ObjectMeta{Name: object.GetName(), ResourceVersion: object.GetResourceVersion()},
			}, nil
		})
		_ = informer.SetWatchErrorHandler(func(_ *cache.Reflector, err error) {
			if apierrors.IsNotFound(err) {
				c.management.forget()
				stop()
			} else if apierrors.IsForbidden(err) {
				forbidden()
			}
		})
		informer.RunWithContext(ctx)
	}, absentLife)
}

func clusterOf(object *unstructured.Unstructured) (Cluster, bool) {
	saved := valueAt(object, specPath)
	applied, _ := specAt(object, appliedPath...) // One that does not decode is nothing that aksflow applied.
	return Cluster{
		Name: object.GetName(), Labels: object.GetLabels(), Annotations: object.GetAnnotations(),
		Applied: applied, Exposed: reflect.DeepEqual(saved, valueAt(object, appliedPath)),
	}, saved != nil
}

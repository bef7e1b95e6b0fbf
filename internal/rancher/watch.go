package rancher

import (
	"cmp"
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

// Dashboard is the little of a management cluster that says what the dashboard shows. The zero value is unknown.
type Dashboard struct{ cluster *unstructured.Unstructured }

// Dashboard returns a part that is small enough to keep for each cluster of a fleet.
func (c Cluster) Dashboard() Dashboard {
	all, _ := valueAt(c.object, conditionsPath).([]any)
	var conditions []any
	for i, entry := range all {
		fields, _ := entry.(map[string]any)
		if i == 0 || fields["type"] == updating || fields["type"] == provisioning {
			conditions = append(conditions, entry)
		}
	}
	part := &unstructured.Unstructured{Object: map[string]any{}}
	// These fail only where a path leads through something that is no map.
	_ = unstructured.SetNestedSlice(part.Object, conditions, conditionsPath...)
	_ = unstructured.SetNestedField(part.Object, workspaceOf(c.object), workspacePath...)
	if valueAt(c.object, appliedPath) != nil {
		_ = unstructured.SetNestedField(part.Object, true, appliedPath...)
	}
	return Dashboard{part}
}

func (d Dashboard) shows(p progress) bool { return d.cluster != nil && !p.changes(d.cluster) }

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
	// A spec that does not decode is nothing that aksflow has applied.
	saved, _ := specAt(object, specPath...)
	applied, _ := specAt(object, appliedPath...)
	return Cluster{
		Name: object.GetName(), Labels: object.GetLabels(), Annotations: object.GetAnnotations(),
		Saved: saved, Applied: applied, Exposed: reflect.DeepEqual(valueAt(object, specPath), valueAt(object, appliedPath)),
		object: object,
	}, valueAt(object, specPath) != nil
}

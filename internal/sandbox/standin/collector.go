package standin

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
)

// collector deletes objects of one kind once their owners of another kind are
// gone. Kubernetes would, but the sandbox has no controller manager.
type collector struct {
	// Each returns nil while its kind is not served.
	dependents, owners func() *store
	queue              *queue
}

func (r *Rancher) startCollector(dependents, owners func() *store) *collector {
	c := &collector{dependents: dependents, owners: owners}
	c.queue = r.startQueue("garbage collector", c.collect)
	return c
}

func (c *collector) check(dependent *unstructured.Unstructured) {
	c.queue.Add(cache.MetaObjectToName(dependent).String())
}

func (c *collector) checkDependents(owner *unstructured.Unstructured) {
	if dependents := c.dependents(); dependents != nil {
		for _, dependent := range dependents.indexed(byOwner, string(owner.GetUID())) {
			c.check(dependent)
		}
	}
}

func (c *collector) collect(ctx context.Context, key string) error {
	dependents, owners := c.dependents(), c.owners()
	dependent := dependents.cached(key)
	if owners == nil || dependent == nil || dependent.GetDeletionTimestamp() != nil ||
		len(dependent.GetOwnerReferences()) == 0 {
		return nil
	}
	for _, ref := range dependent.GetOwnerReferences() {
		if gone, err := isGone(ctx, owners, dependent.GetNamespace(), ref); !gone {
			return err
		}
	}
	return dependents.delete(ctx, dependent)
}

// isGone reports whether ref is to a kind of owners, and to an object that no longer exists.
func isGone(ctx context.Context, owners *store, namespace string, ref metav1.OwnerReference) (bool, error) {
	if schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind() != owners.kind {
		return false, nil
	}
	if ref.Kind != configType.Kind {
		namespace = "" // A management cluster has none.
	}
	if owner := owners.cached(cache.NewObjectName(namespace, ref.Name).String()); owner != nil &&
		owner.GetUID() == ref.UID {
		return false, nil
	}
	// The cache may not have seen a new owner yet.
	owner, err := owners.client.Namespace(namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return true, nil
	}
	return err == nil && owner.GetUID() != ref.UID, err
}

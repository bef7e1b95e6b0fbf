package standin

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
)

// The indexes of every store.
const (
	byName  = "name"
	byOwner = "owner UID"
)

// store is a client and a cache for one kind.
type store struct {
	kind     schema.GroupKind
	client   dynamic.NamespaceableResourceInterface
	informer cache.SharedIndexInformer
}

// startStore returns a store whose cache is filled.
func (r *Rancher) startStore(ctx context.Context, resource schema.GroupVersionResource, kind string) (*store, error) {
	client := r.dynamic.Resource(resource)
	informer := cache.NewSharedIndexInformer(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, opts metav1.ListOptions) (runtime.Object, error) {
			return client.List(ctx, opts)
		},
		WatchFuncWithContext: func(ctx context.Context, opts metav1.ListOptions) (watch.Interface, error) {
			return client.Watch(ctx, opts)
		},
	}, &unstructured.Unstructured{}, 0, cache.Indexers{
		byName: func(object any) ([]string, error) {
			return []string{object.(metav1.Object).GetName()}, nil
		},
		byOwner: func(object any) (uids []string, _ error) {
			for _, owner := range object.(metav1.Object).GetOwnerReferences() {
				uids = append(uids, string(owner.UID))
			}
			return uids, nil
		},
	})
	r.running.Go(func() { informer.RunWithContext(r.ctx) })
	if !cache.WaitFor(ctx, "", informer.HasSyncedChecker()) {
		return nil, ctx.Err()
	}
	return &store{kind: schema.GroupKind{Group: resource.Group, Kind: kind}, client: client, informer: informer}, nil
}

// onChange calls changed for every object now and on each write, and deleted
// when one goes. Either may be nil. The returned function ends the calls.
func (s *store) onChange(changed, deleted func(*unstructured.Unstructured)) (stop func()) {
	call := func(handler func(*unstructured.Unstructured), object any) {
		if missed, ok := object.(cache.DeletedFinalStateUnknown); ok {
			object = missed.Obj
		}
		if handler != nil {
			handler(object.(*unstructured.Unstructured))
		}
	}
	registration, err := s.informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { call(changed, object) },
		UpdateFunc: func(_, object any) { call(changed, object) },
		DeleteFunc: func(object any) { call(deleted, object) },
	})
	if err != nil { // The informer has stopped, so there is nothing more to tell.
		return func() {}
	}
	return func() { _ = s.informer.RemoveEventHandler(registration) }
}

// cached returns the cached object with that key, or nil. It must not be changed.
func (s *store) cached(key string) *unstructured.Unstructured {
	item, _, _ := s.informer.GetStore().GetByKey(key)
	object, _ := item.(*unstructured.Unstructured)
	return object
}

// indexed returns the cached objects with that index value. They must not be changed.
func (s *store) indexed(index, value string) []*unstructured.Unstructured {
	items, _ := s.informer.GetIndexer().ByIndex(index, value)
	objects := make([]*unstructured.Unstructured, len(items))
	for i, item := range items {
		objects[i] = item.(*unstructured.Unstructured)
	}
	return objects
}

// delete removes that very object, and not a successor of the same name.
func (s *store) delete(ctx context.Context, object *unstructured.Unstructured) error {
	err := s.client.Namespace(object.GetNamespace()).Delete(ctx, object.GetName(), metav1.DeleteOptions{
		Preconditions: metav1.NewUIDPreconditions(string(object.GetUID())),
	})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// clusterKind is one of Rancher's two Cluster kinds, once installed.
type clusterKind struct {
	*store
	definition
}

// updateStatus writes a status wherever this kind keeps it.
func (k *clusterKind) updateStatus(
	ctx context.Context, cluster *unstructured.Unstructured,
) (*unstructured.Unstructured, error) {
	client := k.client.Namespace(cluster.GetNamespace())
	if k.statusSubresource {
		return client.UpdateStatus(ctx, cluster, metav1.UpdateOptions{})
	}
	return client.Update(ctx, cluster, metav1.UpdateOptions{})
}

package simulation

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/uuid"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
)

// objects is the API server's store, for one namespace. Nothing in it is changed in place.
type objects struct {
	byKey   map[objectKey]client.Object
	version int
}

type objectKey struct {
	kind reflect.Type
	name string
}

func keyOf(object client.Object) objectKey {
	return objectKey{reflect.TypeOf(object), object.GetName()}
}

// stored returns the store's own copy of an object, or nil.
func stored[T client.Object](o *objects, name string) T {
	object, _ := o.byKey[objectKey{reflect.TypeFor[T](), name}].(T)
	return object
}

// listed returns the store's own copies of one kind, by name.
func listed[T client.Object](o *objects) (all []T) {
	for _, object := range o.byKey {
		if item, ok := object.(T); ok {
			all = append(all, item)
		}
	}
	slices.SortFunc(all, func(a, b T) int { return strings.Compare(a.GetName(), b.GetName()) })
	return all
}

// put stores a new version of an object. One that is being deleted goes with its last finalizer.
func (o *objects) put(object client.Object) {
	o.version++
	object.SetResourceVersion(strconv.Itoa(o.version))
	if object.GetUID() == "" {
		object.SetUID(types.UID(uuid.NewString()))
		object.SetCreationTimestamp(metav1.Now().Rfc3339Copy())
		object.SetGeneration(1)
	}
	o.byKey[keyOf(object)] = object
	if object.GetDeletionTimestamp() != nil && len(object.GetFinalizers()) == 0 {
		delete(o.byKey, keyOf(object))
	}
}

func notFound(name string) error { return apierrors.NewNotFound(schema.GroupResource{}, name) }

// checkVersion fails if a write names another resourceVersion than the object has.
func checkVersion(object client.Object, version string) error {
	if version != "" && version != object.GetResourceVersion() {
		return apierrors.NewConflict(schema.GroupResource{}, object.GetName(), errors.New("the object has been modified"))
	}
	return nil
}

// kube is a process's client. It has only the requests that aksflow makes, and panics at any other.
// It copies structs where a real one sends JSON, which makes a story several times as fast.
type kube struct {
	client.WithWatch
	*process
}

func copyInto(out, object client.Object) {
	reflect.ValueOf(out).Elem().Set(reflect.ValueOf(object.DeepCopyObject()).Elem())
}

func (k kube) Get(ctx context.Context, key client.ObjectKey, out client.Object, _ ...client.GetOption) error {
	return k.read(ctx, func() error {
		if partial, ok := out.(*metav1.PartialObjectMetadata); ok {
			if partial.Kind == "Secret" && stored[*corev1.Secret](k.objects, key.Name) == nil {
				return notFound(key.Name)
			}
			return nil // The namespace and the CRD always exist.
		}
		object := k.objects.byKey[objectKey{reflect.TypeOf(out), key.Name}]
		if object == nil {
			return notFound(key.Name)
		}
		copyInto(out, object)
		return nil
	})
}

func (k kube) List(ctx context.Context, out client.ObjectList, _ ...client.ListOption) error {
	return k.read(ctx, func() error {
		switch list := out.(type) {
		case *api.AKSClusterConfigList:
			for _, config := range listed[*api.AKSClusterConfig](k.objects) {
				list.Items = append(list.Items, *config.DeepCopy())
			}
		case *metav1.PartialObjectMetadataList:
			for _, config := range listed[*api.AKSClusterConfig](k.objects) {
				list.Items = append(list.Items, metav1.PartialObjectMetadata{ObjectMeta: config.ObjectMeta})
			}
		case *v1alpha1.RolloutList:
			for _, r := range listed[*v1alpha1.Rollout](k.objects) {
				list.Items = append(list.Items, *r.DeepCopy())
			}
		case *v1alpha1.StandardList:
			for _, s := range listed[*v1alpha1.Standard](k.objects) {
				list.Items = append(list.Items, *s.DeepCopy())
			}
		}
		return nil
	})
}

func (kube) Watch(context.Context, client.ObjectList, ...client.ListOption) (watch.Interface, error) {
	return nil, errors.ErrUnsupported
}

func (k kube) Create(ctx context.Context, object client.Object, _ ...client.CreateOption) error {
	switch object := object.(type) {
	case *corev1.Event:
		return nil
	case *authenticationv1.SelfSubjectReview:
		object.Status.UserInfo.Username = k.name
		return nil
	}
	return k.write(ctx, func() error {
		if k.objects.byKey[keyOf(object)] != nil {
			return apierrors.NewAlreadyExists(schema.GroupResource{}, object.GetName())
		}
		k.save(ctx, object, object.DeepCopyObject().(client.Object))
		return nil
	})
}

// Delete is for a Standard's old rollouts.
func (k kube) Delete(ctx context.Context, object client.Object, _ ...client.DeleteOption) error {
	return k.write(ctx, func() error {
		delete(k.objects.byKey, keyOf(object))
		k.rollouts = collect.Filter(k.rollouts, func(r *rollOut) bool { return r.name != object.GetName() })
		return nil
	})
}

// Apply is for a new CA certificate.
func (k kube) Apply(ctx context.Context, applied runtime.ApplyConfiguration, _ ...client.ApplyOption) error {
	want := applied.(*corev1apply.SecretApplyConfiguration)
	return k.change(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: *want.Name}}, false,
		func(next client.Object) error {
			next.(*corev1.Secret).Data = want.Data
			return nil
		})
}

// save stores a version, which it also gives to the caller.
func (k kube) save(ctx context.Context, out, next client.Object) {
	k.store(ctx, k.process, next)
	copyInto(out, next)
}

// change stores what edit makes of a copy of the object.
func (k kube) change(ctx context.Context, out client.Object, dryRun bool, edit func(next client.Object) error) error {
	return k.write(ctx, func() error {
		old := k.objects.byKey[keyOf(out)]
		if old == nil {
			return notFound(out.GetName())
		}
		next := old.DeepCopyObject().(client.Object)
		if err := edit(next); err != nil || dryRun {
			return err
		}
		k.save(ctx, out, next)
		return nil
	})
}

// Update is for the defaults' ConfigMap, and the watch's Lease.
func (k kube) Update(ctx context.Context, object client.Object, _ ...client.UpdateOption) error {
	return k.change(ctx, object, false, func(next client.Object) error {
		next.SetAnnotations(maps.Clone(object.GetAnnotations()))
		if published, ok := next.(*corev1.ConfigMap); ok {
			published.Data = maps.Clone(object.(*corev1.ConfigMap).Data)
		}
		return nil
	})
}

// mergePatch is a JSON merge patch of the parts that aksflow writes.
type mergePatch struct {
	Metadata struct {
		UID             types.UID
		ResourceVersion string
		Annotations     map[string]*string
		Finalizers      *[]string
	}
	Spec   json.RawMessage
	Status *api.Status
}

// patchMetadata reads a patch, and applies all but its spec and its status.
func patchMetadata(object client.Object, data []byte) (p mergePatch, _ error) {
	if err := json.Unmarshal(data, &p); err != nil {
		return p, err
	}
	if p.Metadata.UID != "" && p.Metadata.UID != object.GetUID() {
		return p, notFound(object.GetName())
	}
	annotations := collect.Merge(nil, object.GetAnnotations())
	if bytes.Contains(data, []byte(`"annotations":null`)) { // So a patch removes the last one.
		clear(annotations)
	}
	for name, value := range p.Metadata.Annotations {
		delete(annotations, name)
		if value != nil {
			annotations[name] = *value
		}
	}
	object.SetAnnotations(annotations)
	if p.Metadata.Finalizers != nil {
		object.SetFinalizers(*p.Metadata.Finalizers)
	}
	return p, checkVersion(object, p.Metadata.ResourceVersion)
}

func patchSpec(spec api.Spec, patch []byte) (patched api.Spec, _ error) {
	data, err := jsonpatch.MergePatch(must(json.Marshal(spec)), patch)
	if err != nil {
		return patched, err
	}
	return patched, json.Unmarshal(data, &patched)
}

func (k kube) Patch(
	ctx context.Context, object client.Object, patch client.Patch, options ...client.PatchOption,
) error {
	dryRun := new(client.PatchOptions).ApplyOptions(options).DryRun != nil
	return k.change(ctx, object, dryRun, func(next client.Object) error {
		p, err := patchMetadata(next, must(patch.Data(object)))
		config, isConfig := next.(*api.AKSClusterConfig)
		if err != nil || !isConfig {
			return err
		}
		if p.Spec != nil {
			config.Spec, err = patchSpec(config.Spec, p.Spec)
		}
		noteAuthor(config, "")
		return err
	})
}

// noteAuthor keeps as much of the managedFields as aksflow reads. Its commands write under the same name as its runs.
func noteAuthor(config *api.AKSClusterConfig, subresource string) {
	var fields []string
	for _, name := range []string{api.AnnotationRecord, api.AnnotationRetry} {
		if config.Annotations[name] != "" && subresource == "" {
			fields = append(fields, fmt.Sprintf(`"f:%s":{}`, name))
		}
	}
	others := slices.DeleteFunc(config.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Subresource == subresource
	})
	config.ManagedFields = append(slices.Clip(others), metav1.ManagedFieldsEntry{
		Manager: "aksflow", Subresource: subresource, Time: new(metav1.Now().Rfc3339Copy()),
		FieldsV1: metav1.NewFieldsV1(`{"f:metadata":{"f:annotations":{` + strings.Join(fields, ",") + `}}}`),
	})
}

func (k kube) Status() client.SubResourceWriter { return statusWriter{kube: k} }

type statusWriter struct {
	client.SubResourceWriter
	kube kube
}

// Patch is for configs.
func (s statusWriter) Patch(
	ctx context.Context, object client.Object, patch client.Patch, _ ...client.SubResourcePatchOption,
) error {
	return s.kube.change(ctx, object, false, func(next client.Object) error {
		p, err := patchMetadata(next, must(patch.Data(object)))
		config := next.(*api.AKSClusterConfig)
		config.Status = *p.Status
		if s.kube.story.Rancher { // Its CRD prunes the rest.
			config.Status = api.Status{
				Phase: p.Status.Phase, FailureMessage: p.Status.FailureMessage, RBACEnabled: p.Status.RBACEnabled,
			}
		}
		noteAuthor(config, "status")
		return err
	})
}

// Update is for Rollouts and Standards. Their status goes through JSON, which cuts times to seconds.
func (s statusWriter) Update(ctx context.Context, object client.Object, _ ...client.SubResourceUpdateOption) error {
	return s.kube.change(ctx, object, false, func(next client.Object) error {
		switch next := next.(type) {
		case *v1alpha1.Rollout:
			next.Status = viaJSON[v1alpha1.RolloutStatus](object.(*v1alpha1.Rollout).Status)
		case *v1alpha1.Standard:
			next.Status = viaJSON[v1alpha1.StandardStatus](object.(*v1alpha1.Standard).Status)
			s.kube.logf("the Standard says: %s %+v", next.Status.Message, next.Status.Clusters)
		}
		return checkVersion(next, object.GetResourceVersion())
	})
}

// viaJSON returns a value as its receiver would have it.
func viaJSON[To, From any](value From) (received To) {
	check(json.Unmarshal(must(json.Marshal(value)), &received))
	return received
}

// must and check are for what cannot fail unless the simulation is wrong.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

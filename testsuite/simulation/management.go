package simulation

import (
	"context"
	"encoding/json"
	"maps"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/rancher"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
)

// management is a cluster in Rancher 2.15. Each version is a new copy, and its maps and specs are never changed.
type management struct {
	metav1.PartialObjectMetadata
	saved, applied, upstream *rancherSpec
	// managers has the manager of each field of the spec, and of each tag.
	managers   map[managedField]string
	conditions []any
}

type managedField struct{ name, tag string }

// rancherSpec is one spec, as aksflow and as Rancher's clients see it.
type rancherSpec struct {
	api.Spec
	fields map[string]any
}

// inRancher passes a spec through Rancher's type, which decides what is null and what is left out.
func inRancher[T api.Spec | *standin.Spec](spec T) *rancherSpec {
	typed := viaJSON[standin.Spec](spec)
	return &rancherSpec{viaJSON[api.Spec](typed), must(runtime.DefaultUnstructuredConverter.ToUnstructured(&typed))}
}

func (s *rancherSpec) equal(other *rancherSpec) bool {
	return s == other || s != nil && other != nil && reflect.DeepEqual(s.Spec, other.Spec)
}

// value is for an unstructured object.
func (s *rancherSpec) value() any {
	if s == nil {
		return nil
	}
	return runtime.DeepCopyJSON(s.fields)
}

func (m *management) next() *management {
	next := *m
	next.Annotations = collect.Merge(nil, m.Annotations)
	return &next
}

// differ reports whether more than the conditions has changed.
func differ(old, next *management) bool {
	return old == nil || old.saved != next.saved || old.applied != next.applied || old.upstream != next.upstream ||
		!maps.Equal(old.Annotations, next.Annotations)
}

// save gives the manager each field that it changes, as the API server does.
func (m *management) save(spec *rancherSpec, manager string) {
	var old rancherSpec
	if m.saved != nil {
		old = *m.saved
	}
	m.saved, m.managers = spec, collect.Merge(nil, m.managers)
	for name, value := range spec.fields {
		// A map stays its creator's, and each of its entries has a manager of its own.
		sameMap := name == "tags" && (old.Tags == nil) == (spec.Tags == nil)
		if old.fields == nil || !sameMap && !reflect.DeepEqual(value, old.fields[name]) {
			m.managers[managedField{name: name}] = manager
		}
	}
	maps.DeleteFunc(m.managers, func(f managedField, _ string) bool { return f.tag != "" && spec.Tags[f.tag] == "" })
	for tag, value := range spec.Tags {
		if value != old.Tags[tag] {
			m.managers[managedField{"tags", tag}] = manager
		}
	}
}

func (m *management) managedFields() (entries []any) {
	byManager := map[string]map[string]any{}
	for field, manager := range m.managers {
		if byManager[manager] == nil {
			byManager[manager] = map[string]any{}
		}
		fields := byManager[manager]
		if fields["f:"+field.name] == nil {
			fields["f:"+field.name] = map[string]any{}
		}
		if field.tag != "" {
			fields["f:tags"].(map[string]any)["f:"+field.tag] = map[string]any{}
		}
	}
	for _, manager := range collect.Keys(byManager) {
		entries = append(entries, map[string]any{
			"manager": manager, "fieldsV1": map[string]any{"f:spec": map[string]any{"f:aksConfig": byManager[manager]}},
		})
	}
	return entries
}

// object returns the cluster as the API server sends it.
func (m *management) object() *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: map[string]any{
		"metadata": map[string]any{
			"name": m.Name, "uid": string(m.UID), "resourceVersion": m.ResourceVersion, "managedFields": m.managedFields(),
		},
		"spec": map[string]any{"aksConfig": m.saved.value()},
		"status": map[string]any{
			"conditions":  runtime.DeepCopyJSONValue(m.conditions),
			"appliedSpec": map[string]any{"aksConfig": m.applied.value()},
			"aksStatus":   map[string]any{"upstreamSpec": m.upstream.value()},
		},
	}}
	object.SetAnnotations(m.Annotations)
	return object
}

// rancherClient returns the product's client for those clusters. There are no provisioning clusters.
func (p *process) rancherClient() *rancher.Client {
	discover := func(_ context.Context, group string) (rancher.Served, error) {
		if !p.story.Rancher || group != rancher.ManagementGroup {
			return rancher.Served{}, nil
		}
		resource := schema.GroupVersionResource{Group: group, Version: "v3", Resource: "clusters"}
		return rancher.Served{Resource: resource, StatusSubresource: true}, nil
	}
	return rancher.Over(kube{process: p}, managementClient{process: p}, labelClient{process: p}, discover)
}

// managementClient is like [kube], for Rancher's clusters.
type managementClient struct {
	dynamic.NamespaceableResourceInterface
	*process
}

func (c managementClient) Resource(schema.GroupVersionResource) dynamic.NamespaceableResourceInterface {
	return c
}

func (c managementClient) Namespace(string) dynamic.ResourceInterface { return c }

func (c managementClient) Get(
	ctx context.Context, name string, _ metav1.GetOptions, _ ...string,
) (object *unstructured.Unstructured, err error) {
	err = c.read(ctx, func() error {
		m := stored[*management](c.objects, name)
		if m == nil {
			return notFound(name)
		}
		object = m.object()
		return nil
	})
	return object, err
}

func (c managementClient) List(ctx context.Context, _ metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	list := &unstructured.UnstructuredList{}
	return list, c.read(ctx, func() error {
		for _, m := range listed[*management](c.objects) {
			list.Items = append(list.Items, *m.object())
		}
		return nil
	})
}

func (c managementClient) change(
	ctx context.Context, name string, dryRun []string, edit func(*management) error,
) (object *unstructured.Unstructured, err error) {
	err = c.write(ctx, func() error {
		m := stored[*management](c.objects, name)
		if m == nil {
			return notFound(name)
		}
		m = m.next()
		if err := edit(m); err != nil {
			return err
		}
		if dryRun == nil {
			c.store(ctx, c.process, m)
		}
		object = m.object()
		return nil
	})
	return object, err
}

// UpdateStatus takes the conditions, and the removal of the applied spec.
func (c managementClient) UpdateStatus(
	ctx context.Context, object *unstructured.Unstructured, options metav1.UpdateOptions,
) (*unstructured.Unstructured, error) {
	return c.change(ctx, object.GetName(), options.DryRun, func(m *management) error {
		m.conditions, _, _ = unstructured.NestedSlice(object.Object, "status", "conditions")
		applied, _, _ := unstructured.NestedFieldNoCopy(object.Object, "status", "appliedSpec", "aksConfig")
		if applied == nil {
			m.applied = nil
		}
		return checkVersion(m, object.GetResourceVersion())
	})
}

func (c managementClient) Patch(
	ctx context.Context, name string, _ types.PatchType, data []byte, options metav1.PatchOptions, _ ...string,
) (*unstructured.Unstructured, error) {
	return c.change(ctx, name, options.DryRun, func(m *management) error {
		p, err := patchMetadata(m, data)
		var spec struct{ AKSConfig json.RawMessage }
		check(json.Unmarshal(p.Spec, &spec))
		if string(spec.AKSConfig) != "{}" {
			m.save(inRancher(must(patchSpec(m.saved.Spec, spec.AKSConfig))), "aksflow")
		}
		return err
	})
}

// labelClient lists no clusters, since the stories' labels are on the configs.
type labelClient struct {
	metadata.Getter
	*process
}

func (c labelClient) Resource(schema.GroupVersionResource) metadata.Getter { return c }

func (labelClient) List(context.Context, metav1.ListOptions) (*metav1.PartialObjectMetadataList, error) {
	return &metav1.PartialObjectMetadataList{}, nil
}

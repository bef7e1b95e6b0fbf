package standin

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
)

// CreateCluster creates a management cluster, as a user of the dashboard would.
// The spec is any value whose JSON is an aksConfig. As in Rancher, only a name
// of the form "c-" and five letters or digits gets a provisioning cluster.
func (r *Rancher) CreateCluster(ctx context.Context, name string, spec any) error {
	return r.CreateWith(ctx, name, Metadata{}, spec)
}

// CreateWith is CreateCluster for a form in which labels and annotations were filled in too.
func (r *Rancher) CreateWith(ctx context.Context, name string, metadata Metadata, spec any) error {
	clusters, cluster, err := r.newManagement(name, spec)
	if err != nil {
		return err
	}
	cluster.Labels, cluster.Annotations = metadata.Labels, metadata.Annotations
	_, err = clusters.client.Create(ctx, encode(cluster),
		metav1.CreateOptions{FieldManager: cmp.Or(metadata.Manager, ManagerForm)})
	return err
}

// newManagement returns a management cluster that is not stored yet, and its kind.
func (r *Rancher) newManagement(name string, spec any) (*clusterKind, *managementCluster, error) {
	clusters, err := r.managementKind(name)
	if err != nil {
		return nil, nil, err
	}
	var aksConfig Spec
	if err := convert(spec, &aksConfig); err != nil {
		return nil, nil, fmt.Errorf("the spec of cluster %s: %w", name, err)
	}
	return clusters, &managementCluster{
		TypeMeta: clusters.typeMeta(), ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: managementSpec{
			DisplayName: aksConfig.ClusterName, FleetWorkspaceName: WorkspaceNamespace, AKSConfig: &aksConfig,
		},
	}, nil
}

// Edit changes a management cluster's spec.aksConfig in one write, as a user
// would. T is Spec or any other type for the same JSON. After a conflict, change
// is called again with the newer spec.
func Edit[T any](ctx context.Context, r *Rancher, name string, change func(spec *T)) error {
	return Save(ctx, r, name, Metadata{}, change)
}

// Metadata holds labels and annotations to set. An empty value removes one.
type Metadata struct {
	Labels, Annotations map[string]string
	// Manager is the tool that saves, such as kubectl. The default is [ManagerForm].
	Manager string
}

// Save is [Edit] for a form in which labels and annotations were changed too.
func Save[T any](ctx context.Context, r *Rancher, name string, metadata Metadata, change func(spec *T)) error {
	return retryConflicts(ctx, func() error {
		clusters, cluster, err := r.getManagement(ctx, name)
		if err != nil {
			return err
		}
		current, _, err := unstructured.NestedFieldNoCopy(cluster.Object, "spec", "aksConfig")
		if err != nil {
			return err
		}
		var draft T
		if err := convert(current, &draft); err != nil {
			return fmt.Errorf("the spec of cluster %s: %w", name, err)
		}
		change(&draft)
		var edited Spec
		if err := convert(&draft, &edited); err != nil {
			return fmt.Errorf("the edited spec of cluster %s: %w", name, err)
		}
		if err := unstructured.SetNestedMap(cluster.Object, encode(&edited).Object, "spec", "aksConfig"); err != nil {
			return err
		}
		cluster.SetLabels(overlay(cluster.GetLabels(), metadata.Labels))
		cluster.SetAnnotations(overlay(cluster.GetAnnotations(), metadata.Annotations))
		_, err = clusters.client.Update(ctx, cluster,
			metav1.UpdateOptions{FieldManager: cmp.Or(metadata.Manager, ManagerForm)})
		return err
	})
}

func overlay(base, changes map[string]string) map[string]string {
	merged := labels.Merge(base, changes)
	for key, value := range changes {
		if value == "" {
			delete(merged, key)
		}
	}
	return merged
}

// DeleteCluster deletes a management cluster. Its provisioning cluster and its
// config are deleted soon after, and the config's Secrets once the config is gone.
func (r *Rancher) DeleteCluster(ctx context.Context, name string) error {
	clusters, cluster, err := r.getManagement(ctx, name)
	if err != nil {
		return err
	}
	return clusters.delete(ctx, cluster)
}

// getManagement reads past the cache.
func (r *Rancher) getManagement(ctx context.Context, name string) (*clusterKind, *unstructured.Unstructured, error) {
	clusters, err := r.managementKind(name)
	if err != nil {
		return nil, nil, err
	}
	cluster, err := clusters.client.Get(ctx, name, metav1.GetOptions{})
	return clusters, cluster, err
}

// convert copies a value by way of JSON, and refuses to lose a key.
func convert(from, to any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(to)
}

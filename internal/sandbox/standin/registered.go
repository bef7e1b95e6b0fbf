package standin

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// AddRegistered adds a cluster as it is once Rancher has registered it, in a few writes where
// that takes a dozen. Activate must create the config that it is given, and return once that is active.
func (r *Rancher) AddRegistered(
	ctx context.Context, name string, spec any, activate func(config *unstructured.Unstructured),
) error {
	clusters, cluster, err := r.newManagement(name, spec)
	if err != nil {
		return err
	}
	aksConfig := cluster.Spec.AKSConfig
	cluster.Spec.AKSConfig = nil // Without it, the controllers leave the cluster alone.
	stored, err := clusters.client.Create(ctx, encode(cluster), metav1.CreateOptions{})
	if err != nil {
		return err
	}
	cluster.UID, cluster.Spec.AKSConfig = stored.GetUID(), aksConfig
	activate(newConfig(cluster))
	return retryConflicts(ctx, func() error { return r.register(ctx, name, aksConfig) })
}

func (r *Rancher) register(ctx context.Context, name string, spec *Spec) error {
	clusters, stored, err := r.getManagement(ctx, name)
	if err != nil {
		return err
	}
	cluster, err := decode[managementCluster](stored)
	if err != nil {
		return err
	}
	cluster.Spec.AKSConfig = spec
	cluster.setFinalizer(true)
	p := &pass{Rancher: r, clusters: clusters, cluster: cluster, deferred: true}
	p.claim(ctx)
	if err := p.follow(ctx); err != nil {
		return err
	}
	if clusters.statusSubresource { // First, since the spec wakes the controllers.
		if stored, err = clusters.updateStatus(ctx, encode(cluster)); err != nil {
			return err
		}
		cluster.ResourceVersion, cluster.ManagedFields = stored.GetResourceVersion(), stored.GetManagedFields()
	}
	_, err = clusters.client.Update(ctx, encode(cluster), metav1.UpdateOptions{})
	return err
}

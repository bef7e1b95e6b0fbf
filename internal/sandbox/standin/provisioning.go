package standin

import (
	"context"
	"maps"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	ownerNameAnnotation   = "objectset.rio.cattle.io/owner-name"
	displayNameAnnotation = "provisioning.cattle.io/management-cluster-display-name"
)

// generatedName matches the management clusters that get a provisioning cluster.
var generatedName = regexp.MustCompile(`^(c-[a-z0-9]{5}|local)$`)

// syncProvisioning keeps the one provisioning cluster that a management cluster
// generates, and touches none that somebody else made.
func (r *Rancher) syncProvisioning(ctx context.Context, name string) error {
	owners, clusters := r.management.Load(), r.provisioning.Load()
	if owners == nil || clusters == nil || !generatedName.MatchString(name) {
		return nil
	}
	owner := new(managementCluster)
	if stored := owners.cached(name); stored != nil {
		var err error
		if owner, err = decode[managementCluster](stored); err != nil {
			return err
		}
	}

	var current *unstructured.Unstructured
	for _, cluster := range clusters.indexed(byName, name) {
		switch {
		case cluster.GetAnnotations()[ownerNameAnnotation] != name:
		case cluster.GetNamespace() == owner.Spec.FleetWorkspaceName:
			current = cluster
		default: // Its owner is gone, or has moved to another workspace.
			if err := clusters.delete(ctx, cluster); err != nil {
				return err
			}
		}
	}
	wanted := newProvisioningCluster(clusters.typeMeta(), owner)
	switch {
	case current != nil &&
		(!maps.Equal(current.GetLabels(), wanted.Labels) || !maps.Equal(current.GetAnnotations(), wanted.Annotations)):
		current = current.DeepCopy()
		current.SetLabels(wanted.Labels)
		current.SetAnnotations(wanted.Annotations)
		_, err := clusters.client.Namespace(current.GetNamespace()).Update(ctx, current, metav1.UpdateOptions{})
		return err
	case current != nil:
		return r.syncProvisioningStatus(ctx, owner, current)
	case owner.Spec.FleetWorkspaceName == "":
		return nil
	default:
		_, err := clusters.client.Namespace(owner.Spec.FleetWorkspaceName).Create(ctx, encode(wanted),
			metav1.CreateOptions{})
		return err
	}
}

// newProvisioningCluster has no owner reference and no label that leads back to
// its owner. The link is status.clusterName, which a later pass writes.
func newProvisioningCluster(typeMeta metav1.TypeMeta, owner *managementCluster) *provisioningCluster {
	annotations := withoutRancherKeys(owner.Annotations)
	annotations[ownerNameAnnotation] = owner.Name
	annotations[displayNameAnnotation] = owner.Spec.DisplayName
	return &provisioningCluster{
		TypeMeta:   typeMeta,
		ObjectMeta: metav1.ObjectMeta{Name: owner.Name, Labels: withoutRancherKeys(owner.Labels), Annotations: annotations},
	}
}

func withoutRancherKeys(all map[string]string) map[string]string {
	kept := map[string]string{}
	for key, value := range all {
		if !strings.Contains(key, "cattle.io/") {
			kept[key] = value
		}
	}
	return kept
}

func (r *Rancher) syncProvisioningStatus(
	ctx context.Context, owner *managementCluster, stored *unstructured.Unstructured,
) error {
	before, err := decode[provisioningCluster](stored)
	if err != nil {
		return err
	}
	cluster, _ := decode[provisioningCluster](stored)

	status := &cluster.Status
	status.ClusterName = owner.Name
	status.Ready = owner.Status.Conditions.Get(conditionReady).Status == metav1.ConditionTrue
	status.Conditions.set("Reconciling", metav1.ConditionFalse, "")
	status.Conditions.set("Stalled", metav1.ConditionFalse, "")
	status.Conditions.set("Created", metav1.ConditionTrue, "")
	if r.opts.Form == Rancher214 {
		// A condition that leaves the management cluster stays here for ever.
		for _, condition := range owner.Status.Conditions {
			if t := condition.Type; t != conditionUpdated && t != conditionProvisioned && t != conditionRemoved {
				status.Conditions.put(condition)
			}
		}
	}

	if !same(before, cluster) {
		_, err = r.provisioning.Load().updateStatus(ctx, encode(cluster))
	}
	return err
}

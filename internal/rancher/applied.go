package rancher

import (
	"context"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/aksflow/aksflow/api"
)

// Rancher's refresher copies Azure over a spec that equals the applied spec. An
// undo makes the two equal in the middle of an update, so aksflow clears the
// applied spec while a config is updating. Rancher fills it again at active.

var (
	specPath       = []string{"spec", "aksConfig"}
	appliedPath    = []string{"status", "appliedSpec", "aksConfig"}
	upstreamPath   = []string{"status", "aksStatus", "upstreamSpec"}
	conditionsPath = []string{"status", "conditions"}
	workspacePath  = []string{"spec", "fleetWorkspaceName"}
)

func valueAt(cluster *unstructured.Unstructured, path []string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(cluster.Object, path...)
	return value
}

// clearApplied reports whether there was an applied spec to clear.
func clearApplied(cluster *unstructured.Unstructured) bool {
	if valueAt(cluster, appliedPath) == nil {
		return false
	}
	unstructured.RemoveNestedField(cluster.Object, appliedPath...)
	return true
}

// Shield keeps the refresher off the spec of a config that is updating. [Client.Mirror] does that too.
func (c *Client) Shield(ctx context.Context, config *api.AKSClusterConfig) error {
	cluster, err := c.managementCluster(ctx, config)
	if cluster != nil && clearApplied(cluster.Unstructured) {
		_, err = cluster.updateStatus(ctx, metav1.UpdateOptions{})
	}
	return c.unlessForbidden(ctx, err)
}

// Acknowledge lets Rancher take a spec as applied that needed no update, if the
// chart's admission policy is in its way. That policy allows a new applied spec
// only in place of none. Settled says whether Azure is known to meet a spec.
func (c *Client) Acknowledge(ctx context.Context, config *api.AKSClusterConfig, settled func(api.Spec) bool) error {
	cluster, err := c.managementCluster(ctx, config)
	if cluster == nil {
		return c.unlessForbidden(ctx, err)
	}
	saved, applied := valueAt(cluster.Unstructured, specPath), valueAt(cluster.Unstructured, appliedPath)
	spec, err := specAt(cluster.Unstructured, specPath...)
	if spec == nil || applied == nil || reflect.DeepEqual(saved, applied) || !settled(*spec) {
		return err
	}
	// Trying Rancher's own write tells whether the policy is on, and wakes none of its controllers if not.
	if err := unstructured.SetNestedField(cluster.Object, saved, appliedPath...); err != nil {
		return err
	}
	_, err = cluster.updateStatus(ctx, metav1.UpdateOptions{DryRun: []string{metav1.DryRunAll}})
	if apierrors.IsInvalid(err) {
		clearApplied(cluster.Unstructured)
		_, err = cluster.updateStatus(ctx, metav1.UpdateOptions{})
	}
	return c.unlessForbidden(ctx, err)
}

func (c *Client) unlessForbidden(ctx context.Context, err error) error {
	if apierrors.IsForbidden(err) {
		c.management.sayOnce(ctx, "aksflow may not write Rancher's kind, so Rancher's refresher can overwrite an undo; "+
			"aksflow doctor names the permissions")
		return nil
	}
	return err
}

package rancher

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/aksflow/aksflow/api"
)

// Departure returns what Rancher's cluster says of the deletion of its config. A person
// who means to delete the Azure cluster deletes Rancher's, and the config goes after it.
func (c *Client) Departure(ctx context.Context, config *api.AKSClusterConfig) (api.Departure, error) {
	owner := Owner(config)
	if owner == nil {
		return api.Departure{}, nil
	}
	owned, err := c.ReadOrFail(ctx, config)
	if apierrors.IsForbidden(err) {
		return api.Doubt("aksflow may not read the cluster in Rancher, which may protect it"), nil
	} else if err != nil {
		return api.Departure{}, err
	}
	served, err := c.management.get(ctx)
	switch {
	case err != nil:
		return api.Departure{}, err
	case served.Absent():
		return api.Doubt("Rancher's CRD is gone, so it may have been Rancher that was removed"), nil
	case owned == nil || owned.cluster.GetDeletionTimestamp() != nil:
		return c.prunedByRestore(ctx, config)
	case owned.cluster.GetUID() != owner.UID:
		return api.Doubt("Rancher has a new cluster of the same name, as it does after a restore"), nil
	}
	return api.Departure{Spared: "its cluster in Rancher has not been deleted"}, nil
}

const (
	// pruneLag is how long after a restore Rancher may still be removing what that has pruned.
	pruneLag = 10 * time.Minute
	// longestRestore keeps one that has failed and was forgotten from holding every deletion.
	longestRestore = 24 * time.Hour
)

// prunedByRestore doubts a deletion that began during a restore, since rancher-backup deletes all
// that is newer than its backup.
func (c *Client) prunedByRestore(ctx context.Context, config *api.AKSClusterConfig) (api.Departure, error) {
	restores := &unstructured.UnstructuredList{}
	restores.SetGroupVersionKind(schema.GroupVersionKind{
		Group: "resources.cattle.io", Version: "v1", Kind: "RestoreList",
	})
	switch err := c.kube.List(ctx, restores); {
	case apierrors.IsForbidden(err):
		return api.Doubt("aksflow may not list rancher-backup's restores, which delete configs too"), nil
	case err != nil && !meta.IsNoMatchError(err) && !apierrors.IsNotFound(err):
		return api.Departure{}, fmt.Errorf("listing rancher-backup's restores: %w", err)
	}
	deleted := config.DeletionTimestamp.Time
	for _, restore := range restores.Items {
		completion, _, _ := unstructured.NestedString(restore.Object, "status", "restoreCompletionTs")
		began := restore.GetCreationTimestamp().Time
		ended, err := time.Parse(time.RFC3339, completion)
		if err != nil {
			ended = began.Add(longestRestore)
		}
		if !deleted.Before(began) && deleted.Before(ended.Add(pruneLag)) {
			return api.Doubt("the config was deleted during the restore " + restore.GetName() +
				", which removes what is newer than its backup"), nil
		}
	}
	return api.Departure{}, nil
}

package starter

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/rancher"
)

// shownTimeout keeps a slow Rancher from holding up other configs.
const shownTimeout = 3 * time.Second

// recordReconciler notes in the record what is only true now. It does not wait for a
// worker, which may be a long time coming.
type recordReconciler struct{ watcher }

func (k recordReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	return settle(reconcile.Result{}, k.reconcile(k.about(ctx, req.NamespacedName), req.NamespacedName))
}

func (k recordReconciler) reconcile(ctx context.Context, key client.ObjectKey) error {
	object, err := k.load(ctx, key)
	if err != nil {
		return err
	}
	c, err := configs.Open(object)
	if err != nil {
		return k.store.ReportUnreadable(ctx, object, err)
	}
	_, recorded := object.Annotations[api.AnnotationRecord]
	if !recorded && object.Status.Phase != api.PhaseNew || c.Unsaved() {
		// Taking over: note the spec at once, so that an edit from now on is seen as one.
		if err := k.store.Seed(ctx, c, k.seeCluster); failure.Of(err) == nil {
			return err
		}
		return nil // It is too large, which is reported in place of a run.
	}
	if err := k.noteProvenance(ctx, c); err != nil {
		log.FromContext(ctx).Error(err, "Could not note where the spec came from; the run will try")
	}
	return nil
}

// noteProvenance notes what Rancher showed and what it has copied, once for each new spec.
func (k recordReconciler) noteProvenance(ctx context.Context, c *configs.Config) error {
	unplanned := rancher.Owner(c.AKSClusterConfig) != nil && c.Record.Settled != nil && !c.Deleting() && c.SpecChanged()
	if !unplanned && plan.TakesOverField(&c.Record, c.Spec) == (c.Record.Shown != nil) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, shownTimeout)
	defer cancel()
	_, err := k.store.Amend(ctx, c, func(c *configs.Config) error {
		cluster, err := k.rancher.Read(ctx, c.AKSClusterConfig)
		if err != nil {
			return err
		}
		plan.NoteCopies(&c.Record, c.Spec, cluster.Provenance())
		return c.NoteShown(ctx, k.rancher.Provenance)
	})
	return err
}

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

// refreshTime is how long Rancher's refresher may take from its first write to its last.
const refreshTime = time.Second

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
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		if err := k.store.Seed(ctx, c, k.seeCluster); failure.Of(err) == nil {
			return err
		}
		return nil // It is too large, which is reported in place of a run.
	}
	k.noteProvenance(ctx, c)
	return nil
}

// noteProvenance notes what Rancher showed and what it has copied, once for each new spec.
func (w watcher) noteProvenance(ctx context.Context, c *configs.Config) {
	owner, watched := w.owners.of(c.AKSClusterConfig)
	// A spec that the watch has not seen in Rancher is no copy, or else the watch has yet to tell of it.
	seenInRancher := !watched || owner.saved == plan.SpecDigest(c.Spec)
	if (!mayBeCopy(c) || !seenInRancher) && plan.TakesOverField(&c.Record, c.Spec) == (c.Record.Shown != nil) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, shownTimeout)
	defer cancel()
	_, err := w.store.Amend(ctx, c, func(c *configs.Config) error {
		from, err := w.provenance(ctx, c)
		if err != nil {
			return err
		}
		plan.NoteCopies(&c.Record, c.Spec, from)
		// An open run is about to plan this edit, and would have to read the config again after a write.
		c.StatusFollows = c.Record.Attempt.Outcome == api.OutcomeRunning
		return c.NoteShown(ctx, w.rancher.Provenance)
	})
	if err != nil {
		log.FromContext(ctx).Error(err, "Could not note where the spec came from; the run will try")
	}
}

// mayBeCopy reports whether Rancher owns the spec, and that has changed since it settled.
func mayBeCopy(c *configs.Config) bool {
	return rancher.Owner(c.AKSClusterConfig) != nil && c.Record.Settled != nil && !c.Deleting() &&
		!c.Current() && c.SpecChanged()
}

// withCopies returns the config as it is once [watcher.noteProvenance] has had its turn.
// It also reports whether Rancher may be about to show that the rest of the change is a copy too.
func (w watcher) withCopies(ctx context.Context, c *configs.Config) (_ *configs.Config, tooEarly bool) {
	if !mayBeCopy(c) {
		return c, false
	}
	c = c.Clone()
	from, _ := w.provenance(ctx, c) // Without it, a change is an edit.
	plan.NoteCopies(&c.Record, c.Spec, from)
	return c, c.Status.Phase == api.PhaseActive && plan.MayTurnOutCopied(&c.Record, c.Spec, from) && c.Edited() &&
		time.Since(w.edits.see(client.ObjectKeyFromObject(c), c.Record.Serial)) < refreshTime
}

// provenance reads Rancher's cluster, unless the watch has just seen the config's spec saved there.
func (w watcher) provenance(ctx context.Context, c *configs.Config) (*api.Provenance, error) {
	if seen, ok := w.owners.justSaved.Get(c.Name); ok { // Rancher gives a config its cluster's name.
		if cluster := seen.(rancher.Cluster); digestOf(cluster.Saved) == plan.SpecDigest(c.Spec) {
			return cluster.Provenance(), nil
		}
	}
	cluster, err := w.rancher.Read(ctx, c.AKSClusterConfig)
	return cluster.Provenance(), err
}

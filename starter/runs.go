package starter

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubeclient "sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/notify"
	"github.com/aksflow/aksflow/internal/run"
)

const (
	// callTimeout bounds one look at a config, since the Temporal client retries until told to stop.
	callTimeout = 10 * time.Second
	// closing is about how long a run stays open after it has recorded its outcome.
	closing = 100 * time.Millisecond
	// A run is told of the same edit again after toldLife, or once maxTold others have been told of one.
	toldLife = 10 * time.Minute
	maxTold  = 10_000
)

// runReconciler starts the run that is due, and between runs keeps the status and
// Rancher's conditions true to the record.
type runReconciler struct {
	watcher
	runs    Runs
	recheck time.Duration
}

func (k *runReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	ctx, cancel := context.WithTimeout(k.about(ctx, req.NamespacedName), callTimeout)
	defer cancel()
	if k.edits.pressing() {
		return reconcile.Result{RequeueAfter: yield}, nil
	}
	after, err := k.reconcile(ctx, req)
	return settle(reconcile.Result{RequeueAfter: after}, err)
}

// reconcile returns how soon to look again; zero for only when something changes.
func (k *runReconciler) reconcile(ctx context.Context, req reconcile.Request) (time.Duration, error) {
	object, err := k.load(ctx, req.NamespacedName)
	if err != nil {
		return 0, err
	}
	c, err := configs.Open(object)
	if err != nil {
		return 0, k.rancher.Mirror(ctx, object, "") // The record reconciler reports why.
	}
	due, err := k.whyDue(ctx, c)
	if err != nil {
		return 0, err
	} else if due == run.NotDue {
		return k.rest(ctx, c)
	}

	last, err := k.runs.Last(ctx, c)
	if err != nil {
		return 0, fmt.Errorf(
			"no run can start, because Temporal does not answer; check TEMPORAL_ADDRESS and TEMPORAL_NAMESPACE: %w", err)
	}
	if last.State == run.Open {
		return k.attend(ctx, c, last)
	}
	if last.ID != "" && !last.Recorded(c) { // The cache may not show yet how that run ended.
		c, err = k.store.Get(ctx, configs.RefTo(object))
		if failure.Of(err) != nil {
			return 0, nil // The record reconciler reports why.
		} else if err != nil {
			return 0, err
		}
		due, err = k.whyDue(ctx, c)
		if due == run.NotDue || err != nil {
			return k.recheck, err
		}
		if k.records.lost(c.AKSClusterConfig) != "" {
			return closing, nil // The next look puts it back.
		}
	}
	// A run could not even record this refusal.
	if failed := c.CheckRoom(); failed != nil {
		if err := k.store.ReportUnreadable(ctx, c.AKSClusterConfig, failed); err != nil {
			return 0, err
		}
		return k.recheck, k.rancher.Mirror(ctx, c.AKSClusterConfig, "")
	}
	if _, unrecorded := last.UnrecordedExit(c); unrecorded {
		return closing, k.recordExit(ctx, c, last)
	}
	// Rancher's cluster may be gone by the time that a worker looks.
	c, err = k.inherit(ctx, c)
	if err != nil {
		return 0, err
	}
	repeats, wait := last.Next(c, due, time.Now())
	if wait > 0 {
		log.FromContext(ctx).Info(
			"Runs keep ending without a result, so the next one waits. Do all starters and workers run the same release?",
			"wait", wait.Round(time.Second).String())
		return wait, nil
	}
	known, tooEarly := k.withCopies(ctx, c)
	if tooEarly { // A run's trigger cannot be corrected later.
		return closing, nil
	}
	return k.recheck, k.runs.Start(ctx, c, run.Trigger(known, due), repeats)
}

// whyDue adds to [run.WhyDue] what the starter's cache tells of the CA Secret.
func (k *runReconciler) whyDue(ctx context.Context, c *configs.Config) (run.Due, error) {
	due, err := run.WhyDue(ctx, k.store, c, time.Now())
	if due != run.NotDue || err != nil || !c.Settled() {
		return due, err
	}
	secret := &metav1.PartialObjectMetadata{}
	secret.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Secret"))
	err = k.cache.Get(ctx, kubeclient.ObjectKeyFromObject(c), secret)
	if kubeclient.IgnoreNotFound(err) != nil || err == nil && secret.Labels[altered] == "" {
		return run.NotDue, err
	}
	// The cache may not have a Secret yet that a run has just written.
	if intact, err := k.rancher.HasEndpoint(ctx, c.AKSClusterConfig); intact || err != nil {
		return run.NotDue, err
	}
	return run.DueEndpoint, nil
}

// rest looks after a config for which no run is open or due.
func (k *runReconciler) rest(ctx context.Context, c *configs.Config) (time.Duration, error) {
	attempt := c.Record.Attempt
	if err := k.store.SyncStatus(ctx, c); err != nil {
		return 0, err
	}
	if !k.unplannedSince(c).IsZero() { // Rancher has yet to pass it on, and what shows it must stay.
		return standBy, nil
	}
	if err := k.rancher.Mirror(ctx, c.AKSClusterConfig, c.Banner()); err != nil {
		return 0, err
	}
	var after time.Duration
	if attempt.Outcome == api.OutcomeWaiting {
		after = k.recheck // Saving Rancher's form may drop our condition.
	}
	for _, at := range []time.Time{attempt.NotBefore, attempt.PowerChange} {
		if due := max(time.Until(at), time.Millisecond); !at.IsZero() && (after == 0 || due < after) {
			after = due
		}
	}
	return after, nil
}

// attend looks after a config whose run is open.
func (k *runReconciler) attend(ctx context.Context, c *configs.Config, open run.Execution) (time.Duration, error) {
	attempt := c.Record.Attempt
	told, _ := k.told.Get(open.ID)
	switch {
	case open.MustYield(c):
		err := k.runs.Cancel(ctx, c, open.ID)
		if isNotFound(err) {
			return closing, nil
		}
		return standBy / 4, err
	case attempt.RunID != open.ID:
		return k.recheck, nil // It has not begun, and will write the record when it does.
	case !open.Speaks(c):
		return closing, nil
	case open.MustHear(c) && told != c.Fingerprint:
		err := k.runs.TellOfEdit(ctx, c, open.ID)
		if isNotFound(err) {
			return closing, nil
		} else if err == nil {
			k.told.Add(open.ID, c.Fingerprint, toldLife)
		}
		return k.recheck, err
	case attempt.Message == "":
		return k.recheck, nil
	}
	if err := k.rancher.Restore(ctx, c.AKSClusterConfig, c.Banner()); err != nil {
		log.FromContext(ctx).Error(err, "Could not show progress in Rancher")
	}
	return k.recheck, nil
}

// recordExit speaks for a run that was ended before it could.
func (k *runReconciler) recordExit(ctx context.Context, c *configs.Config, last run.Execution) error {
	var failed bool
	c, err := k.store.Amend(ctx, c, func(c *configs.Config) error {
		// A retry may be on Rancher's cluster.
		if err := k.seeCluster(ctx, c); err != nil {
			return err
		}
		exit, unrecorded := last.UnrecordedExit(c)
		if unrecorded {
			run.End(c, exit, time.Now())
		}
		failed = unrecorded && c.Record.Attempt.Outcome.Failed()
		if !failed {
			return nil
		}
		// Nothing comes back here once the record is written, so the event goes first. Temporal drops a repeat.
		return k.runs.Announce(ctx, notify.OfRun(c))
	})
	if err == nil && failed {
		k.store.Event(ctx, c, corev1.EventTypeWarning, "Failed", c.Record.Attempt.Failure)
	}
	return err
}

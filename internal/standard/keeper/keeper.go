// Package keeper keeps Standards: it compares what the watch reads with each of them, stores their statuses, and
// creates the Rollouts that package standard decides on. It writes nothing to a cluster.
//
// A rollout's name follows from those before it, and all else that must be remembered is in the Standard's status.
// So a keeper may be killed at any point, and several may run at once.
package keeper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/metrics"
	"github.com/aksflow/aksflow/internal/notify"
	"github.com/aksflow/aksflow/internal/rollout/driver"
	"github.com/aksflow/aksflow/internal/standard"
)

// staleNews is within the shortest time for which Temporal remembers that an event was sent.
const staleNews = 24 * time.Hour

// Keeper holds what one round leaves for the next, which only saves work.
type Keeper struct {
	Store
	// OfferLife is how long Azure's versions and latest images are not asked for again.
	OfferLife time.Duration
	Announce  func(context.Context, notify.Event) error

	clusters map[types.UID]*cluster
	// generations has those of the Standards in the last round.
	generations map[types.UID]int64
	// offersSince is the time from before which no answer about those counts. All regions are asked again in the
	// same round, or a rollout would have only the clusters of the first to tell of a new image.
	offersSince time.Time
	announced   sync.Map
}

// Begin returns the round for all Standards in the keeper's scope.
func (k *Keeper) Begin(ctx context.Context) (*Round, error) {
	all, err := k.List(ctx, k.Configs.Scope)
	k.generations = map[types.UID]int64{}
	for _, s := range all {
		k.generations[s.UID] = s.Generation
	}
	if meta.IsNoMatchError(err) {
		err = nil
	} else if err != nil {
		err = fmt.Errorf("listing Standards: %w", driver.Explain(err))
	}
	return k.RoundFor(ctx, all), err
}

// Changed reports whether a Standard has been made, edited or deleted since the last round began.
func (k *Keeper) Changed(ctx context.Context) bool {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(v1alpha1.StandardKind.Kind + "List"))
	if k.Kube.List(ctx, list, client.InNamespace(k.Configs.Scope)) != nil {
		return false // The next round reports the failure.
	}
	edited := func(s metav1.PartialObjectMetadata) bool { return k.generations[s.UID] != s.Generation }
	return len(list.Items) != len(k.generations) || slices.ContainsFunc(list.Items, edited)
}

// End stores the status of each Standard, and starts the rollouts that are due.
func (r *Round) End(ctx context.Context) error {
	var errs []error
	var kept []*v1alpha1.Standard
	for _, s := range r.subjects {
		if err := r.keep(ctx, s); err != nil && !apierrors.IsNotFound(err) {
			errs = append(errs, fmt.Errorf("the Standard %s/%s: %w", s.Namespace, s.Name, err))
		}
		kept = append(kept, s.Standard)
	}
	metrics.SetStandards(kept)
	return errors.Join(errs...)
}

func (r *Round) keep(ctx context.Context, s *subject) error {
	var report *standard.Report
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() (err error) {
		// Somebody may have suspended it, or exempted a cluster, while Azure was being read.
		now := &v1alpha1.Standard{}
		if err := r.Kube.Get(ctx, client.ObjectKeyFromObject(s), now); err != nil || now.Generation != s.Generation ||
			now.UID != s.UID {
			return err
		}
		s.Status, s.ResourceVersion = now.Status, now.ResourceVersion
		report, err = r.Report(ctx, s.Standard)
		if err != nil {
			return err
		}
		report, err = r.start(ctx, report)
		return errors.Join(r.store(ctx, report), err)
	})
	if report == nil {
		return err
	}
	for _, old := range report.Spent() {
		err = errors.Join(err, client.IgnoreNotFound(r.Kube.Delete(ctx, &old, client.Preconditions{UID: &old.UID})))
	}
	return errors.Join(err, r.announce(ctx, s.Standard))
}

// start creates the rollout that is due, if any, and returns the report with it.
func (r *Round) start(ctx context.Context, report *standard.Report) (*standard.Report, error) {
	next := report.Scheduled()
	if next == nil {
		return report, nil
	}
	if err := r.Kube.Create(ctx, next); client.IgnoreAlreadyExists(err) != nil {
		return report, fmt.Errorf("creating the rollout %s: %w", next.Name, err)
	}
	log.FromContext(ctx).Info("Rollout started", "namespace", next.Namespace, "rollout", next.Name)
	in := report.Input
	in.Rollouts = append(in.Rollouts, *next)
	return standard.Judge(in), nil
}

func (r *Round) store(ctx context.Context, report *standard.Report) error {
	s, next := report.Standard, report.Status()
	if equality.Semantic.DeepEqual(s.Status, next) {
		return nil
	}
	stored := s.DeepCopy()
	stored.Status = next
	err := r.Kube.Status().Update(ctx, stored)
	if err == nil {
		s.Status = next
	}
	return err
}

// announce tells of what the stored status shows. Another keeper's event has the same ID.
func (k *Keeper) announce(ctx context.Context, s *v1alpha1.Standard) error {
	news := s.Status.News
	if news == nil || time.Since(news.Time.Time) > staleNews {
		return nil
	}
	id := fmt.Sprint(s.UID, ".", news.Time.Unix())
	if last, _ := k.announced.Load(s.UID); last == id {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, announceTimeout)
	defer cancel()
	err := k.Announce(ctx, notify.Event{
		ID: id, Kind: notify.Standard, Time: news.Time.UTC(), Namespace: s.Namespace, Standard: s.Name,
		Labels:  labels.Merge(cmp.Or(s.Spec.Selector, &metav1.LabelSelector{}).MatchLabels, s.Labels),
		Message: news.Message, Next: "aksflow standard status " + s.Name + " -n " + s.Namespace,
	})
	if err == nil {
		k.announced.Store(s.UID, id)
	}
	return err
}

const announceTimeout = 10 * time.Second

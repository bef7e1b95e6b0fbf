package configs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/status"
)

// When the watch last read Azure is in one Lease for each namespace and subscription. In the
// configs, it would cost a write for every cluster in every period.
const (
	labelWatch         = api.AnnotationPrefix + "watch"
	annotationReadings = api.AnnotationPrefix + "readings"
	leasePrefix        = "aksflow-watch-"
)

// Readings says when the clusters of one subscription were last read.
type Readings struct {
	Credentials map[string]*status.Reading `json:"credentials,omitempty"`
	// Configs has those that were not read although their credential works.
	Configs map[string]*status.Reading `json:"configs,omitempty"`
}

// All returns them in no order.
func (r Readings) All() []*status.Reading {
	return slices.AppendSeq(slices.Collect(maps.Values(r.Credentials)), maps.Values(r.Configs))
}

// WatchLease is the Lease of one subscription, which may not be stored yet.
type WatchLease struct {
	Readings
	object coordinationv1.Lease
}

func readingsIn(lease *coordinationv1.Lease) (r Readings) {
	_ = json.Unmarshal([]byte(lease.Annotations[annotationReadings]), &r) // The next period replaces a damaged one.
	return r
}

// WatchLease reads one. With an error, it returns an empty one.
func (s *Store) WatchLease(ctx context.Context, namespace, subscription string) (*WatchLease, error) {
	l := &WatchLease{}
	l.object.Namespace, l.object.Name = namespace, leasePrefix+strings.ToLower(subscription)
	err := s.kube.Get(ctx, client.ObjectKeyFromObject(&l.object), &l.object)
	l.Readings = readingsIn(&l.object)
	return l, client.IgnoreNotFound(err)
}

// HeldByAnother reports whether another worker has looked within the time that the Lease gives it.
func (l *WatchLease) HeldByAnother(self string) bool {
	spec := &l.object.Spec
	lasts := time.Duration(ptr.Deref(spec.LeaseDurationSeconds, 0)) * time.Second
	return ptr.Deref(spec.HolderIdentity, self) != self && spec.RenewTime != nil &&
		time.Since(spec.RenewTime.Time) < lasts
}

// RenewWatchLease stores the readings, and keeps other workers off the subscription for that long.
func (s *Store) RenewWatchLease(ctx context.Context, l *WatchLease, holder string, lasts time.Duration) error {
	data, _ := json.Marshal(l.Readings) // Plain data cannot fail.
	metav1.SetMetaDataLabel(&l.object.ObjectMeta, labelWatch, "true")
	metav1.SetMetaDataAnnotation(&l.object.ObjectMeta, annotationReadings, string(data))
	l.object.Spec = coordinationv1.LeaseSpec{
		HolderIdentity: &holder, RenewTime: new(metav1.NowMicro()),
		LeaseDurationSeconds: new(int32(min(lasts, 30*24*time.Hour)/time.Second) + 1), //nolint:gosec // It is bounded.
	}
	var err error
	if l.object.ResourceVersion == "" {
		err = client.IgnoreAlreadyExists(s.kube.Create(ctx, &l.object))
	} else {
		err = s.kube.Update(ctx, &l.object)
	}
	if err != nil && !apierrors.IsConflict(err) { // With a conflict, another worker has just read the same.
		return fmt.Errorf("writing the Lease %s: %w", l.object.Name, Explain(err))
	}
	return nil
}

// ForgetReadings empties the Leases in the store's scope, so that clusters which nobody watches do not show as stale.
func (s *Store) ForgetReadings(ctx context.Context) error {
	var list coordinationv1.LeaseList
	err := s.kube.List(ctx, &list, client.InNamespace(s.Scope), client.HasLabels{labelWatch})
	if apierrors.IsForbidden(err) {
		return nil // The watch has never had the right to write one.
	}
	for i := range list.Items {
		if lease := &list.Items[i]; lease.Annotations[annotationReadings] != "" {
			delete(lease.Annotations, annotationReadings)
			err = errors.Join(err, s.kube.Update(ctx, lease))
		}
	}
	return err
}

// FleetReadings has the readings of every subscription, by namespace.
type FleetReadings map[string][]Readings

// Of returns a config's, or nil if it is not watched.
func (f FleetReadings) Of(config *api.AKSClusterConfig) *status.Reading {
	return f.With(status.NamesOf(config), config.Spec.AzureCredentialSecret)
}

// With is [FleetReadings.Of] for the config of those names, which has that credential.
func (f FleetReadings) With(config status.Names, credential string) (reading *status.Reading) {
	for _, r := range f[config.Namespace] {
		own := cmp.Or(r.Configs[config.Name], r.Credentials[credential])
		// A credential that was moved to another subscription is still in the Lease of the first.
		if own != nil && (reading == nil || own.Time.After(reading.Time)) {
			reading = own
		}
	}
	return reading
}

// Oldest returns the reading of a namespace that is most out of date, or nil.
func (f FleetReadings) Oldest(namespace string) (oldest *status.Reading) {
	for _, r := range f[namespace] {
		for _, reading := range r.All() {
			oldest = status.Older(oldest, reading)
		}
	}
	return oldest
}

// Readings returns those of a namespace, or of all. Whoever may not list Leases gets none.
func (s *Store) Readings(ctx context.Context, namespace string) FleetReadings {
	all, _ := s.readings.get(namespace, func() (FleetReadings, error) {
		var list coordinationv1.LeaseList
		err := s.kube.List(ctx, &list, client.InNamespace(namespace), client.HasLabels{labelWatch})
		all := FleetReadings{}
		for i := range list.Items {
			lease := &list.Items[i]
			all[lease.Namespace] = append(all[lease.Namespace], readingsIn(lease))
		}
		if apierrors.IsForbidden(err) {
			return all, nil // This answer is reused too, or a command would ask again for each cluster.
		}
		return all, err
	})
	return all
}

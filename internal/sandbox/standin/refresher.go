package standin

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	lastRefreshAnnotation = "clusters.management.cattle.io/ke-last-refresh"
	syncErrorPrefix       = "[Syncing error"
)

// ErrNoUpstreamSpec is Refresh's answer until Rancher has read the cluster from
// Azure once, which it does on first seeing the phase "creating" or "active".
var ErrNoUpstreamSpec = errors.New("the cluster has no upstreamSpec yet")

// Refresh runs Rancher's refresher on one cluster now. It stores Azure's state
// as the upstream spec, and copies it over the spec unless an edit is still
// unapplied. A failure to read Azure is put on the cluster and also returned.
func (r *Rancher) Refresh(ctx context.Context, name string) error {
	if err := retryConflicts(ctx, func() error { return r.refresh(ctx, name) }); err != nil {
		return fmt.Errorf("refresh cluster %s: %w", name, err)
	}
	return nil
}

// RefreshEvery refreshes one cluster at that interval, whenever it was last refreshed.
// The cluster need not exist yet. No refresh is under way once stop has returned.
func (r *Rancher) RefreshEvery(name string, interval time.Duration) (stop func()) {
	// Stopping lets a refresh finish: a cancelled write could still land later.
	ticking, cancel := context.WithCancel(r.ctx)
	done := make(chan struct{})
	r.running.Go(func() {
		defer close(done)
		wait.UntilWithContext(ticking, func(context.Context) {
			err := r.Refresh(r.ctx, name)
			if err != nil && !errors.Is(err, ErrNoUpstreamSpec) && !apierrors.IsNotFound(err) {
				r.report(r.ctx, "refresher", name, err)
			}
		}, interval)
	})
	return func() {
		cancel()
		<-done
	}
}

// refreshIfDue runs at each event on a cluster. Only the annotation with the time of the last refresh holds it back.
func (r *Rancher) refreshIfDue(ctx context.Context, name string) error {
	stored := r.management.Load().cached(name)
	if stored == nil || r.opts.RefreshInterval == 0 {
		return nil
	}
	last, _ := strconv.ParseInt(stored.GetAnnotations()[lastRefreshAnnotation], 10, 64) // A new cluster has none.
	if left := time.Until(time.Unix(last, 0).Add(r.opts.RefreshInterval)); left > 0 {
		r.refresherQueue.AddAfter(name, left)
		return nil
	}
	r.refresherQueue.AddAfter(name, r.opts.RefreshInterval)
	if err := r.refresh(ctx, name); !errors.Is(err, ErrNoUpstreamSpec) {
		return err
	}
	return nil
}

// refresh reads the cluster, then Azure, and writes the spec, the status and
// its own annotation in turn, starting from the resourceVersion that it read.
// It never looks at the config's phase or at any condition.
func (r *Rancher) refresh(ctx context.Context, name string) error {
	clusters, stored, err := r.getManagement(ctx, name)
	if err != nil {
		return err
	}
	cluster, err := decode[managementCluster](stored)
	if err != nil || cluster.DeletionTimestamp != nil {
		return err
	}
	if cluster.Spec.AKSConfig == nil || cluster.Status.AKSStatus.UpstreamSpec == nil {
		return ErrNoUpstreamSpec
	}

	upstream, azureErr := r.readUpstream(ctx, cluster.Spec.AKSConfig)
	if azureErr == nil && same(cluster.Spec.AKSConfig, cluster.Status.AppliedSpec.AKSConfig) {
		if cluster.Spec.AKSConfig, err = overwrite(cluster.Spec.AKSConfig, upstream); err != nil {
			return err
		}
		if !same(cluster.Spec.AKSConfig, cluster.Status.AppliedSpec.AKSConfig) {
			written, err := clusters.client.Update(ctx, encode(cluster), metav1.UpdateOptions{})
			if err != nil {
				return err
			}
			cluster.ResourceVersion, cluster.ManagedFields = written.GetResourceVersion(), written.GetManagedFields()
		}
	}

	p := &pass{Rancher: r, clusters: clusters, cluster: cluster}
	if !p.write(ctx, func(s *managementStatus) {
		if azureErr != nil {
			s.Conditions.set(conditionUpdated, metav1.ConditionFalse, syncErrorPrefix+": syncing failed] "+azureErr.Error())
			return
		}
		if s.AKSStatus.UpstreamSpec = upstream; strings.HasPrefix(s.Conditions.Get(conditionUpdated).Message,
			syncErrorPrefix) {
			s.Conditions.set(conditionUpdated, metav1.ConditionTrue, "")
		}
	}) {
		return p.err
	}

	metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, lastRefreshAnnotation, strconv.FormatInt(time.Now().Unix(), 10))
	if _, err := clusters.client.Update(ctx, encode(cluster), metav1.UpdateOptions{}); err != nil {
		return err
	}
	return azureErr
}

// Refreshed is the refresher for a cluster in the public cloud that is not in Kubernetes. Given an
// applied spec and Azure's document, it returns the upstream spec and what becomes of the applied one.
func Refreshed(applied any, azure []byte) (upstream, refreshed *Spec, err error) {
	var spec Spec
	if err := convert(applied, &spec); err != nil {
		return nil, nil, err
	}
	if upstream, err = upstreamSpec(azure, &spec, ""); err != nil {
		return nil, nil, err
	}
	refreshed, err = overwrite(&spec, upstream)
	return upstream, refreshed, err
}

// overwrite replaces each top-level key that is set in spec with upstream's
// value, whole, and also with a null. A key that upstream omits is kept.
func overwrite(spec, upstream *Spec) (*Spec, error) {
	result := encode(spec)
	for key, value := range encode(upstream).Object {
		if result.Object[key] != nil {
			result.Object[key] = value
		}
	}
	return decode[Spec](result)
}

// retryConflicts repeats a read-modify-write until it wins, since under a fast
// refresher any fixed number of attempts can run out.
func retryConflicts(ctx context.Context, attempt func() error) error {
	for {
		if err := attempt(); !apierrors.IsConflict(err) || ctx.Err() != nil {
			return err
		}
	}
}

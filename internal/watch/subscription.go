package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/metrics"
	"github.com/aksflow/aksflow/internal/parallel"
	"github.com/aksflow/aksflow/internal/standard/keeper"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/text"
)

const (
	// A reading is out of date after missedPeriods and grace.
	missedPeriods = 3
	grace         = 30 * time.Second
	// listTimeout keeps a subscription that does not answer from holding up the next period of the others.
	listTimeout = 2 * time.Minute
	// If more than maxUnread configs of one credential fail, that counts as failed. It and maxQueued keep a Lease small.
	maxUnread  = 20
	maxQueued  = 500
	maxFailure = 300
)

// listing is what one principal sees.
type listing struct {
	by       *azure.Client
	clusters map[string]*azure.Listed
	err      error
}

// visit is one look at one subscription.
type visit struct {
	*Watch
	place
	began    time.Time
	before   configs.Readings
	now      configs.Readings
	listings []*listing
	round    *keeper.Round
	// onlyShows leaves out all but showing the clusters to the round.
	onlyShows bool
	ageing    []metrics.Ageing
}

// failed names the subscription in an error, if there is one.
func (v *visit) failed(err error) error {
	if err != nil {
		return fmt.Errorf("subscription %s: %w", v.subscription, err)
	}
	return nil
}

// lookAt reads a subscription, unless another worker does, and notes in its Lease how that went.
func (v *visit) lookAt(ctx context.Context, targets []*target) (err error) {
	w, p := v.Watch, v.place
	lease := &configs.WatchLease{}
	if !w.OnlyLogs {
		lease, err = w.Configs.WatchLease(ctx, p.namespace, p.subscription) // Without it, Azure is still worth a look.
	}
	if !lease.HeldByAnother(w.Holder) {
		v.began, v.before = time.Now().UTC(), lease.Readings
		failed := v.readAll(ctx, targets)
		lease.Readings = v.now
		if err == nil && !w.OnlyLogs && ctx.Err() == nil {
			err = w.Configs.RenewWatchLease(ctx, lease, w.Holder, w.Period*3/2)
		}
		err = errors.Join(failed, err)
	}
	if readings := lease.All(); len(readings) > 0 {
		oldest := slices.MinFunc(readings, func(a, b *status.Reading) int { return a.Overdue.Compare(b.Overdue) })
		metrics.WatchOverdue.WithLabelValues(p.namespace, p.subscription).Set(float64(oldest.Overdue.Unix()))
	}
	return err
}

func (v *visit) readAll(ctx context.Context, targets []*target) error {
	v.now = configs.Readings{Credentials: map[string]*status.Reading{}, Configs: map[string]*status.Reading{}}
	byCredential := map[string][]*target{}
	for _, t := range targets {
		byCredential[t.credential] = append(byCredential[t.credential], t)
	}
	var errs []error
	for _, name := range collect.Keys(byCredential) {
		err := v.readWith(ctx, name, byCredential[name])
		v.now.Credentials[name] = v.after(v.before.Credentials[name], err)
		errs = append(errs, err)
	}
	for _, name := range collect.Keys(v.now.Configs) {
		if failure := v.now.Configs[name].Failure; failure != "" {
			errs = append(errs, fmt.Errorf("config %s: %s", name, failure))
		}
	}
	return errors.Join(errs...)
}

// after returns what becomes of a reading, which may be nil, after a try.
func (v *visit) after(last *status.Reading, err error) *status.Reading {
	next := status.Reading{Time: v.began, Overdue: v.began.Add(missedPeriods*v.Period + grace)}
	if err == nil {
		return &next
	}
	next.Time = time.Time{}
	if last != nil {
		next = *last
	}
	next.Failure = text.Clip(text.Plain(err.Error()), maxFailure)
	return &next
}

// readWith looks at the clusters of one credential. One that fails by itself does not fail the rest.
func (v *visit) readWith(ctx context.Context, credential string, targets []*target) error {
	az, err := v.Login(ctx, v.namespace, credential)
	if err != nil {
		return err
	} else if v.subscription != "" && !strings.EqualFold(az.Subscription(), v.subscription) {
		return fmt.Errorf("the credential %s is for another subscription", credential)
	}
	list := v.list(ctx, az)
	if list.err != nil {
		return list.err
	}
	errs := parallel.Map(targets, func(t *target) error { return v.read(ctx, az, t, list.clusters[t.id.Key()]) })
	if !v.onlyShows {
		v.noteAgeing(ctx, az, targets)
	}
	if failed := collect.Filter(errs, func(err error) bool { return err != nil }); len(failed) > maxUnread {
		return fmt.Errorf("%d clusters could not be read: %w", len(failed), failed[0])
	}
	for i, t := range targets {
		last := cmp.Or(v.before.Configs[t.Name], v.before.Credentials[credential])
		if errs[i] != nil {
			v.now.Configs[t.Name] = v.after(last, errs[i])
		} else if t.queued && last != nil && len(v.now.Configs) < maxQueued {
			v.now.Configs[t.Name] = &status.Reading{Time: last.Time, Overdue: last.Overdue} // Nobody has read it since.
		}
	}
	return nil
}

// read takes nil for a cluster that the list lacks, which is then asked for by itself.
func (v *visit) read(ctx context.Context, az *azure.Client, t *target, listed *azure.Listed) error {
	found := keeper.Found{ID: t.id, Decode: sync.OnceValues(func() (*aks.Cluster, error) {
		ctx, cancel := context.WithTimeout(ctx, clusterTimeout)
		defer cancel()
		return az.Observe(ctx, t.id)
	})}
	if listed != nil {
		found.Digest, found.Decode = listed.Digest, sync.OnceValues(listed.Cluster)
	}
	defer v.round.SeeCluster(ctx, t.UID, az, found)
	if v.onlyShows {
		return nil
	}
	return v.lookAtCluster(ctx, az, t, found)
}

// offerPeriods is for how many periods what Azure offers is not asked for again. By default that is an hour.
const offerPeriods = 12

// OfferLife is that as a time.
func OfferLife(period time.Duration) time.Duration { return offerPeriods * period }

// noteAgeing finds the clusters whose version has left support, or is the next to.
func (v *visit) noteAgeing(ctx context.Context, az *azure.Client, targets []*target) {
	type kind struct {
		version, region string
		longTerm        bool
	}
	type outlook struct{ ended, next bool }
	known := map[kind]outlook{}
	for _, t := range targets {
		k := kind{t.seen.KubernetesVersion, t.seen.Region, t.seen.LongTermSupport}
		o, asked := known[k]
		if !asked && k.region != "" {
			catalog, at := aks.CatalogFor(t.seen,
				az.Region(ctx, k.region, max(OfferLife(v.Period), time.Hour))), aks.VersionOf(k.version)
			o = outlook{ended: catalog.Known() && !catalog.Supports(at), next: catalog.LeavesNext(at)}
			known[k] = o
		}
		if o.ended || o.next {
			v.ageing = append(v.ageing, metrics.Ageing{
				Namespace: t.Namespace, Name: t.Name, ClusterName: t.id.Name,
				Ended: o.ended,
			})
		}
	}
}

// list asks once for each principal, since Rancher may keep the same one in many Secrets.
func (v *visit) list(ctx context.Context, az *azure.Client) *listing {
	if i := slices.IndexFunc(v.listings, func(l *listing) bool { return az.SameLogin(l.by) }); i >= 0 {
		return v.listings[i]
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	listed, err := az.List(ctx)
	l := &listing{by: az, clusters: map[string]*azure.Listed{}}
	if !azure.HasStatus(err, http.StatusForbidden) { // It may still read each of its clusters.
		l.err = err
	}
	for _, cluster := range listed {
		l.clusters[cluster.ID.Key()] = cluster
	}
	v.listings = append(v.listings, l)
	return l
}

package keeper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/standard"
)

// maintenanceLife is how long a cluster's maintenance configurations are not read again.
const maintenanceLife = time.Hour

// Found is a cluster as the watch has it.
type Found struct {
	ID aks.ID
	// Digest is empty for one that was read by itself.
	Digest azure.Digest
	// Decode returns the same each time, which is nil if Azure has no such cluster.
	Decode func() (*aks.Cluster, error)
}

// comparison is that of one state of a cluster. Most clusters are the same in the next period, and are not decoded.
type comparison struct {
	digest azure.Digest
	seen   api.Seen
	// findings has one for each requirement's digest.
	findings map[string]remembered
}

// remembered is a finding, and the offer that it was for.
type remembered struct {
	standard.Finding
	offer string
	// expires is zero unless it rests on more than the cluster's own document.
	expires time.Time
}

// SeeCluster compares a cluster with the Standards that select it. It may be called for several at once.
func (r *Round) SeeCluster(ctx context.Context, uid types.UID, az *azure.Client, found Found) {
	c := r.clusters[uid]
	if c == nil {
		return
	}
	x := &examination{Round: r, az: az, id: found.ID, decode: found.Decode, comparison: &c.compared}
	earlier := c.compared.findings
	if found.Digest != c.compared.digest || found.Digest == (azure.Digest{}) {
		c.compared, earlier = comparison{digest: found.Digest}, nil
	}
	c.compared.findings = map[string]remembered{}
	for _, s := range r.subjects {
		if s.Namespace != c.Namespace || !s.selector.Matches(c.Labels) {
			continue
		}
		finding, err := x.find(ctx, s.requirement, earlier[s.digest])
		if err != nil {
			finding.Failure = "it could not be compared: " + err.Error()
		} else {
			c.compared.findings[s.digest] = finding
		}
		r.mu.Lock()
		s.findings[uid] = finding.Finding
		r.mu.Unlock()
	}
}

// examination is one round's look at one cluster.
type examination struct {
	*Round
	*comparison
	az     *azure.Client
	id     aks.ID
	decode func() (*aks.Cluster, error)
	// against is made at the first need, and shared by the Standards.
	against *plan.Comparison
}

func (x *examination) find(ctx context.Context, r standard.Requirement, last remembered) (_ remembered, err error) {
	defer func() {
		if cause := recover(); cause != nil { // One odd cluster must not end the worker.
			err = fmt.Errorf("aksflow met an internal error: %v", cause)
		}
	}()
	if x.seen.KubernetesVersion == "" {
		live, err := x.decode()
		if live == nil {
			return remembered{}, cmp.Or(err, errors.New("it does not exist in Azure"))
		}
		x.seen = live.Seen()
	}
	region, images, err := x.offer(ctx, r)
	next := remembered{offer: fmt.Sprint(versionsOf(region), images)}
	if err != nil {
		return next, err
	} else if next.offer == last.offer && (last.expires.IsZero() || time.Now().Before(last.expires)) {
		return last, nil
	}
	sight := standard.Sight{Catalog: aks.CatalogFor(x.seen, region), Images: images}
	sight.Live, err = x.decode()
	if err != nil {
		return next, err
	}
	next.Busy = sight.Live.State.Busy() ||
		slices.ContainsFunc(sight.Live.Pools, func(p aks.Pool) bool { return p.State.Busy() })
	x.against = cmp.Or(x.against, plan.Compare(sight.Live, nil, time.Now()))
	sight.Comparison = x.against
	if r.NeedsMaintenance() {
		maintenance, err := x.az.Maintenance(ctx, x.id)
		if err != nil {
			return next, err
		}
		sight.Comparison, next.expires = plan.Compare(sight.Live, maintenance, time.Now()), time.Now().Add(maintenanceLife)
	}
	next.Gaps = standard.Gaps(r, sight)
	return next, nil
}

// offer returns as much of what Azure offers the cluster as the requirement is about.
func (x *examination) offer(ctx context.Context, r standard.Requirement) (region aks.Region, images map[string]string,
	err error,
) {
	if r.AsksForVersions() {
		region = x.az.Region(ctx, x.seen.Region, time.Since(x.offersSince))
		if region.Releases == nil {
			return region, nil, fmt.Errorf("the versions of region %s cannot be listed: %s",
				x.seen.Region, cmp.Or(region.ReleasesError, "the credential may not"))
		}
	}
	images = map[string]string{}
	for _, pool := range x.seen.Pools {
		if kind := aks.ImageKind(pool.NodeImage); r.AsksForImages() && kind != "" && images[kind] == "" {
			images[kind], err = x.az.LatestImage(ctx, x.id, x.seen.Region, pool, time.Since(x.offersSince))
			if err != nil {
				return region, nil, err
			}
		}
	}
	return region, images, nil
}

// versionsOf identifies what a region offers.
func versionsOf(region aks.Region) string {
	sum := fnv.New64a()
	for _, r := range region.Releases {
		fmt.Fprint(sum, r.Version, r.Preview, r.Standard, r.LongTerm)
	}
	return string(sum.Sum(nil))
}

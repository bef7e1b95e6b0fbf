package aks

import (
	"maps"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
)

// MaxSkew is how many minor versions Azure lets a pool lag the control plane.
const MaxSkew = 3

// Catalog is the Kubernetes versions of a region, as one cluster may use them.
type Catalog struct {
	all []Release
	// covered are those of the cluster's support plan, oldest first.
	covered []Release
	// skips says that an upgrade may pass over minor versions.
	skips bool
}

// CatalogOf takes nil for a new cluster. With longTerm, it has the versions of long-term support too.
func CatalogOf(region Region, cluster *Cluster, longTerm bool) Catalog {
	covered := slices.DeleteFunc(slices.Clone(region.Releases), func(r Release) bool {
		return !r.Standard && (!r.LongTerm || !longTerm)
	})
	slices.SortFunc(covered, func(a, b Release) int { return VersionOf(a.Version).Compare(VersionOf(b.Version)) })
	return Catalog{all: region.Releases, covered: covered, skips: cluster != nil && cluster.LongTermSupport}
}

// CatalogFor is [CatalogOf] for a cluster as it was seen.
func CatalogFor(seen api.Seen, region Region) Catalog {
	return CatalogOf(region, &Cluster{LongTermSupport: seen.LongTermSupport}, seen.LongTermSupport)
}

// Known reports whether the versions could be listed. Otherwise Azure must judge.
func (c Catalog) Known() bool { return c.all != nil }

// Names returns the versions on offer, the newest first.
func (c Catalog) Names() (names []string) {
	for _, r := range slices.Backward(c.covered) {
		names = append(names, r.Version)
	}
	return names
}

// Resolve returns the version on offer that want stands for, or none. An alias is a preview only if nothing else fits.
func (c Catalog) Resolve(want Version) (found Version) {
	for _, r := range c.covered {
		if v := VersionOf(r.Version); v == want || v.Compare(want) == 0 && (!r.Preview || !found.Valid()) {
			found = v
		}
	}
	return found
}

// Supports reports whether any patch of that minor version is on offer.
func (c Catalog) Supports(v Version) bool {
	return c.Resolve(Version{v.Major, v.Minor, AnyPatch}).Valid()
}

// Hop is one upgrade of the control plane.
type Hop struct {
	To Version
	// WithPools is set where Azure only upgrades the cluster as a whole.
	WithPools bool
	// Unsupported says that it starts from a version that is out of support.
	Unsupported bool
}

// NextHop returns the longest single upgrade from one version towards the target.
func (c Catalog) NextHop(from, target Version) (Hop, bool) {
	var listed []string
	if i := slices.IndexFunc(c.all, func(r Release) bool { return r.Version == from.String() }); i >= 0 {
		listed = c.all[i].Upgrades
	}
	var best, oldest Version
	for _, r := range c.covered {
		v := VersionOf(r.Version)
		if !from.Below(v) || target.Below(v) || r.Preview && v != target {
			continue
		}
		if !oldest.Valid() || v.Minor == oldest.Minor {
			oldest = v
		}
		gap := from.MinorsBehind(v)
		// A patch that is no longer offered has no list of upgrades of its own.
		if slices.Contains(listed, r.Version) && (gap <= 1 || c.skips && gap <= MaxSkew) || listed == nil && gap <= 1 {
			best = v
		}
	}
	if best.Valid() {
		return Hop{To: best, Unsupported: !c.Supports(from)}, true
	}
	// With nothing in reach, Azure lets a cluster that is out of support jump to
	// the oldest supported version, as a whole.
	return Hop{To: oldest, WithPools: true}, oldest.Valid() && !c.Supports(from)
}

// Support is how Azure supports a cluster's version.
type Support string

// The kinds of support.
const (
	SupportUnknown  Support = "unknown"
	SupportStandard Support = "supported"
	SupportLongTerm Support = "long-term"
	SupportEnded    Support = "unsupported"
)

// Outlook returns the support of the cluster's version, and the newest patch of each minor version
// that one upgrade reaches.
func Outlook(seen api.Seen, region Region) (_ Support, upgrades []string) {
	if region.Releases == nil {
		return SupportUnknown, nil
	}
	c := CatalogFor(seen, region)
	at, support := VersionOf(seen.KubernetesVersion), SupportEnded
	newest := map[int]Version{}
	for _, r := range c.covered {
		v := VersionOf(r.Version)
		switch same := v.Minor == at.Minor; {
		case same && r.Standard:
			support = SupportStandard
		case same:
			support = SupportLongTerm
		}
		if next, ok := c.NextHop(at, v); ok && next.To == v && !r.Preview {
			newest[v.Minor] = v
		}
	}
	return support, collect.Map(slices.SortedFunc(maps.Values(newest), Version.Compare), Version.String)
}

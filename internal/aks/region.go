package aks

import "time"

// Region is what Azure offers where the cluster is.
type Region struct {
	// Absent and NoZones are true only if Azure said so.
	Absent, NoZones bool
	// Releases is nil if they could not be listed.
	Releases []Release
	// ReleasesError says why not, unless the credential may not list them.
	ReleasesError string
}

// Release is one Kubernetes version on offer.
type Release struct {
	Version  string
	Preview  bool
	Standard bool
	LongTerm bool
	Upgrades []string
}

// PoolOffer is what Azure offers for one pool.
type PoolOffer struct {
	// Upgrades are the versions of its next upgrade, and Earlier those to which it may go back.
	Upgrades    []string
	Earlier     []EarlierVersion
	LatestImage string
}

// EarlierVersion is a version that a pool has run, as Azure remembers it.
type EarlierVersion struct {
	Version, NodeImage string
	// Until is when the pool last ran it, or zero if Azure does not say.
	Until time.Time
}

package aks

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

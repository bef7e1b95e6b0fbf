package aks

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
)

var versionPattern = regexp.MustCompile(`^(\d{1,3})\.(\d{1,3})(?:\.(\d{1,4}))?$`)

// AnyPatch is the patch of an alias such as 1.33.
const AnyPatch = -1

// Version is a Kubernetes version as AKS writes it. The zero value is none. Kubernetes' own
// package does not fit: it takes the alias 1.33 for 1.33.0, and accepts spellings that AKS refuses.
type Version struct{ Major, Minor, Patch int }

// VersionOf returns the zero version for anything that is not one.
func VersionOf(s string) Version {
	parts := versionPattern.FindStringSubmatch(s)
	if parts == nil {
		return Version{}
	}
	number := func(digits string) int {
		if n, err := strconv.Atoi(digits); err == nil {
			return n
		}
		return AnyPatch
	}
	return Version{number(parts[1]), number(parts[2]), number(parts[3])}
}

func (v Version) String() string {
	if v.Patch == AnyPatch {
		return fmt.Sprintf("%d.%d", v.Major, v.Minor)
	}
	return fmt.Sprintf("%d.%d.%d", v.Major, v.Minor, v.Patch)
}

// Valid reports whether there is a version.
func (v Version) Valid() bool { return v != Version{} }

// Compare takes an alias as equal to each of its patches.
func (v Version) Compare(w Version) int {
	byMinor := cmp.Or(cmp.Compare(v.Major, w.Major), cmp.Compare(v.Minor, w.Minor))
	if v.Patch == AnyPatch || w.Patch == AnyPatch {
		return byMinor
	}
	return cmp.Or(byMinor, cmp.Compare(v.Patch, w.Patch))
}

// Below reports whether v is older than w.
func (v Version) Below(w Version) bool { return v.Compare(w) < 0 }

// MinorsBehind is how many minor versions w is ahead of v.
func (v Version) MinorsBehind(w Version) int { return w.Minor - v.Minor }

// IsVersion reports whether s is a version such as 1.33 or 1.33.5.
func IsVersion(s string) bool { return VersionOf(s).Valid() }

// NextVersion returns the highest offered version on the way from one version
// to the target, or the target if that is in reach or nothing is.
func NextVersion(offered []string, from, target string) string {
	best := VersionOf(from)
	for _, s := range offered {
		if v := VersionOf(s); best.Below(v) && !VersionOf(target).Below(v) {
			best = v
		}
	}
	if VersionOf(from).MinorsBehind(best) == 0 || best.MinorsBehind(VersionOf(target)) == 0 {
		return target
	}
	return best.String()
}

// Rises reports whether a version is wanted, and is above the live one.
func Rises(live, want string) bool { return want != "" && VersionOf(live).Below(VersionOf(want)) }

// OrderVersions sorts versions from old to new, and anything else after them.
func OrderVersions(a, b string) int {
	v, w := VersionOf(a), VersionOf(b)
	switch {
	case v.Valid() == w.Valid():
		return cmp.Or(v.Compare(w), cmp.Compare(a, b))
	case v.Valid():
		return -1
	}
	return 1
}

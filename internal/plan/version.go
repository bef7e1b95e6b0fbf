package plan

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
)

var versionPattern = regexp.MustCompile(`^(\d{1,3})\.(\d{1,3})(?:\.(\d{1,4}))?$`)

// anyPatch is the patch of an alias such as 1.33.
const anyPatch = -1

// version is a Kubernetes version as AKS writes it. The zero value is none. Kubernetes' own
// package does not fit: it takes the alias 1.33 for 1.33.0, and accepts spellings that AKS refuses.
type version struct{ major, minor, patch int }

// versionOf returns the zero version for anything that is not one.
func versionOf(s string) version {
	parts := versionPattern.FindStringSubmatch(s)
	if parts == nil {
		return version{}
	}
	number := func(digits string) int {
		if n, err := strconv.Atoi(digits); err == nil {
			return n
		}
		return anyPatch
	}
	return version{number(parts[1]), number(parts[2]), number(parts[3])}
}

func (v version) String() string {
	if v.patch == anyPatch {
		return fmt.Sprintf("%d.%d", v.major, v.minor)
	}
	return fmt.Sprintf("%d.%d.%d", v.major, v.minor, v.patch)
}

func (v version) valid() bool { return v != version{} }

// compare takes an alias as equal to each of its patches.
func (v version) compare(w version) int {
	byMinor := cmp.Or(cmp.Compare(v.major, w.major), cmp.Compare(v.minor, w.minor))
	if v.patch == anyPatch || w.patch == anyPatch {
		return byMinor
	}
	return cmp.Or(byMinor, cmp.Compare(v.patch, w.patch))
}

func (v version) below(w version) bool { return v.compare(w) < 0 }

// minorsBehind is how many minor versions w is ahead of v.
func (v version) minorsBehind(w version) int { return w.minor - v.minor }

// IsVersion reports whether s is a version such as 1.33 or 1.33.5.
func IsVersion(s string) bool { return versionOf(s).valid() }

// SkipsMinor reports whether going from one version to the other passes over a minor version.
func SkipsMinor(from, to string) bool { return versionOf(from).minorsBehind(versionOf(to)) > 1 }

// NextVersion returns the highest offered version on the way from one version
// to the target, or the target if that is in reach or nothing is.
func NextVersion(offered []string, from, target string) string {
	best := versionOf(from)
	for _, s := range offered {
		if v := versionOf(s); best.below(v) && !versionOf(target).below(v) {
			best = v
		}
	}
	if versionOf(from).minorsBehind(best) == 0 || best.minorsBehind(versionOf(target)) == 0 {
		return target
	}
	return best.String()
}

// Rises reports whether a version is wanted, and is above the live one.
func Rises(live, want string) bool { return want != "" && versionOf(live).below(versionOf(want)) }

// OrderVersions sorts versions from old to new, and anything else after them.
func OrderVersions(a, b string) int {
	v, w := versionOf(a), versionOf(b)
	switch {
	case v.valid() == w.valid():
		return cmp.Or(v.compare(w), cmp.Compare(a, b))
	case v.valid():
		return -1
	}
	return 1
}

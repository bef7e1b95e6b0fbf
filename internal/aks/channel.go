package aks

import (
	"errors"
	"fmt"
	"slices"
)

// The words that stand for a version which moves on as Azure releases more. None is a preview.
const (
	// ChannelPatch is the newest patch of the minor version that runs.
	ChannelPatch = "patch"
	// ChannelStable is the newest patch of the minor version before the newest.
	ChannelStable = "stable"
	// ChannelLatest is the newest version.
	ChannelLatest = "latest"
)

// IsChannel reports whether s is one of those words.
func IsChannel(s string) bool { return s == ChannelPatch || s == ChannelStable || s == ChannelLatest }

// Aim returns the version that a control plane or a pool must run in place of the given one, or that one if it will
// do. Asked is a channel, or the lowest version that is allowed. Of the versions that would do, a tried one goes first.
func (c Catalog) Aim(asked, running string, tried []string) (string, error) {
	at := VersionOf(running)
	target, err := c.newestFor(asked, at)
	if err != nil || !at.Below(target) {
		return running, err
	}
	var best Version
	for _, version := range tried {
		v := VersionOf(version)
		fits := asked == ChannelStable || asked == ChannelLatest || v.Minor == target.Minor && !v.Below(VersionOf(asked))
		if fits && !target.Below(v) && best.Below(v) && c.Resolve(v).Valid() {
			best = v
		}
	}
	switch {
	case !best.Valid():
		return target.String(), nil
	case at.Below(best):
		return best.String(), nil
	}
	return running, nil
}

// AimPool is [Catalog.Aim] for a pool, which stays at or below its control plane.
// One that cannot follow the channel is left for the control plane's next minor version to take along.
func (c Catalog) AimPool(asked, running, controlPlane string, tried []string) string {
	target, _ := c.Aim(asked, running, tried)
	if Rises(controlPlane, target) {
		return controlPlane
	}
	return target
}

func (c Catalog) newestFor(asked string, at Version) (Version, error) {
	lowest := VersionOf(asked)
	switch {
	case lowest.Valid() && (!at.Below(lowest) || !c.Known()):
		return lowest, nil
	case !c.Known():
		return at, fmt.Errorf("it is not known which version %s is, since Azure has not listed the region's versions",
			asked)
	case lowest.Valid() && lowest.Patch != AnyPatch && c.Resolve(lowest).Valid():
		return lowest, nil
	case lowest.Valid():
		if newest := c.newestOf(lowest.Minor); !newest.Below(lowest) {
			return newest, nil
		}
		return at, fmt.Errorf("its region does not offer %s", asked)
	case asked == ChannelPatch && !c.Supports(at):
		return at, fmt.Errorf("%d.%d gets no further patches, since %w", at.Major, at.Minor, ErrSupportEnded)
	case asked == ChannelPatch:
		return c.newestOf(at.Minor), nil
	}
	newest := c.newestOf(anyMinor)
	if asked == ChannelStable {
		return c.newestOf(newest.Minor - 1), nil
	}
	return newest, nil
}

// ErrSupportEnded ends the sentence about a minor version.
var ErrSupportEnded = errors.New("its support has ended")

const anyMinor = -1

// newestOf returns the newest version of a minor version that is no preview, or none.
func (c Catalog) newestOf(minor int) Version {
	for _, r := range slices.Backward(c.covered) {
		if v := VersionOf(r.Version); !r.Preview && (minor == anyMinor || v.Minor == minor) {
			return v
		}
	}
	return Version{}
}

// LeavesNext reports whether that minor version is the oldest that is supported, and so the next to leave support.
func (c Catalog) LeavesNext(v Version) bool {
	return len(c.covered) > 0 && VersionOf(c.covered[0].Version).Minor == v.Minor && v.Minor < c.newestOf(anyMinor).Minor
}

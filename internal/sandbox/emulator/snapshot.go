package emulator

import "strings"

// snapshot is a pool's snapshot. It is taken to be of whichever pool first names it.
type snapshot struct {
	version       release
	image, family string
}

// useSnapshot gives a draft the image of the snapshot that its request names. Azure documents that a snapshot binds
// the version, the image and the VM family, and not what it answers to a request that disagrees.
func (sub *Subscription) useSnapshot(next *poolDraft) *refusal {
	if next.snapshot == "" {
		return nil
	}
	id, now := strings.ToLower(next.snapshot), snapshot{next.version, sub.latestImage(), sizeOf(next.spec.VMSize).family}
	taken, exists := sub.snapshots[id]
	if !exists {
		sub.snapshots[id], taken = now, now
	}
	if taken.family != now.family || taken.version != now.version && !sub.settings.AcceptStaleSnapshot {
		return invalidParameter("The snapshot '%s' is of another Kubernetes version or VM family.", next.snapshot)
	}
	next.properties, next.snapshotImage = with(next.properties, "nodeImageVersion", taken.image), taken.image
	return nil
}

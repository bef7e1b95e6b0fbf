package plan

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/internal/record"
)

// learn notes in the record what Azure shows now and may not show later. It
// holds whether or not the edit turns out to be valid.
func (in *Input) learn() {
	r, live := &in.Record, in.Observed
	if _, bound := Bound(r, ""); live == nil || bound && !Recognizes(r, live) {
		return
	} else if bound {
		record.Confirm(r, live.UID)
	}

	in.useUpRollbacks()
	if in.Mistake == "" {
		record.HandleImageRequest(r, in.Policy.NodeImage)
	}

	var zeros []string
	for _, want := range in.Spec.NodePools {
		pool := live.Pool(want.Name)
		if pool == nil || ptr.Deref(want.Count, 1) != 0 {
			continue
		}
		// A 0 that Rancher copied just before a start reaches the config when the pool runs again.
		wasStopped := slices.Contains(r.StoppedAtZero, want.Name) || slices.Contains(r.Started, want.Name) ||
			slices.Contains(r.Started, "")
		if empty := ptr.Deref(pool.Count, 0) == 0; empty && pool.Stopped || !empty && wasStopped {
			zeros = append(zeros, want.Name)
		}
	}
	r.StoppedAtZero = sortedSet(zeros)

	if live.WorkspaceSubscription != "" {
		r.Workspace = ""
		if !strings.EqualFold(live.WorkspaceSubscription, in.ID.Subscription) {
			r.Workspace = live.Workspace().ID("")
		}
	}
}

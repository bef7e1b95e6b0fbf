package plan

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"
)

// learn notes in the record what Azure shows now and may not show later. It
// holds whether or not the edit turns out to be valid.
func (in *Input) learn() {
	record, live := &in.Record, in.Observed
	if _, bound := Bound(record, ""); live == nil || bound && !Recognizes(record, live) {
		return
	} else if bound {
		Confirm(record, live)
	}

	var zeros []string
	for _, want := range in.Spec.NodePools {
		pool := live.Pool(want.Name)
		if pool == nil || ptr.Deref(want.Count, 1) != 0 {
			continue
		}
		if empty := ptr.Deref(pool.Count, 0) == 0; empty && pool.Stopped || !empty && slices.Contains(record.StoppedAtZero, want.Name) {
			zeros = append(zeros, want.Name)
		}
	}
	record.StoppedAtZero = sortedSet(zeros)

	if live.WorkspaceSubscription != "" {
		record.Workspace = ""
		if !strings.EqualFold(live.WorkspaceSubscription, in.ID.Subscription) {
			record.Workspace = live.workspace().ID("")
		}
	}
}

package plan

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/internal/aks"
)

// removesNodes reports whether the edit leaves a pool with fewer nodes than it has.
func removesNodes(edit *PoolEdit, live *aks.Pool) bool {
	limit := edit.Count
	if edit.Autoscales(live) {
		limit = edit.MaxCount
	}
	return limit != nil && *limit < ptr.Deref(live.Count, 0)
}

// evicts reports whether the edit adds a taint that drives running pods off the nodes.
func evicts(edit *PoolEdit, live *aks.Pool) bool {
	return slices.ContainsFunc(edit.NodeTaints, func(taint string) bool {
		return strings.HasSuffix(taint, ":NoExecute") && !slices.Contains(live.NodeTaints, taint)
	})
}

// opens reports whether the edit lets everybody reach an API server that only some could.
func (e *ClusterEdit) opens(live *aks.Cluster) bool {
	open := func(ranges []string) bool {
		return len(ranges) == 0 || slices.ContainsFunc(ranges, func(r string) bool { return strings.HasSuffix(r, "/0") })
	}
	return open(e.MergeIPRanges(live.AuthorizedIPRanges)) && !open(live.AuthorizedIPRanges)
}

package record

import (
	"slices"

	"github.com/aksflow/aksflow/api"
)

// Write is what the record needs to know of a write to Azure.
type Write struct {
	api.Pending
	// FromScratch says that it adds a pool which is not a copy of another.
	FromScratch bool
	// EnablesMonitoring says that the logs will need a data collection rule.
	EnablesMonitoring bool
	// FirstPools names the pools that are created with the cluster.
	FirstPools []string
}

// Intend notes that a write is about to be sent. It stays pending until it is seen to have succeeded.
func Intend(r *api.Record, w Write) {
	markPending(r, w.Pending)
	r.ConnectLogs = r.ConnectLogs || w.EnablesMonitoring
	if w.Pool != "" {
		r.Written = withName(r.Written, w.Pool)
	}
	if w.FromScratch {
		r.Added = withName(r.Added, w.Pool)
	}
	for _, pool := range w.FirstPools {
		// Not New: a cluster's first pools cannot simply be deleted and added again.
		markPending(r, api.Pending{Pool: pool, Risk: w.Risk})
	}
}

func markPending(r *api.Record, write api.Pending) {
	if i := slices.IndexFunc(r.Pending, func(w api.Pending) bool { return w.Pool == write.Pool }); i >= 0 {
		write.New = write.New || r.Pending[i].New
		r.Pending[i] = write
	} else {
		r.Pending = append(r.Pending, write)
	}
}

func withName(names []string, name string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(names, []string{name}))))
}

// Verified notes that the write to a pool has succeeded.
func Verified(r *api.Record, pool string) {
	r.Pending = slices.DeleteFunc(r.Pending, func(w api.Pending) bool { return w.Pool == pool })
}

// LeaveInAzure notes why a deletion did not delete the cluster.
func LeaveInAzure(r *api.Record, why string) { r.Report.Notes = []string{why} }

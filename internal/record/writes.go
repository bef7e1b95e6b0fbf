package record

import (
	"cmp"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
)

// Write is what the record needs to know of a write to Azure.
type Write struct {
	api.Pending
	// FromScratch says that it adds a pool which is not a copy of another.
	FromScratch bool
	// EnablesMonitoring says that the logs will need a data collection rule.
	EnablesMonitoring bool
	// Beside says that the write resumes nothing, so an earlier one to the same resource stays as it is.
	Beside bool
	// Starts says that it starts the pool or the cluster.
	Starts bool
	// FirstPools names the pools that are created with the cluster.
	FirstPools []string
	// Opens lists the fields that it changes.
	Opens []api.Field
	// Autoscaling holds the bounds of the pool, if the write turns autoscaling off for a while.
	Autoscaling *api.Bounds
	// Forces says that it turns forced upgrades on, which must then be turned off again.
	Forces bool
}

// Intend notes that a write is about to be sent. It stays pending until it is seen to have succeeded.
func Intend(r *api.Record, w Write) {
	if len(w.Opens) > 0 { // Or a step of an earlier release would make its update look planned by this one.
		w.Opened = Open(r, w.Opens...)
	}
	if earlier, pending := PendingOn(r, w.Pool); !pending || !w.Beside || earlier.Step == w.Step {
		markPending(r, w.Pending)
	}
	if !w.Beside {
		r.Repairs = slices.DeleteFunc(slices.Clone(r.Repairs), func(pool string) bool { return pool == w.Pool })
	}
	if w.Autoscaling != nil {
		r.PausedAutoscaling = collect.Merge(r.PausedAutoscaling, map[string]api.Bounds{OwnerOf(r, w.Pool): *w.Autoscaling})
	}
	if w.Forces {
		AddTask(r, api.TaskEndForce)
	}
	r.ConnectLogs = r.ConnectLogs || w.EnablesMonitoring
	if w.Pool != "" {
		r.Written = withName(r.Written, w.Pool)
	}
	if w.Starts {
		r.Started = withName(r.Started, w.Pool)
	}
	if w.FromScratch {
		r.Added = withName(r.Added, w.Pool)
	}
	for _, pool := range w.FirstPools {
		// Not New: a cluster's first pools cannot simply be deleted and added again.
		markPending(r, api.Pending{Pool: pool, Risk: w.Risk, Step: w.Step})
	}
}

// PendingOn returns the unfinished write to a pool, or to the cluster for "".
func PendingOn(r *api.Record, pool string) (api.Pending, bool) {
	i := slices.IndexFunc(r.Pending, func(w api.Pending) bool { return w.Pool == pool })
	if i < 0 {
		return api.Pending{}, false
	}
	return r.Pending[i], true
}

func markPending(r *api.Record, write api.Pending) {
	if _, earlier := PendingOn(r, write.Pool); !earlier {
		r.Pending = append(slices.Clip(r.Pending), write)
		return
	}
	change(r, write.Pool, func(w *api.Pending) {
		write.New = write.New || w.New
		write.Version = cmp.Or(write.Version, w.Version) // A repair finishes that upgrade.
		write.Rolls = resumed(write.Rolls, w.Rolls)
		write.Sends, write.Granted, write.Opened = w.Sends, w.Granted, slices.Concat(w.Opened, write.Opened)
		*w = write
	})
}

// change alters the unfinished write to a resource, in a list of its own: the planner's copy of a
// record shares the old one.
func change(r *api.Record, pool string, alter func(*api.Pending)) {
	r.Pending = slices.Clone(r.Pending)
	for i := range r.Pending {
		if r.Pending[i].Pool == pool {
			alter(&r.Pending[i])
		}
	}
}

// NoteVersion notes the version that the resource has as the write is sent.
func NoteVersion(r *api.Record, pool, version string) {
	change(r, pool, func(w *api.Pending) { w.From = version })
}

// Overtaken reports whether somebody else has begun an upgrade to that version since a write that replaces no node.
// The resource's state is then about that upgrade, which sending the write again would resume.
func Overtaken(w api.Pending, version string) bool {
	mild := w.Risk == api.RiskHarmless || w.Risk == api.RiskDisrupts
	return mild && !w.New && w.From != "" && aks.Rises(w.From, version)
}

// Accepted notes that Azure is carrying out the write. The operation's ID is "" if it is not known.
func Accepted(r *api.Record, pool, operation string) {
	change(r, pool, func(w *api.Pending) {
		if operation != w.Operation && operation != "" || w.State == api.WriteRetryable && w.Operation == "" {
			w.Sends++
		}
		w.Operation, w.Rejected, w.Opened = cmp.Or(operation, w.Operation), false, nil
		if w.State == api.WriteRetryable {
			w.State, w.Failure, w.Fields = "", "", ""
		}
	})
}

// Rejected notes that Azure has turned the request away.
func Rejected(r *api.Record, pool string) {
	change(r, pool, func(w *api.Pending) { w.Rejected = true })
}

func withName(names []string, name string) []string { return collect.Union(names, []string{name}) }

// Verified notes that the write to a pool has succeeded.
func Verified(r *api.Record, pool string) {
	r.Pending = slices.DeleteFunc(slices.Clone(r.Pending), func(w api.Pending) bool { return w.Pool == pool })
}

// Rotating reports whether this update replaces the pool.
func Rotating(r *api.Record, pool string) bool {
	return slices.ContainsFunc(r.Rotations, func(rotation api.Rotation) bool { return rotation.Pool == pool })
}

// NoteArrival notes that Azure is at work on the write to the cluster, whatever has become of its answer.
func NoteArrival(r *api.Record) { change(r, "", func(w *api.Pending) { w.Arrived = true }) }

// Arrived reports whether Azure is known to have accepted the write.
func Arrived(w api.Pending) bool { return w.Arrived || w.Operation != "" }

// OwnerOf returns the pool whose temporary pool has that name, or else the name.
func OwnerOf(r *api.Record, name string) string {
	if found := collect.Find(r.Rotations, func(one api.Rotation) bool { return one.Temporary == name }); found != nil {
		return found.Pool
	}
	return name
}

// DeletionFailed reports whether Azure has taken a pool's deletion, and has not been seen to finish it.
func DeletionFailed(r *api.Record, pool string) bool {
	write, _ := PendingOn(r, pool)
	return write.Risk == api.RiskDeletes && !write.Rejected
}

// RaiseRisk notes that sending a harmless write again may drain nodes.
func RaiseRisk(r *api.Record, pool string) {
	r.Pending = collect.Map(r.Pending, func(w api.Pending) api.Pending {
		if w.Pool == pool && w.Risk == api.RiskHarmless {
			w.Risk = api.RiskRolls
		}
		return w
	})
}

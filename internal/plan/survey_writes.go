package plan

import (
	"fmt"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/record"
)

// Azure shows the target values from the start of an operation, and keeps
// showing them if it fails. So matching values prove nothing, and any write to a
// failed resource resumes what failed. Below, the pool "" is the cluster itself.

// unfinished returns the write to a resource that has not been seen to succeed. It is empty if there is none.
func (sit *situation) unfinished(pool string) api.Pending {
	write, _ := record.PendingOn(&sit.Record, pool)
	return write
}

func (sit *situation) pending(pool string) bool {
	return slices.ContainsFunc(sit.Record.Pending, func(w api.Pending) bool { return w.Pool == pool })
}

// updateWriteStates brings the unfinished writes up to date with Azure, and with any retry or abort.
func (sit *situation) updateWriteStates() {
	r := &sit.Record
	r.Pending = keep(r.Pending, func(w api.Pending) bool { return !record.Overtaken(w, sit.Observed.VersionOf(w.Pool)) })
	record.HandleRequests(r, api.Requests{Retry: sit.Policy.Retry, Abort: sit.Policy.Abort}, sit.repairable())
	for _, w := range r.Pending {
		state := sit.Observed.StateOf(w.Pool)
		switch {
		case w.State == api.WriteAborting && state.Busy():
		case w.State == api.WriteAborting:
			record.Aborted(r, w.Pool)
		case state.Busy() && w.State == api.WriteRetryable && w.Failure == "" && state != aks.Canceling && !w.Rejected:
			record.Accepted(r, w.Pool, "") // It runs, and a failure that is yet to come needs a retry of its own.
		case w.State == "" && state.Broken() && record.Guarded(w, &sit.Policy):
			w.Failure = fmt.Sprintf("the operation that aksflow started on %s ended as %s, and Azure does not tell why. "+
				"Look in the cluster's activity log, then retry",
				aks.ResourceName(w.Pool), state)
			w.Retry = sit.Policy.Retry
			record.Fail(r, w, api.OutcomeRefused)
		}
	}
	if sit.Observed != nil {
		r.FailedWithCluster = keep(sit.Observed.PoolNames(), func(pool string) bool {
			return sit.Observed.StateOf(pool).Broken() &&
				(slices.Contains(r.FailedWithCluster, pool) || sit.Observed.State.Broken() && !sit.began(pool))
		})
	}
}

// repairable returns what a retry would be about now, besides aksflow's own failures: each
// resource that somebody else's operation has left broken. If nothing of aksflow's has failed,
// also each listed pool that is gone or was rolled back.
func (sit *situation) repairable() (resources []string) {
	if sit.Observed == nil {
		return nil
	}
	r := &sit.Record
	ownFailure := r.Halted != "" || r.Attempt.Failure != "" ||
		slices.ContainsFunc(r.Pending, func(w api.Pending) bool { return w.State != "" })
	if sit.Observed.State.Broken() {
		resources = append(resources, "")
	}
	for _, want := range sit.Spec.NodePools {
		if sit.Observed.StateOf(want.Name).Broken() || !ownFailure && sit.lacks(want) {
			resources = append(resources, want.Name)
		}
	}
	return resources
}

// lacks reports whether Azure has no such pool, or has it at an earlier version.
func (sit *situation) lacks(want api.NodePool) bool {
	live := sit.Observed.Pool(want.Name)
	return live == nil || aks.Rises(live.OrchestratorVersion, aks.NormalizeVersion(want.OrchestratorVersion))
}

// repairs reports whether a retry has asked for the pool, or the cluster for "", to be put right.
func (sit *situation) repairs(pool string) bool { return slices.Contains(sit.Record.Repairs, pool) }

// needsRepair says whether a resource must be awaited or sent again although its values may match.
func (sit *situation) needsRepair(pool string, state aks.State) bool {
	if _, managed := sit.desiredPower(pool); managed && sit.switching(pool, state) {
		return false // Its own step is sent again.
	}
	return sit.pending(pool) && state != aks.Succeeded || sit.repairs(pool) && state.Broken()
}

// switching reports whether aksflow's last stop or start of the resource has not succeeded.
// Azure shows the new power state from the beginning.
func (sit *situation) switching(pool string, state aks.State) bool {
	return Kind(sit.unfinished(pool).Step).SwitchesPower() && state != aks.Succeeded
}

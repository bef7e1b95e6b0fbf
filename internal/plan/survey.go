package plan

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/record"
)

// situation is the input as every stage sees it. Its record is the planner's own copy.
type situation struct {
	Input
	azure Reader
	// spec is the normalised spec, and base the one that the update started from.
	spec, base api.Spec
	// label names the cluster in the form that aks-operator's errors have.
	label string
	// owned is what dropping from the spec removes.
	owned api.Names
	// openRollbacks are the entries of the rollback annotation that no earlier plan has found used up.
	openRollbacks []policy.Rollback
}

// survey brings the record up to date with Azure. What it notes holds whether or not the edit turns out to be valid.
func survey(in Input, azure Reader) situation {
	spec := aks.Normalize(in.Spec)
	sit := situation{
		Input: in, azure: azure, label: Label(in.Name, in.Spec), openRollbacks: record.OpenRollbacks(&in.Record,
			in.Policy.Rollbacks),
		spec: spec, base: spec, // An import has no earlier spec.
	}
	sit.identify()
	sit.learn()
	sit.updateWriteStates()
	sit.followRenewal()
	sit.forgetResumedAutoscaling()
	sit.followReplacements()
	if base := record.Baseline(&sit.Record); base != nil {
		sit.base = aks.Normalize(*base)
	}
	sit.owned = ownedNames(&sit.Record, spec)
	return sit
}

// seesOwnCluster reports whether Azure has the cluster, and that is not known to be somebody else's.
func (sit *situation) seesOwnCluster() bool {
	return sit.Observed != nil && (!isBound(&sit.Record) || Recognizes(&sit.Record, sit.Observed))
}

// learn notes in the record what Azure shows now and may not show later.
func (sit *situation) learn() {
	r, live := &sit.Record, sit.Observed
	if !sit.seesOwnCluster() {
		return
	}
	if isBound(r) {
		record.Confirm(r, live.UID)
	}

	sit.useUpRollbacks()
	if slices.ContainsFunc(sit.openRollbacks, func(entry policy.Rollback) bool { return entry.Image != "" }) {
		record.BeginEdit(r) // No field stands for it.
	}
	if sit.Mistake == "" {
		record.HandleImageRequest(r, sit.Policy.NodeImage)
	}

	var zeros []string
	for _, want := range sit.Spec.NodePools {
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
	r.StoppedAtZero = collect.Union(zeros)

	if live.WorkspaceSubscription != "" {
		r.Workspace = ""
		if !strings.EqualFold(live.WorkspaceSubscription, sit.ID.Subscription) {
			r.Workspace = live.Workspace().ID("")
		}
	}
}

// useUpRollbacks notes the entries of the annotation that have done their work, and forgets those that are gone.
func (sit *situation) useUpRollbacks() {
	if sit.Mistake != "" {
		return // Entries may be missing.
	}
	used := keep(sit.Policy.Rollbacks, func(entry policy.Rollback) bool {
		live, want := sit.Observed.Pool(entry.Pool), FindPool(sit.Spec.NodePools, entry.Pool)
		at := func(v string) bool { return aks.VersionOf(v).Compare(aks.VersionOf(entry.Version)) == 0 }
		done := live != nil && want != nil && live.State == aks.Succeeded && at(live.OrchestratorVersion) &&
			(at(want.OrchestratorVersion) && entry.Image == "" || entry.Image != "" && live.NodeImage == entry.Image)
			// Somebody has put the pool right since its rollback failed, so sending that again would undo their work.
		w := sit.unfinished(entry.Pool)
		overruled := live != nil && live.State == aks.Succeeded && Kind(w.Step) == RollBackPool && w.Failure != "" &&
			!w.Rejected
		return done || overruled || record.UsedUp(&sit.Record, entry)
	})
	sit.Record.RolledBack = nil
	record.UseUp(&sit.Record, used)
}

// forgetResumedAutoscaling forgets the bounds of each pool that autoscales again, and is left as it is.
func (sit *situation) forgetResumedAutoscaling() {
	sit.Record.PausedAutoscaling = maps.Clone(sit.Record.PausedAutoscaling)
	maps.DeleteFunc(sit.Record.PausedAutoscaling, func(name string, _ api.Bounds) bool {
		pool := sit.source(name)
		return pool == nil || sit.atRest(PoolField(name)) && isTrue(pool.EnableAutoScaling)
	})
}

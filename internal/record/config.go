package record

import (
	"cmp"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
)

// Restored is the fingerprint of an attempt that came with a record which somebody
// else wrote. It matches no config, so the spec is compared with Azure again.
const Restored = "restored"

// Past is what shows that aksflow has worked on a config which has no record.
type Past int

// The pasts.
const (
	// PastNone is that of a new config, or of one of aks-operator's.
	PastNone Past = iota
	// PastRestored is that of a copy with aksflow's status, whose spec is the one that the status is about.
	PastRestored
	// PastLost is that of a config whose record was removed.
	PastLost
)

// TakeOver returns the first record of a config. If it has been worked on, the phase tells how far that came.
// What the spec lists is ours only if that was aks-operator's work.
func TakeOver(config *api.AKSClusterConfig, listed api.Names, past Past) api.Record {
	r := api.Record{
		Version: api.RecordVersion, Config: config.Namespace + "/" + config.Name,
		ClusterRecord: api.ClusterRecord{Retried: config.Annotations[api.AnnotationRetry]},
	}
	// It was not meant for anything that this record knows.
	if abort := config.Annotations[api.AnnotationAbort]; abort != "" {
		r.LastHandled = &api.Requests{Retry: r.Retried, Abort: abort}
	}
	risk := api.RiskRolls
	switch config.Status.Phase {
	case api.PhaseActive, api.PhaseUpdating:
		r.Settled = config.Spec.DeepCopy()
	case api.PhaseCreating:
		r.Origin, risk = config.Spec.DeepCopy(), api.RiskHarmless
	default:
		return r
	}
	active := config.Status.Phase == api.PhaseActive
	r.Created, r.Owned = !config.Spec.Imported, listed
	r.Fields = &api.Fields{Unknown: !active || past == PastLost}
	if !active {
		// Any write may have been left running or failed.
		r.Pending = []api.Pending{{Risk: risk}}
		for _, pool := range config.Spec.NodePools {
			if pool.Name != "" {
				r.Pending = append(r.Pending, api.Pending{Pool: pool.Name, Risk: risk})
				r.Written = append(r.Written, pool.Name)
			}
		}
	}
	if past == PastNone {
		r.Ours = HoldingsOf(listed)
		Retry(&r) // aks-operator would have sent a failed write again.
		return r
	}
	r.Ours, r.Imported = &api.Holdings{}, &api.Holdings{}
	r.Rebuilt, r.AnsweredUnknown = true, true
	r.Lost = r.Fields.Unknown
	r.CreatorUnknown = r.Created
	return r
}

// HoldingsOf returns the pools and the ranges among the names.
func HoldingsOf(names api.Names) *api.Holdings {
	return &api.Holdings{Pools: collect.Keys(names.Pools), IPRanges: names.IPRanges}
}

// ResumeUpdate tells a takeover in the middle of an update which spec that started from, and what that listed.
func ResumeUpdate(r *api.Record, applied api.Spec, listed api.Names) {
	r.Settled, r.Fields, r.Owned = &applied, &api.Fields{}, listed
	r.Ours = &api.Holdings{Pools: collect.Union(collect.Keys(listed.Pools), r.Ours.Pools), IPRanges: listed.IPRanges}
}

// Distrust marks a record that somebody else has written, such as an old copy from a file.
func Distrust(r *api.Record) {
	r.Attempt.Fingerprint = Restored
	r.Rebuilt, r.AnsweredUnknown = true, true
	r.First = false
}

// ShrinkForDeletion removes what a deletion does not need, and reports whether there was any.
func ShrinkForDeletion(r *api.Record) bool {
	base := Baseline(r)
	if base == nil || base.NodePools == nil && base.Tags == nil {
		return false
	}
	short := base.DeepCopy()
	short.NodePools, short.Tags = nil, nil
	r.Settled, r.Origin = short, nil
	r.Owned, r.Shown = api.Names{}, nil
	r.Fields, r.Drift, r.Edits = nil, nil, nil
	return true
}

// LearnRouting gives a record of an earlier release the routing policy that it settled with.
// Those from Rancher have that prefix in it.
func LearnRouting(r *api.Record, inherited string) {
	if r.Ours == nil && r.Routing == "" && r.Attempt.Outcome == api.OutcomeSettled {
		const name = api.AnnotationRouting
		r.Routing = strings.ToLower(strings.TrimSpace(cmp.Or(r.Policies[name], r.Policies[inherited+name],
			r.Attempt.Defaults[name])))
	}
}

// ForgetStaleParts keeps a run of an earlier release from being shown with the undo of the run before it.
func ForgetStaleParts(r *api.Record) {
	if a := &r.Attempt; a.PartsOf != a.RunID {
		a.Progress, a.Remedy, a.Undo = api.Progress{}, "", ""
	}
}

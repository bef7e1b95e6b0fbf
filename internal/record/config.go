package record

import "github.com/aksflow/aksflow/api"

// Restored is the fingerprint of an attempt that came with a record which somebody
// else wrote. It matches no config, so the spec is compared with Azure again.
const Restored = "restored"

// TakeOver returns the first record of a config. If aks-operator has worked on it, the
// phase tells how far that came, and the names that the spec lists become aksflow's.
// Lost says that aksflow had written a record before.
func TakeOver(config *api.AKSClusterConfig, listed api.Names, lost bool) api.Record {
	r := api.Record{Version: api.RecordVersion, Config: config.Namespace + "/" + config.Name, Retried: config.Annotations[api.AnnotationRetry]}
	if abort := config.Annotations[api.AnnotationAbort]; abort != "" { // It was not meant for anything that this record knows.
		r.Heeded = &api.Requests{Retry: r.Retried, Abort: abort}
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
	r.Created, r.Owned, r.Rebuilt = !config.Spec.Imported, listed, lost
	if config.Status.Phase != api.PhaseActive {
		// aks-operator may have left any of its writes running or failed.
		r.Pending = []api.Pending{{Risk: risk}}
		for _, pool := range config.Spec.NodePools {
			if pool.Name != "" {
				r.Pending = append(r.Pending, api.Pending{Pool: pool.Name, Risk: risk})
				r.Written = append(r.Written, pool.Name)
			}
		}
	}
	if !lost {
		Retry(&r) // aks-operator would have sent a failed write again.
	}
	return r
}

// Distrust marks a record that somebody else has written, such as an old copy from a file.
func Distrust(r *api.Record) { r.Attempt.Fingerprint, r.Rebuilt = Restored, true }

// Inherit keeps the annotations of Rancher's cluster, which is deleted before the config.
func Inherit(r *api.Record, annotations map[string]string) { r.Inherited = annotations }

// NoteShown keeps the names that Rancher's form showed when a spec first listed any. Nil forgets them.
func NoteShown(r *api.Record, names *api.Names) { r.Shown = names }

// ShrinkForDeletion removes what a deletion does not need, and reports whether there was any.
func ShrinkForDeletion(r *api.Record) bool {
	base := Baseline(r)
	if base == nil || base.NodePools == nil && base.Tags == nil {
		return false
	}
	short := base.DeepCopy()
	short.NodePools, short.Tags = nil, nil
	r.Settled, r.Origin, r.Owned, r.Shown = short, nil, api.Names{}, nil
	return true
}

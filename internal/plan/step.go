package plan

import (
	"cmp"
	"fmt"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/settings"
)

// Step is one change to one resource.
type Step struct {
	Kind Kind `json:"kind"`
	// Action completes "Waiting for cluster [x] to".
	Action string   `json:"action"`
	Risk   api.Risk `json:"risk"`
	// Changes is for people; the edits below are what is applied.
	Changes []api.Change `json:"changes,omitempty"`

	// Cluster is set, if at all, on steps that write the cluster.
	Cluster aks.ClusterEdit `json:"cluster,omitzero"`
	// Pool is set on steps that write a pool.
	Pool aks.PoolEdit `json:"pool,omitzero"`
	// Create is the spec of a new cluster, with defaults filled in.
	Create *api.Spec `json:"create,omitempty"`
	// FirstPools holds the settings of a new cluster's pools.
	FirstPools map[string]settings.Set `json:"firstPools,omitempty"`
	// Maintenance is set on a step that writes a maintenance configuration.
	Maintenance aks.MaintenanceEdit `json:"maintenance,omitzero"`

	// Awaits marks a step that was planned while a disruptive write was running.
	// If that write fails, sending it again is for the next plan to allow.
	Awaits bool `json:"awaits,omitempty"`
	// Independent marks a harmless step that needs no other. It runs even if Azure has turned an earlier one away.
	Independent bool `json:"independent,omitempty"`
	// Intact says that its risk is that of a write to a resource which has not failed.
	Intact bool `json:"intact,omitempty"`

	// Awaited is the risk of a running write whose end the step waits for.
	Awaited api.Risk `json:"awaited,omitempty"`
	// Unsupported marks an upgrade of the control plane alone, from a version that is out of support.
	Unsupported bool `json:"unsupported,omitempty"`

	// Scheduled marks a stop or a start that a schedule asks for. No approval, window or freeze holds it.
	Scheduled bool `json:"scheduled,omitempty"`
	// Exposes marks a step that opens the API server to everyone. Approvals and windows hold it like a deletion.
	Exposes bool `json:"exposes,omitempty"`
	// Handover is set on the deletion of a pool in a rotation or a replacement.
	Handover *Handover `json:"handover,omitempty"`
	// Autoscaling holds the bounds to restore, on a step that turns autoscaling off for a while.
	Autoscaling *api.Bounds `json:"autoscaling,omitempty"`

	// Rolls has each pool whose nodes the step replaces or removes.
	Rolls []api.Roll `json:"rolls,omitempty"`
	// ID names a held step that an approval could free by itself, and Needs has those of the steps before it.
	ID    string   `json:"id,omitempty"`
	Needs []string `json:"needs,omitempty"`
	// Opens lists the edits that the step writes. Lands has those that Azure meets once it has succeeded.
	Opens []api.Field          `json:"opens,omitempty"`
	Lands map[api.Field]string `json:"lands,omitempty"`

	// The rest is the planner's own, and is not stored.

	// needs are the steps that must have run first. One that the plan does not have is a start
	// of what is stopped, or an upgrade that cannot be planned yet.
	needs []*Step
	// prepares is a deletion without which this step has no purpose.
	prepares *Step
	phase    phase
	// owner is the step's pool, or the one that this stands in for.
	owner string
	// needsPerson says why the step waits for an approval whatever the policy, or is empty.
	needsPerson string
	// soak is set on the deletion of a replaced pool, until its soak has ended.
	soak *soak
	// beside marks a step that may start while another pool has an operation running.
	beside bool

	// These count in what an approval covers.

	// resends names the failure after which a drain needs an approval of its own.
	resends string
	// resumed marks a step that only finishes a write which was already allowed.
	resumed bool
	// disrupts marks a step that is held for a disruption of its own, even if it has inherited a greater risk.
	disrupts bool
	// replaced marks the deletion of a pool that a later step adds again.
	replaced bool
	// forced marks an upgrade that ignores disruption budgets.
	forced bool
}

// Actions returns the action of each step.
func Actions(steps []Step) []string {
	return collect.Map(steps, func(s Step) string { return s.Action })
}

// Write returns what the record must note before the step's request is sent.
func (s *Step) Write(spec api.Spec, r *api.Record, now time.Time) record.Write {
	w := record.Write{
		Pending: api.Pending{
			Pool: s.Pool.Name, Risk: s.Risk, New: s.Kind == AddPool,
			Step: string(s.Kind), Version: s.Cluster.Version, Edit: editDigest(aks.Normalize(spec), r, s.Pool.Name),
		},
		FromScratch: s.Kind == AddPool && s.Pool.CopyOf == "", EnablesMonitoring: isTrue(s.Cluster.Monitoring),
		Beside: s.Kind == UpdateTags, Forces: isTrue(s.Cluster.Force),
		Starts: s.Kind == StartCluster || s.Kind == StartPool, Opens: s.Opens, Autoscaling: s.Autoscaling,
	}
	if s.Kind == UpgradePool || s.Kind == RollBackPool {
		w.Version = s.Pool.OrchestratorVersion
	}
	w.Rolls = collect.Map(s.Rolls, func(roll api.Roll) api.Roll {
		roll.Version, roll.Began = w.Version, now.UTC().Truncate(time.Second)
		return roll
	})
	if s.Create != nil {
		w.FirstPools = poolNames(s.Create.NodePools)
	}
	return w
}

// ShownRisk is the step's own or, if it is harmless, that of the write which it waits for.
func (s *Step) ShownRisk() api.Risk {
	if s.Risk == api.RiskHarmless {
		return cmp.Or(s.Awaited, s.Risk)
	}
	return s.Risk
}

// HeldBy reports whether the policy's approval, window and freeze apply to the step.
func (s *Step) HeldBy(pol *policy.Policy) bool { return pol.Holds(s.Risk) && !s.Scheduled || s.Exposes }

func poolStep(kind Kind, verb string, risk api.Risk, edit aks.PoolEdit, changes ...api.Change) *Step {
	return &Step{
		Kind: kind, Action: fmt.Sprintf("%s node pool [%s]", verb, edit.Name), Risk: risk, Pool: edit, Changes: changes,
	}
}

func deletePool(name string) *Step {
	return poolStep(DeletePool, "delete", api.RiskDeletes, emptyEdit(name))
}

// deleteToReplace deletes a pool so that it can be added again.
func deleteToReplace(name string) *Step {
	step := deletePool(name)
	step.replaced = true
	return step
}

func changed(field, from, to string) api.Change { return api.Change{Field: field, From: from, To: to} }

func emptyEdit(pool string) aks.PoolEdit { return aks.PoolEdit{NodePool: api.NodePool{Name: pool}} }

func added(field, value string) api.Change { return changed(field, "", value) }

package plan

import (
	"fmt"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/settings"
)

// Deletion plans what deleting a config does to its cluster. It needs no credential.
func Deletion(name string, spec api.Spec, r *api.Record, pol policy.Policy) (Plan, error) {
	if !deletes(spec, r, pol) {
		var plan Plan
		for _, rotation := range r.Rotations {
			plan.Report.Notes = append(plan.Report.Notes, fmt.Sprintf(
				"the rotation of node pool [%s] was not finished: the temporary node pool [%s] may be left in Azure, and [%[1]s] may be missing", rotation.Pool, rotation.Temporary))
		}
		return plan, nil
	}
	if pol.Deletion == policy.DeletionProtect {
		return Plan{}, Refused("cluster %s is protected from deletion. On the config, set the annotation %s to %s to delete it, or to %s to leave it running",
			Label(name, spec), api.AnnotationDeletion, policy.DeletionDelete, policy.DeletionOrphan)
	}
	steps := []Step{{Kind: RemoveCluster, Action: "be deleted", Risk: api.RiskDeletes}}
	if pol.Paused {
		return Plan{Hold: &Hold{Steps: steps, Paused: true}}, nil
	}
	return Plan{Stages: [][]Step{steps}}, nil
}

func deletes(spec api.Spec, r *api.Record, pol policy.Policy) bool {
	return r.Created && !spec.Imported && pol.Deletion != policy.DeletionOrphan
}

// LeavesRotation reports whether deleting the config would leave its cluster
// running in the middle of a rotation. Only orphan lets go of such a cluster.
func LeavesRotation(spec api.Spec, r *api.Record, pol policy.Policy) bool {
	return len(r.Rotations) > 0 && !deletes(spec, r, pol) && pol.Deletion != policy.DeletionOrphan
}

// EndRotations plans the shortest way to a cluster in which every pool has its
// own name again and no temporary pool is left. It changes nothing else.
func EndRotations(in Input) (Plan, api.Record, error) {
	if in.Observed == nil || !Recognizes(&in.Record, in.Observed) {
		return Plan{}, in.Record, nil
	}
	in.Spec = api.Spec{Imported: in.Spec.Imported, ResourceLocation: in.Spec.ResourceLocation, ResourceGroup: in.ID.Group, ClusterName: in.ID.Name}
	in.NeedsEndpoint, in.Policy.Routing = false, policy.RoutingAddOn
	record.Heed(&in.Record, api.Requests{Retry: in.Policy.Retry, Abort: in.Policy.Abort})
	in.Record.Retried = in.Policy.Retry // A retry is for the rotation, and repairs nothing else.
	in.Record.ConnectLogs, in.Policy.Rollbacks, in.Policy.Power = false, nil, nil
	in.Policy.NodeImage, in.Policy.NoChecks, in.Policy.Settings = "", true, settings.Document{}
	in.Record.Pending = keep(in.Record.Pending, func(w api.Pending) bool { return w.Pool != "" })
	plan, planned, err := Make(in)
	plan.Report = api.Report{} // Drift is no news to a config that is going away.
	return plan, planned, err
}

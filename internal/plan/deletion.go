package plan

import (
	"fmt"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/settings"
	"github.com/aksflow/aksflow/internal/text"
)

// Deletion plans what deleting a config does to its cluster.
// It needs no credential, and of the input nothing from Azure.
func Deletion(in Input, departure api.Departure) (Plan, api.Record, error) {
	r, pol := &in.Record, in.Policy
	if deletes := Deletes(in.Spec, r, pol); !deletes || departure.Spared != "" {
		var plan Plan
		if deletes {
			plan.Report.Notes = []string{
				fmt.Sprintf("cluster %s is left running in Azure, because %s", Label(in.Name, in.Spec), departure.Spared),
			}
		}
		for _, rotation := range r.Rotations {
			plan.Report.Notes = append(plan.Report.Notes, fmt.Sprintf(
				"the rotation of node pool [%s] was not finished: the temporary node pool [%s] may be left in Azure, "+
					"and [%[1]s] may be missing", rotation.Pool, rotation.Temporary))
		}
		for _, entry := range r.Replacements {
			plan.Report.Notes = append(plan.Report.Notes, fmt.Sprintf("the replacement of node pool [%s] by [%s] was not "+
				"finished, so it may be left in Azure with the taint %s", entry.Pool, entry.With, replacedTaint))
		}
		return plan, in.Record, nil
	}
	if pol.Deletion == policy.DeletionProtect {
		return Plan{}, in.Record, failure.Refused("cluster %s is protected from deletion", Label(in.Name, in.Spec)).
			Advise("On the config, set the annotation %s to %s to delete it, or to %s to leave it running",
				api.AnnotationDeletion, policy.DeletionDelete, policy.DeletionOrphan)
	}

	doubts := departure.Doubts
	if r.Protected {
		doubts = append(doubts, fmt.Sprintf("the cluster was protected, and %s was removed without being set to %s",
			api.AnnotationDeletion, policy.DeletionDelete))
	}
	if r.CreatorUnknown {
		doubts = append(doubts, "an earlier record was lost, so aksflow does not know whether it created the cluster")
	}
	c := classification{situation: situation{Input: in, spec: in.Spec}}
	c.ID, _ = Bound(r, "")
	c.deleting = true
	c.Record.Pending, c.Record.Halted = nil, "" // No failure of an update stands in a deletion's way.
	removal := &Step{
		Kind: RemoveCluster, Action: "be deleted", Risk: api.RiskDeletes, needsPerson: text.List(doubts, len(doubts)),
	}
	plan := hold(&c, stages{{removal}}).plan()
	c.Record.Pending, c.Record.Halted = r.Pending, r.Halted
	return plan, c.Record, nil
}

// PowerAlone plans only the stops and starts that are due, for a cluster whose deletion is held or refused.
func PowerAlone(in Input) (Plan, api.Record) {
	if w, _ := record.PendingOn(&in.Record, ""); in.Observed == nil || !Recognizes(&in.Record, in.Observed) ||
		w.Step == string(RemoveCluster) && in.Observed.State != aks.Succeeded {
		return Plan{}, in.Record
	}
	in.deleting = true
	d := newDraft(classify(survey(in, in.Readings)))
	d.planPower()
	plan := hold(&d.classification, stages{d.power}).plan()
	return plan, d.Record
}

// Deletes reports whether the cluster is one that deleting its config is about.
func Deletes(spec api.Spec, r *api.Record, pol policy.Policy) bool {
	return r.Created && !spec.Imported && pol.Deletion != policy.DeletionOrphan
}

// LeavesRotation reports whether deleting the config would leave its cluster
// running in the middle of a rotation. Only orphan lets go of such a cluster.
func LeavesRotation(spec api.Spec, r *api.Record, pol policy.Policy) bool {
	return len(r.Rotations) > 0 && !Deletes(spec, r, pol) && pol.Deletion != policy.DeletionOrphan
}

// EndRotations plans the shortest way to a cluster in which every pool has its
// own name again and no temporary pool is left. It changes nothing else.
func EndRotations(in Input) (Plan, api.Record, error) {
	if in.Observed == nil || !Recognizes(&in.Record, in.Observed) {
		return Plan{}, in.Record, nil
	}
	in.Spec = api.Spec{
		Imported:         in.Spec.Imported,
		ResourceLocation: in.Spec.ResourceLocation,
		ResourceGroup:    in.ID.Group, ClusterName: in.ID.Name,
	}
	// A retry is for the rotation.
	record.HandleRequests(&in.Record, api.Requests{Retry: in.Policy.Retry, Abort: in.Policy.Abort}, nil)
	in.deleting, in.Policy.NoChecks = true, true

	// All that could ask for another step is left out.
	in.NeedsEndpoint, in.Provenance = false, nil
	in.Record.Repairs, in.Record.ConnectLogs = nil, false
	in.Policy.Requests, in.Policy.Rollbacks, in.Policy.Power = nil, nil, nil
	in.Policy.NodeImage, in.Policy.Routing, in.Policy.Settings = "", policy.RoutingAddOn, settings.Document{}
	in.Record.Pending = keep(in.Record.Pending, func(w api.Pending) bool { return w.Pool != "" })
	plan, planned, err := Make(in)
	plan.Report = api.Report{} // Drift is no news to a config that is going away.
	return plan, planned, err
}

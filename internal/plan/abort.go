package plan

import (
	"fmt"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
)

// aborts returns a step for each operation of aksflow's that is to be aborted. No
// other step goes with them, and no pause, approval or window holds them.
func (sit *situation) aborts() (steps []Step) {
	for _, w := range sit.Record.Pending {
		if w.State == api.WriteAborting && !sit.coveredByAnother(w) {
			steps = append(steps, Step{
				Kind: AbortOperation, Action: "abort the operation on " + aks.ResourceName(w.Pool), Risk: api.RiskHarmless,
				Pool: emptyEdit(w.Pool),
			})
		}
	}
	return steps
}

// coveredByAnother reports whether a resource is busy only because another one is.
func (sit *situation) coveredByAnother(w api.Pending) bool {
	if w.Pool != "" {
		return w.Step == string(CreateCluster) && sit.Observed.State.Busy()
	}
	return sit.Observed.State == aks.Updating && slices.ContainsFunc(sit.Record.Pending, func(other api.Pending) bool {
		return other.Pool != "" && other.State == api.WriteAborting && other.Step != string(CreateCluster)
	})
}

// HalfDone says what an aborted write leaves behind.
func HalfDone(w api.Pending) string {
	name := aks.ResourceName(w.Pool)
	switch {
	case w.Step == string(DeletePool):
		return name + " is half deleted: some nodes are drained or gone, and Azure takes no other request for it than to " +
			"finish the deletion"
	case w.New || w.Step == string(CreateCluster):
		return name + " is half created, and may lack nodes"
	case w.Step == string(UpgradeNodeImage):
		return name + " is part of the way to the latest node image: some nodes may have it and others not, " +
			"and extra or cordoned nodes may be left"
	case w.Version != "" && w.Pool == "":
		return fmt.Sprintf("the cluster is part of the way to Kubernetes %s, and a control plane cannot go back", w.Version)
	case w.Version != "":
		return fmt.Sprintf("%s is part of the way to Kubernetes %s: some nodes may run it and others not, "+
			"and extra or cordoned nodes may be left", name, w.Version)
	}
	return name + " is half changed: Azure shows the new values, and may not have applied them all"
}

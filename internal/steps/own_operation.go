package steps

import (
	"context"
	"errors"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
)

// Started reports whether the operation that runs on a resource is the one that the write
// started. Where that cannot be known, its error is a refusal that says how to abort by hand.
func Started(ctx context.Context, az *azure.Client, write api.Pending, live *aks.Cluster) (bool, error) {
	if write.Rejected {
		return false, nil
	}
	if write.Operation != "" {
		running, err := az.Running(ctx, live.ResourceLocation, write.Operation)
		if _, failed := errors.AsType[*azure.OperationFailure](err); failed {
			return false, nil
		} else if !errors.Is(err, azure.ErrUnreadable) {
			return running, err
		}
	}
	if looksLike(write, live) {
		return true, nil
	}
	command := "az aks operation-abort"
	if write.Pool != "" {
		command = "az aks nodepool operation-abort"
	}
	return false, failure.Refused("%s is %s, and aksflow cannot tell that this operation is its own, "+
		"so it leaves it running", aks.ResourceName(write.Pool), az.Quote(string(live.StateOf(write.Pool)))).
		Advise("To abort it all the same, use %s", command)
}

// looksLike reports whether the running operation is the kind that the write starts, with the same
// target. It is the proof of ownership where Azure does not let the operation itself be read.
func looksLike(w api.Pending, live *aks.Cluster) bool {
	state, version := live.StateOf(w.Pool), live.KubernetesVersion
	if pool := live.Pool(w.Pool); pool != nil {
		version = pool.OrchestratorVersion
	}
	switch {
	case w.Step == string(plan.DeletePool):
		return state == aks.Deleting
	case w.New || w.Step == string(plan.CreateCluster):
		return state == aks.Creating
	case w.Step == string(plan.UpgradeNodeImage):
		return state == aks.UpgradingImage
	}
	return state == aks.Upgrading && w.Version != "" && aks.VersionOf(w.Version).Compare(aks.VersionOf(version)) == 0
}

package steps

import (
	"context"

	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/plan"
)

// switchPool stops or starts a pool. Azure ignores the count that goes with it, and starts the pool at its old size.
func switchPool(ctx context.Context, j *Job) error {
	return j.writePool(ctx, poolSwitch{poolUpdate{j, &j.Step.Pool}, j.Step.Kind == plan.StopPool})
}

type poolSwitch struct {
	poolUpdate
	stop bool
}

func (s poolSwitch) met(v *azure.View) bool {
	pool := v.Pool(s.edit.Name)
	return pool != nil && pool.Stopped == s.stop
}

func (s poolSwitch) send(ctx context.Context, v *azure.View) (*azure.Operation, error) {
	if v.Pool(s.edit.Name) == nil || v.Cluster.Stopped {
		return nil, poolChanged(s.edit.Name, "is gone, or the cluster is stopped")
	}
	return s.Azure.UpdatePool(ctx, s.ID, v, s.edit.Name, aks.PowerPatch(s.stop))
}

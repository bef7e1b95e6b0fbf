package steps

import (
	"context"

	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/azure"
)

func addPool(ctx context.Context, j *Job) error {
	return j.writePool(ctx, poolAddition{poolUpdate{j, &j.Step.Pool}})
}

// poolAddition creates a pool, from nothing or as a copy. If it is there but has failed, it is sent again.
type poolAddition struct{ poolUpdate }

func (a poolAddition) target() target {
	return target{verb: put, pool: a.edit.Name, other: a.edit.CopyOf}
}

func (a poolAddition) send(ctx context.Context, v *azure.View) (*azure.Operation, error) {
	if v.Pool(a.edit.Name) != nil {
		return a.poolUpdate.send(ctx, v)
	}
	original := &aks.Pool{}
	if a.edit.CopyOf != "" {
		original = v.Pool(a.edit.CopyOf)
		if original == nil || original.Stopped {
			return nil, poolChanged(a.edit.CopyOf, "is gone or stopped")
		}
	}
	return a.Azure.CreatePool(ctx, a.ID, v, a.edit.Name, a.edit.CopyOf, a.edit.NewPoolPatch(original))
}

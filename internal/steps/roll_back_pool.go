package steps

import (
	"context"

	"github.com/aksflow/aksflow/internal/azure"
)

func rollBackPool(ctx context.Context, j *Job) error {
	return j.writePool(ctx, poolRollback{poolUpdate{j, &j.Step.Pool}})
}

// poolRollback is the one write that lowers a version, and the one that names an image.
type poolRollback struct{ poolUpdate }

func (r poolRollback) met(v *azure.View) bool {
	pool := v.Pool(r.edit.Name)
	return pool != nil && pool.OrchestratorVersion == r.edit.OrchestratorVersion
}

func (r poolRollback) send(ctx context.Context, v *azure.View) (*azure.Operation, error) {
	if v.Pool(r.edit.Name) == nil {
		return nil, poolChanged(r.edit.Name, "is gone")
	}
	return r.Azure.UpdatePool(ctx, r.ID, v, r.edit.Name, r.edit.RollbackPatch(v.Pool(r.edit.Name)))
}

package steps

import (
	"context"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/record"
)

func rollBackPool(ctx context.Context, j *Job) error {
	if err := j.writePool(ctx, poolRollback{poolUpdate{j, &j.Step.Pool}}); err != nil || !j.landed {
		return err
	}
	// A later step may replace the pool, and no plan would then see that it has gone back.
	entries := collect.Filter(j.Config().Policy().Rollbacks, func(r policy.Rollback) bool {
		return r.Pool == j.Step.Pool.Name && r.Image != "" && r.Image == j.Step.Pool.NodeImage
	})
	if len(entries) == 0 {
		return nil
	}
	return j.amend(ctx, func(r *api.Record) { record.UseUp(r, entries) })
}

// poolRollback is the one write that lowers a version, and the one that names an image.
type poolRollback struct{ poolUpdate }

func (r poolRollback) met(v *azure.View) bool {
	pool := v.Pool(r.edit.Name)
	// Azure may leave the image of a pool whose version goes back.
	lowers := slices.ContainsFunc(r.Step.Changes, func(c api.Change) bool { return c.Field == plan.VersionName })
	return pool != nil && pool.OrchestratorVersion == r.edit.OrchestratorVersion &&
		(lowers || pool.NodeImage == r.edit.NodeImage)
}

func (r poolRollback) send(ctx context.Context, v *azure.View) (*azure.Operation, error) {
	if v.Pool(r.edit.Name) == nil {
		return nil, poolChanged(r.edit.Name, "is gone")
	}
	return r.Azure.UpdatePool(ctx, r.ID, v, r.edit.Name, r.edit.RollbackPatch(v.Pool(r.edit.Name)))
}

package steps

import (
	"context"

	"github.com/aksflow/aksflow/internal/azure"
)

func deletePool(ctx context.Context, j *Job) error {
	return j.verified(ctx, j.write(ctx, poolDeletion{j}))
}

type poolDeletion struct{ *Job }

func (d poolDeletion) target() target { return target{verb: remove, pool: d.Step.Pool.Name} }

func (d poolDeletion) met(v *azure.View) bool {
	return v.Cluster != nil && v.Pool(d.Step.Pool.Name) == nil
}

func (d poolDeletion) send(ctx context.Context, v *azure.View) (*azure.Operation, error) {
	return d.Azure.DeletePool(ctx, d.ID, v, d.Step.Pool.Name)
}

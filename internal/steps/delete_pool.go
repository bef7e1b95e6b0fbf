package steps

import (
	"context"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/internal/azure"
)

func deletePool(ctx context.Context, j *Job) error {
	return j.writePool(ctx, poolDeletion{j})
}

type poolDeletion struct{ *Job }

func (d poolDeletion) target() target {
	t := target{verb: remove, pool: d.Step.Pool.Name}
	if d.Step.Handover != nil {
		t.other = d.Step.Handover.To
	}
	return t
}

func (d poolDeletion) met(v *azure.View) bool {
	return v.Cluster != nil && v.Pool(d.Step.Pool.Name) == nil
}

func (d poolDeletion) send(ctx context.Context, v *azure.View) (*azure.Operation, error) {
	if h := d.Step.Handover; h != nil {
		if to := v.Pool(h.To); to == nil || ptr.Deref(to.Count, 0) < h.NodesNeeded(v.Pool(d.Step.Pool.Name)) {
			return nil, poolChanged(h.To, "has too few nodes to take the load")
		}
	}
	return d.Azure.DeletePool(ctx, d.ID, v, d.Step.Pool.Name)
}

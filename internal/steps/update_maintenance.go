package steps

import (
	"cmp"
	"context"

	"github.com/aksflow/aksflow/internal/azure"
)

// updateMaintenance has no operation to wait for, and leaves the cluster's state alone.
func updateMaintenance(ctx context.Context, j *Job) error {
	edit := &j.Step.Maintenance
	return j.retry(ctx, func() error {
		live, err := j.Azure.Maintenance(ctx, j.ID)
		if err != nil || len(edit.Changes(live[edit.Name])) == 0 {
			return err
		}
		return j.Azure.UpdateMaintenance(azure.Guarded(ctx, j.allowOnOwnCluster), j.ID, edit, live[edit.Name])
	})
}

// allowOnOwnCluster is the guard of a write that reads the cluster for nothing else.
func (j *Job) allowOnOwnCluster(ctx context.Context) error {
	v, err := j.Azure.Read(ctx, j.ID)
	if err != nil {
		return err
	} else if v.Cluster == nil {
		return errNotOurs
	}
	return cmp.Or(j.recognize(ctx, v.Cluster), j.Allow(ctx))
}

package steps

import (
	"context"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/record"
)

// saveEndpoint gives Rancher the cluster's address. The certificate goes straight
// from Azure to the Secret, and so stays out of the workflow's history.
func saveEndpoint(ctx context.Context, j *Job) error {
	return j.retry(ctx, func() error {
		if err := j.Allow(ctx); err != nil {
			return err
		}
		server, ca, err := j.Azure.Endpoint(ctx, j.ID)
		if err != nil {
			return err
		}
		err = j.SaveEndpoint(ctx, server, ca)
		if err != nil || !record.HasTask(&j.Config().Record, api.TaskRenewEndpoint) {
			return err
		}
		return j.Amend(ctx, func(r *api.Record) { record.DropTask(r, api.TaskRenewEndpoint) })
	})
}

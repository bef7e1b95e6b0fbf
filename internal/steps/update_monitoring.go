package steps

import (
	"context"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/internal/azure"
)

func updateMonitoring(ctx context.Context, j *Job) error {
	if err := j.write(ctx, monitoringUpdate{clusterUpdate{j}}); err != nil {
		return err
	}
	return j.connectLogs(ctx)
}

type monitoringUpdate struct{ clusterUpdate }

func (u monitoringUpdate) prepare(ctx context.Context) error { return u.ensureWorkspace(ctx) }

// ensureWorkspace creates the workspace, if the step turns monitoring on and it is missing.
func (j *Job) ensureWorkspace(ctx context.Context) (err error) {
	if ptr.Deref(j.Step.Cluster.Monitoring, false) {
		_, err = j.Azure.EnsureWorkspace(ctx, j.Step.Cluster.Workspace)
	}
	return err
}

// connectLogs has the cluster's logs sent to the workspace, if the step asks for that.
func (j *Job) connectLogs(ctx context.Context) error {
	if !j.Step.Cluster.ConnectLogs {
		return nil
	}
	return j.retry(ctx, func() error {
		return j.Azure.ConnectLogs(azure.Guarded(ctx, j.Allow), j.ID, j.Step.Cluster.Workspace)
	})
}

package steps

import (
	"context"

	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/plan"
)

// switchCluster stops or starts the cluster. Like any write, it first waits for the operations that are running.
func switchCluster(ctx context.Context, j *Job) error {
	return j.write(ctx, clusterSwitch{clusterUpdate{j}, j.Step.Kind == plan.StopCluster})
}

type clusterSwitch struct {
	clusterUpdate
	stop bool
}

func (s clusterSwitch) met(v *azure.View) bool {
	return v.Cluster != nil && v.Cluster.Stopped == s.stop
}

func (s clusterSwitch) send(ctx context.Context, v *azure.View) (*azure.Operation, error) {
	if !s.stop && s.met(v) { // A start that failed half-way. Azure starts no cluster that it shows as running.
		return s.clusterUpdate.send(ctx, v)
	}
	return s.Azure.SetPower(ctx, s.ID, s.stop)
}

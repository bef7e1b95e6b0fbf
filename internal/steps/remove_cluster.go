package steps

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/plan"
)

// removeCluster deletes the cluster that the record names, whatever the spec says by now.
func removeCluster(ctx context.Context, j *Job) error {
	// Until then, a create that got no answer may still make the cluster appear.
	doubtEnds := j.Config().Record.CreateSent.Add(plan.CreateDoubt)
	for r := (&clusterRemoval{Job: j}); ; {
		err := j.write(ctx, r)
		if errors.Is(err, errNotOurs) {
			why := fmt.Sprintf("the cluster %s in Azure is not the one that this config created, so it was left alone", j.ID)
			return j.amend(ctx, func(r *api.Record) { r.Report.Notes = []string{why} })
		}
		if err != nil || r.seen || time.Now().After(doubtEnds) {
			return err
		}
		j.Waiting("making sure that a create which got no answer did not go through")
		if err := azure.Pause(ctx, 5*j.Azure.Tick()); err != nil {
			return err
		}
	}
}

type clusterRemoval struct {
	*Job
	// seen says that the cluster did exist.
	seen bool
}

func (*clusterRemoval) target() target { return target{verb: remove} }

func (*clusterRemoval) met(v *azure.View) bool { return v.Cluster == nil }

func (r *clusterRemoval) recognize(_ context.Context, cluster *aks.Cluster) error {
	r.seen = true
	if !plan.MayDelete(&r.Config().Record, cluster) {
		return errNotOurs
	}
	return nil
}

func (r *clusterRemoval) send(ctx context.Context, v *azure.View) (*azure.Operation, error) {
	return r.Azure.DeleteCluster(ctx, r.ID, v)
}

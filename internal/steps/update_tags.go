package steps

import (
	"context"

	"github.com/aksflow/aksflow/internal/azure"
)

func updateTags(ctx context.Context, j *Job) error { return j.write(ctx, tagsUpdate{clusterUpdate{j}}) }

type tagsUpdate struct{ clusterUpdate }

func (tagsUpdate) target() target { return target{verb: tag} }

// send carries the foreign tags too, since the call replaces the whole set.
func (u tagsUpdate) send(ctx context.Context, v *azure.View) (*azure.Operation, error) {
	return u.Azure.SetTags(ctx, u.ID, v, u.Step.Cluster.MergeTags(v.Cluster.Tags))
}

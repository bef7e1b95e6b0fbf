package steps

import (
	"context"
	"strings"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/record"
)

func upgradeNodeImage(ctx context.Context, j *Job) error {
	if err := j.write(ctx, imageUpgrade{j}); err != nil {
		return err
	}
	return j.amend(ctx, func(r *api.Record) {
		record.NoteRollTime(r, j.Step.Pool.Name, time.Now())
		record.Verified(r, j.Step.Pool.Name)
		record.NoteImageDone(r, j.Step.Pool.Name)
	})
}

// imageUpgrade can name no image. Azure takes whichever is the latest when the request arrives.
type imageUpgrade struct{ *Job }

func (u imageUpgrade) target() target { return target{verb: put, pool: u.Step.Pool.Name} }

func (u imageUpgrade) met(v *azure.View) bool {
	pool := v.Pool(u.Step.Pool.Name)
	return pool != nil && u.Step.Pool.NodeImage != "" && strings.EqualFold(pool.NodeImage, u.Step.Pool.NodeImage)
}

func (u imageUpgrade) send(ctx context.Context, v *azure.View) (*azure.Operation, error) {
	pool := v.Pool(u.Step.Pool.Name)
	switch {
	case pool == nil || pool.Stopped:
		return nil, poolChanged(u.Step.Pool.Name, "is gone or stopped")
	// Azure shows the image from the start, and would answer that there is nothing to do.
	case pool.State.Broken() && u.met(v):
		return u.Azure.UpdatePool(ctx, u.ID, v, pool.Name, nil)
	}
	return u.Azure.UpgradeImage(ctx, u.ID, pool.Name)
}

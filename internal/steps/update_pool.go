package steps

import (
	"context"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/record"
)

func updatePool(ctx context.Context, j *Job) error {
	return j.writePool(ctx, poolUpdate{j, &j.Step.Pool})
}

// poolUpdate sends the whole pool with the edit laid over it.
type poolUpdate struct {
	*Job
	edit *aks.PoolEdit
}

func (u poolUpdate) target() target { return target{verb: put, pool: u.edit.Name} }

// noteIntent has the version of this request, which may be only a stop on the way to the step's.
func (u poolUpdate) noteIntent(c *configs.Config) {
	step := *u.Step
	step.Pool = *u.edit
	record.Intend(&c.Record, step.Write(c.Spec, &c.Record, time.Now()))
}

func (u poolUpdate) met(v *azure.View) bool {
	pool := v.Pool(u.edit.Name)
	return pool != nil && len(u.edit.Changes(pool)) == 0
}

func (u poolUpdate) send(ctx context.Context, v *azure.View) (*azure.Operation, error) {
	live := v.Pool(u.edit.Name)
	if live == nil {
		return nil, poolChanged(u.edit.Name, "is gone")
	}
	butVersion := *u.edit // Azure upgrades a stopped pool, and changes nothing else in one.
	butVersion.OrchestratorVersion = ""
	if live.Stopped && !v.Cluster.Stopped && len(butVersion.Changes(live)) > 0 {
		return nil, poolChanged(u.edit.Name, "has been stopped")
	}
	if u.Step.Risk == api.RiskHarmless && u.edit.Count != nil && aks.RemovesNodes(u.edit, live) {
		return nil, poolChanged(u.edit.Name, "has grown, so the step would remove nodes")
	}
	return u.Azure.UpdatePool(ctx, u.ID, v, u.edit.Name, u.edit.Patch(live))
}

// writePool is [Job.write] for a step that has one write, to its pool.
func (j *Job) writePool(ctx context.Context, request write) error {
	return j.verified(ctx, j.write(ctx, request))
}

// verified takes the step's pool off the pending writes, unless the write has failed.
// The next plan would do that too, but with one of Azure's scarcest calls.
func (j *Job) verified(ctx context.Context, failed error) error {
	if failed != nil {
		return failed
	}
	return j.amend(ctx, func(r *api.Record) {
		record.NoteRollTime(r, j.Step.Pool.Name, time.Now())
		record.Verified(r, j.Step.Pool.Name)
		j.noteLanding(r)
	})
}

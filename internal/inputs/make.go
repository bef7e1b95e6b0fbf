package inputs

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
)

// Make makes the plan, and reads from Azure what that needs. With access, it also looks inside the cluster.
func Make(ctx context.Context, az *azure.Client, in plan.Input, access Access) (_ Result, err error) {
	in.Now = time.Now()
	r := &reader{ctx: ctx, az: az, in: &in, access: access}
	result := Result{Observed: in.Observed}
	result.Plan, result.Record, err = plan.MakeReading(in, r)

	// An edit is never stopped on old news: its version may have just been released, or its quota raised.
	stopped := err != nil && r.region != nil || result.Hold != nil && result.Hold.Outcome == api.OutcomeBlocked
	if stopped && r.err == nil {
		r.recheck, r.region = true, nil
		result.Plan, result.Record, err = plan.MakeReading(in, r)
	}
	if err := cmp.Or(r.err, context.Cause(ctx)); err != nil {
		return Result{}, err
	}
	result.Record.Seen = plan.See(&result.Record, in.Spec, in.Observed)
	return result, err
}

// reader answers the planner from Azure, for one call of [Make].
type reader struct {
	ctx    context.Context
	az     *azure.Client
	in     *plan.Input
	access Access
	// recheck says that cached answers must be recent.
	recheck bool

	region    *aks.Region
	logs      *aks.Logs
	readLogs  bool
	workloads *aks.Workloads
	images    map[string]string
	// err is the first failure of a read that no plan can do without.
	err error
}

func (r *reader) location() string {
	if r.in.Observed != nil {
		return r.in.Observed.ResourceLocation
	}
	return aks.NormalizeRegion(r.in.Spec.ResourceLocation)
}

func (r *reader) ReadRegion() aks.Region {
	maxAge := time.Hour
	if r.recheck {
		maxAge = 30 * time.Second
	}
	if r.region == nil {
		r.region = new(r.az.Region(r.ctx, r.location(), maxAge))
	}
	return *r.region
}

func (r *reader) ReadLogs() *aks.Logs {
	if !r.readLogs {
		logs, err := r.az.Logs(r.ctx, r.in.ID)
		r.logs, r.readLogs = logs, true
		if r.in.Record.ConnectLogs { // Unless this update has to make the logs arrive, the rules are only news.
			r.err = cmp.Or(r.err, err)
		}
	}
	return r.logs
}

func (r *reader) ReadMaintenance() map[string]json.RawMessage {
	all, err := r.az.Maintenance(r.ctx, r.in.ID)
	r.err = cmp.Or(r.err, err)
	return all
}

func (r *reader) ReadEarlier(pool string) []aks.EarlierVersion {
	offer, err := r.az.PoolOffer(r.ctx, r.in.ID, pool)
	r.err = cmp.Or(r.err, err)
	return offer.Earlier
}

func (r *reader) ReadLatestImage(pool string) string {
	if image, read := r.images[pool]; read || r.err != nil {
		return image // After a failure, each further pool would only wait for the same.
	}
	offer, err := r.az.PoolOffer(r.ctx, r.in.ID, pool)
	if failure.Of(err) == nil { // What Azure refuses to tell is left to it.
		r.err = err
	}
	r.images = collect.Merge(r.images, map[string]string{pool: offer.LatestImage})
	return offer.LatestImage
}

func (r *reader) ReadFacts(need aks.FactNeed) aks.Facts {
	return r.az.Facts(r.ctx, r.in.ID, r.in.Observed != nil, r.location(), need, r.recheck)
}

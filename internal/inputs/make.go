package inputs

import (
	"context"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/disruption"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/record"
)

// budgetsTimeout is how long a plan waits for a cluster that it may have no route to.
const budgetsTimeout = 5 * time.Second

// maxBudgets bounds the names that the record keeps for one pool.
const maxBudgets = 20

// Make reads from Azure what else the plan needs, and makes it. With budgets, it also looks inside the cluster.
func Make(ctx context.Context, az *azure.Client, in plan.Input, budgets bool) (_ Result, err error) {
	in.Now = time.Now()
	need := plan.Needs(in)
	if need.Logs {
		// Unless this update has to make the logs arrive, the rules are only news.
		if in.Logs, err = az.Logs(ctx, in.ID); err != nil && in.Record.ConnectLogs {
			return Result{}, err
		}
	}
	if need.Maintenance {
		if in.Maintenance, err = az.Maintenance(ctx, in.ID); err != nil {
			return Result{}, err
		}
	}
	if in.Earlier, err = earlierVersions(ctx, az, in.ID, need.Earlier); err != nil {
		return Result{}, err
	}
	if in.LatestImages, err = latestImages(ctx, az, in.ID, need.Images); err != nil {
		return Result{}, err
	}
	location := aks.Normalize(in.Spec).ResourceLocation
	if in.Observed != nil {
		location = in.Observed.ResourceLocation
	}
	result := Result{Observed: in.Observed}
	// An edit is never stopped on old news: its version may have just been released, or its quota raised.
	for _, recheck := range []bool{false, true} {
		if need.Region {
			in.Region = az.Region(ctx, location, map[bool]time.Duration{false: time.Hour, true: 30 * time.Second}[recheck])
		}
		steps := plan.Needs(in) // What the steps need is known only now that they are.
		in.Facts = az.Facts(ctx, in.ID, in.Observed != nil, location, steps.Facts, recheck)
		if budgets && in.Budgets == nil && len(steps.Drains) > 0 {
			in.Budgets = blockingBudgets(ctx, az, &in, steps.Drains)
		}
		if ctx.Err() != nil {
			return Result{}, context.Cause(ctx)
		}
		in.Now = time.Now()
		result.Plan, result.Record, err = plan.Make(in)
		if stopped := err != nil && need.Region ||
			result.Hold != nil && result.Hold.Outcome == api.OutcomeBlocked; !stopped {
			break
		}
	}
	if in.Observed != nil && plan.Recognizes(&result.Record, in.Observed) {
		record.See(&result.Record, in.Observed.Seen())
	}
	return result, err
}

func earlierVersions(
	ctx context.Context, az *azure.Client, id aks.ID, pools []string,
) (_ map[string][]aks.EarlierVersion, err error) {
	earlier := map[string][]aks.EarlierVersion{}
	for _, pool := range pools {
		if earlier[pool], err = az.EarlierVersions(ctx, id, pool); err != nil {
			return nil, err
		}
	}
	return earlier, nil
}

// latestImages leaves out what Azure will not tell.
func latestImages(ctx context.Context, az *azure.Client, id aks.ID, pools []string) (_ map[string]string, err error) {
	latest := map[string]string{}
	for _, pool := range pools {
		if latest[pool], err = az.LatestImage(ctx, id, pool); err != nil && failure.Of(err) == nil {
			return nil, err
		}
	}
	return latest, nil
}

// blockingBudgets gives a preview that cannot reach the cluster what the worker last saw.
func blockingBudgets(ctx context.Context, az *azure.Client, in *plan.Input, pools []string) map[string][]string {
	ctx, cancel := context.WithTimeout(ctx, budgetsTimeout)
	defer cancel()
	access, err := az.Access(ctx, in.ID)
	if err != nil {
		return in.Record.Budgets
	}
	blocking, err := disruption.Blocking(ctx, access, pools)
	if err != nil {
		return in.Record.Budgets
	}
	for pool, names := range blocking {
		blocking[pool] = names[:min(len(names), maxBudgets)]
	}
	return blocking
}

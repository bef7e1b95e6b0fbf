package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"go.temporal.io/api/enums/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/internal/status"
)

// checkStarter goes by what a starter would have done, since one that takes no
// lease leaves no other trace. It has no finding where the other checks explain why not.
func (d *doctor) checkStarter(ctx context.Context) []Finding {
	const check = "Starter"
	if d.fleet == nil {
		return nil
	}
	all, err := d.fleet.List(ctx, d.Selection)
	if err != nil || d.fleet.Rancher.CheckOldOperator(ctx) != nil {
		return nil
	}
	i := slices.IndexFunc(all, isQueued)
	if i < 0 {
		return []Finding{passed(check, "no config waits for a run to be started")}
	}
	temporal, err := d.Temporal.Dial(ctx)
	if err != nil {
		return nil
	}
	defer temporal.Close()

	queued := all[i]
	err = wait.PollUntilContextTimeout(ctx, fleet.FollowInterval, fleet.AnswerTimeout, true,
		func(ctx context.Context) (bool, error) {
			described, err := temporal.DescribeWorkflow(ctx, run.WorkflowID(queued.Namespace, queued.Name), "")
			if err == nil && described.Status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
				return true, nil
			}
			// A short run may have come and gone.
			now, err := d.fleet.Configs.Object(ctx, configs.RefTo(queued))
			return errors.Is(err, configs.ErrGone) || err == nil && !isQueued(now), nil
		})
	if err != nil {
		return []Finding{problem(check,
			fmt.Sprintf("%s is due for a run, and none was started in %s", status.TitleOf(queued), fleet.AnswerTimeout),
			"Start aksflow run or aksflow starter for its namespace, with these Temporal settings; "+
				"if one is running, read its log")}
	}
	return []Finding{passed(check, "a run was started for %s", status.TitleOf(queued))}
}

func isQueued(object *api.AKSClusterConfig) bool {
	return !configs.Released(object) && configs.StatusOf(object).State == status.Queued
}

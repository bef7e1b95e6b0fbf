package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"go.temporal.io/api/enums/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/workflows"
)

// checkStarter goes by what a starter would have done, since one that takes no
// lease leaves no other trace. It has no finding where the other checks explain why not.
func (d *doctor) checkStarter(ctx context.Context) []finding {
	const check = "Starter"
	all, err := d.list(ctx)
	if err != nil || d.Rancher.CheckOldOperator(ctx) != nil {
		return nil
	}
	i := slices.IndexFunc(all, isQueued)
	if i < 0 {
		return []finding{passed(check, "no config waits for a run to be started")}
	}
	temporal, err := d.dialTemporal(ctx)
	if err != nil {
		return nil
	}
	defer temporal.Close()

	queued := all[i]
	err = wait.PollUntilContextTimeout(ctx, followInterval, answerTimeout, true, func(ctx context.Context) (bool, error) {
		run, err := temporal.DescribeWorkflow(ctx, workflows.ID(queued.Namespace, queued.Name), "")
		if err == nil && run.Status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
			return true, nil
		}
		// A short run may have come and gone.
		now, err := d.Configs.Object(ctx, configs.RefTo(queued))
		return errors.Is(err, configs.ErrGone) || err == nil && !isQueued(now), nil
	})
	if err != nil {
		return []finding{problem(check, fmt.Sprintf("%s is due for a run, and none was started in %s", titleOf(queued), answerTimeout),
			"Start aksflow run or aksflow starter for its namespace, with these Temporal settings; if one is running, read its log")}
	}
	return []finding{passed(check, "a run was started for %s", titleOf(queued))}
}

func isQueued(object *api.AKSClusterConfig) bool {
	return !configs.Released(object) && statusOf(object).State == stateQueued
}

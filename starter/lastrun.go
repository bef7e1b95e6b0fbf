package starter

import (
	"context"
	"errors"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/run"
)

// The memo fields for [run.Execution].
const (
	memoSubject = "startedFor"
	memoRepeats = "repeats"
)

var executionStates = map[enums.WorkflowExecutionStatus]run.ExecutionState{
	enums.WORKFLOW_EXECUTION_STATUS_RUNNING:    run.Open,
	enums.WORKFLOW_EXECUTION_STATUS_CANCELED:   run.Cancelled,
	enums.WORKFLOW_EXECUTION_STATUS_TERMINATED: run.Terminated,
}

// lastRun asks about the workflow itself, since lists of workflows lag.
func (k *runReconciler) lastRun(ctx context.Context, c *configs.Config) (run.Execution, error) {
	resp, err := k.temporal.DescribeWorkflow(ctx, run.WorkflowID(c.Namespace, c.Name), "")
	if isNotFound(err) {
		return run.Execution{}, nil
	} else if err != nil {
		return run.Execution{}, err
	}
	info := resp.RawResponse.GetWorkflowExecutionInfo()
	last := run.Execution{
		ID:       info.GetExecution().GetRunId(),
		State:    executionStates[info.GetStatus()],
		Deletion: info.GetType().GetName() == run.TypeDelete,
		Started:  info.GetStartTime().AsTime(),
		Ended:    info.GetCloseTime().AsTime(),
	}
	// A run that somebody started by hand has no memo.
	memo := info.GetMemo().GetFields()
	_ = converter.GetDefaultDataConverter().FromPayload(memo[memoSubject], &last.Subject)
	_ = converter.GetDefaultDataConverter().FromPayload(memo[memoRepeats], &last.Repeats)

	// A run that is blocked or refused fails too, but only after it has recorded that.
	if info.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_FAILED && !last.Recorded(c) {
		err := k.temporal.GetWorkflow(ctx, run.WorkflowID(c.Namespace, c.Name), last.ID).Get(ctx, nil)
		if _, closed := errors.AsType[*temporal.WorkflowExecutionError](err); !closed {
			return run.Execution{}, err
		}
		if failed, ok := errors.AsType[*temporal.ApplicationError](err); !ok || !api.Outcome(failed.Type()).Failed() {
			last.State = run.Crashed
		}
	}
	return last, nil
}

func isNotFound(err error) bool {
	_, ok := errors.AsType[*serviceerror.NotFound](err)
	return ok
}

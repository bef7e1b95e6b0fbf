package activities

import (
	"context"

	"go.temporal.io/sdk/converter"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/activity"

	"github.com/aksflow/aksflow/internal/run"
)

// resetOf asks Temporal only about a run that was reset.
func resetOf(ctx context.Context, in run.FinishInput) (reset run.Reset, _ error) {
	if in.Attempt == runID(ctx) {
		return reset, nil
	}
	execution := activity.GetInfo(ctx).WorkflowExecution
	described, err := activity.GetClient(ctx).DescribeWorkflow(ctx, execution.ID, execution.RunID)
	if err != nil {
		return reset, err
	}
	// A run that somebody started by hand has no memo.
	memo := described.RawResponse.GetWorkflowExecutionInfo().GetMemo().GetFields()
	_ = converter.GetDefaultDataConverter().FromPayload(memo[run.MemoSpec], &reset.SpecDigest)
	if in.Outcome.Failed() {
		reset.Replayed, err = failedBeforeReset(ctx)
	}
	return reset, err
}

// failedBeforeReset reports whether a run that was reset ends with a failure or a cancellation
// from before the reset. The workflow cannot tell, since it replays both alike.
func failedBeforeReset(ctx context.Context) (bool, error) {
	execution := activity.GetInfo(ctx).WorkflowExecution
	events := activity.GetClient(ctx).GetWorkflowHistory(ctx, execution.ID, execution.RunID, false,
		enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
	// work holds the events that scheduled a plan or a step.
	work := map[int64]bool{}
	var failed, inherited, worked bool
	for events.HasNext() {
		event, err := events.Next()
		if err != nil {
			return false, err
		}
		switch name := event.GetActivityTaskScheduledEventAttributes().GetActivityType().GetName(); {
		case name != "":
			work[event.GetEventId()] = name != Sync && name != Finish
		case event.GetWorkflowTaskFailedEventAttributes().GetCause() == enums.WORKFLOW_TASK_FAILED_CAUSE_RESET_WORKFLOW:
			inherited, worked = failed, false
		case event.GetEventType() == enums.EVENT_TYPE_WORKFLOW_EXECUTION_CANCEL_REQUESTED,
			work[event.GetActivityTaskFailedEventAttributes().GetScheduledEventId()]:
			failed, worked = true, true
		case work[event.GetActivityTaskCompletedEventAttributes().GetScheduledEventId()]:
			worked = true
		}
	}
	return inherited || !worked, nil
}

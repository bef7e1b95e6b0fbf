package activities

import (
	"context"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/activity"

	"github.com/aksflow/aksflow/internal/run"
)

// failedBeforeReset reports whether a run that was reset ends with a failure or a cancellation
// from before the reset. The workflow cannot tell, since it replays both alike.
func failedBeforeReset(ctx context.Context, in run.FinishInput) (bool, error) {
	if !in.Outcome.Failed() || in.Attempt == runID(ctx) {
		return false, nil
	}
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

package doctor

import (
	"context"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	sdktemporal "go.temporal.io/sdk/temporal"

	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/notify"
	"github.com/aksflow/aksflow/internal/parallel"
)

// recentNotifications is how many runs of each kind are looked at. A dead route is in the newest.
const recentNotifications = 30

// checkRoutes goes by the runs that send notifications, since only workers have the file of routes.
// It has no finding if there are no such runs.
func checkRoutes(ctx context.Context, temporal client.Client) (findings []Finding) {
	const check = "Notifications"
	var runs []*workflow.WorkflowExecutionInfo
	for _, kind := range []string{notify.TypeChat, notify.TypeNotify} {
		listed, err := temporal.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{
			Query: fmt.Sprintf("WorkflowType = '%s' AND StartTime > '%s'", kind,
				time.Now().Add(-notify.Patience).UTC().Format(time.RFC3339)),
			PageSize: recentNotifications,
		})
		if err != nil {
			return []Finding{note(check, "Temporal does not list their runs: "+err.Error(), "")}
		}
		runs = append(runs, newest(listed.Executions)...)
	}
	byRoute := map[string]string{}
	for _, failures := range parallel.Map(runs, func(run *workflow.WorkflowExecutionInfo) []error {
		return failuresOf(ctx, temporal, run)
	}) {
		for _, failure := range failures {
			if route, message := notify.FailedRoute(failure); route != "" {
				byRoute[route] = message
			}
		}
	}
	for _, route := range collect.Keys(byRoute) {
		findings = append(findings, problem(check, byRoute[route],
			"Correct the route in the file of notifications, or mend its receiver"))
	}
	if findings == nil && runs != nil {
		return []Finding{passed(check, "no route is failing")}
	}
	return findings
}

// newest keeps the open runs, and the last one that has ended for each chat route and for the other routes together.
func newest(runs []*workflow.WorkflowExecutionInfo) []*workflow.WorkflowExecutionInfo {
	ended := map[string]bool{}
	return collect.Filter(runs, func(run *workflow.WorkflowExecutionInfo) bool {
		key := run.Type.GetName()
		if key == notify.TypeChat {
			key = run.Execution.GetWorkflowId()
		}
		first := !ended[key]
		ended[key] = ended[key] || run.Status != enums.WORKFLOW_EXECUTION_STATUS_RUNNING
		return first
	})
}

// failuresOf returns what keeps a run from sending, or what it has given up on. What cannot be read is left out.
func failuresOf(ctx context.Context, temporal client.Client, run *workflow.WorkflowExecutionInfo) (all []error) {
	id, runID := run.Execution.GetWorkflowId(), run.Execution.GetRunId()
	switch run.Status {
	case enums.WORKFLOW_EXECUTION_STATUS_RUNNING:
		if described, err := temporal.DescribeWorkflow(ctx, id, runID); err == nil {
			for _, activity := range described.RawResponse.GetPendingActivities() {
				all = append(all, sdktemporal.GetDefaultFailureConverter().FailureToError(activity.GetLastFailure()))
			}
		}
	case enums.WORKFLOW_EXECUTION_STATUS_FAILED:
		all = append(all, temporal.GetWorkflow(ctx, id, runID).Get(ctx, nil))
	default:
	}
	return all
}

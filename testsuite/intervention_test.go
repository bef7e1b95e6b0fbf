package testsuite

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/google/uuid"
	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// What operators do to a run by annotation, or in Temporal's web UI.

var drainFails = emulator.Fault{
	Effect: emulator.FailOperation, Kind: emulator.PutPool, Times: 1, Code: "UpgradeFailed", Message: "The drain failed.",
}

// refusedCluster has an edit of two steps, of which the second has failed.
func refusedCluster(t *testing.T, e *rig.Env) (c *rig.Cluster, runID string) {
	t.Helper()
	c = e.ActiveCluster(t)
	c.Sub.Inject(drainFails)
	c.Edit(func(spec *api.Spec) {
		spec.Tags["team"] = "web"
		scale("np2", 3)(spec)
	})
	c.WaitFailure(api.OutcomeRefused, "could not update node pool [np2]", "UpgradeFailed", "The drain failed",
		"request ID", "then retry", "aksflow undo")
	return c, c.Attempt().RunID
}

// resetPoints returns the events to which the web UI offers to reset a run.
func resetPoints(t *testing.T, c *rig.Cluster, runID string) (points []int64) {
	t.Helper()
	for _, event := range closedHistory(t, c, runID).GetEvents() {
		if event.GetEventType() == enums.EVENT_TYPE_WORKFLOW_TASK_COMPLETED {
			points = append(points, event.GetEventId())
		}
	}
	return points
}

// reset resets a run and waits for the run that this makes.
func reset(t *testing.T, c *rig.Cluster, runID string, point int64) {
	t.Helper()
	resp, err := c.Env.Temporal.Client.ResetWorkflowExecution(t.Context(), &workflowservice.ResetWorkflowExecutionRequest{
		Namespace:                 c.Env.Temporal.Namespace,
		WorkflowExecution:         &common.WorkflowExecution{WorkflowId: c.WorkflowID(), RunId: runID},
		WorkflowTaskFinishEventId: point, RequestId: uuid.NewString(), Reason: "test",
	})
	rig.Must(t, err)
	closedHistory(t, c, resp.GetRunId())
}

func TestARefusalShowsInRancherAndARetryDoesOnlyWhatIsLeft(t *testing.T) {
	rig.EachRancher(t, func(t *testing.T, e *rig.Env) {
		c, _ := refusedCluster(t, e)
		rig.Eventually(t, func() error {
			shown := c.Management().Dashboard
			return rig.Unless(shown.Error && shown.Message == c.Config().Status.FailureMessage, "Rancher shows %+v", shown)
		})
		c.Annotate(api.AnnotationRetry, "1")
		c.WaitSettled()
		c.ExpectWrites("PatchTags", "PutPool np2", "PutPool np2")
		c.ExpectPhases(api.PhaseActive, api.PhaseUpdating, api.PhaseActive)
		c.WaitBothClusters(rig.Active())
	})
}

// endedRuns leave a scaling undone, and return the ID of the run that ended on it.
var endedRuns = map[string]func(*testing.T, *rig.Cluster, int64) string{
	"failed": func(_ *testing.T, c *rig.Cluster, count int64) string {
		c.Sub.Inject(drainFails)
		c.Edit(scale("np2", count))
		return c.WaitOutcome(api.OutcomeRefused).Record.Attempt.RunID
	},
	"cancelled": func(t *testing.T, c *rig.Cluster, count int64) string {
		request := c.Sub.Inject(emulator.Fault{
			Effect: emulator.Refuse, Kind: emulator.PutPool, Status: http.StatusServiceUnavailable,
		})
		defer request.Remove()
		c.Edit(scale("np2", count))
		c.WaitHit(request)
		rig.Must(t, c.Env.Temporal.Client.CancelWorkflow(t.Context(), c.WorkflowID(), ""))
		return c.WaitOutcome(api.OutcomeStopped).Record.Attempt.RunID
	},
}

func TestEveryResetThatTheWebUIOffersRetries(t *testing.T) {
	t.Parallel()
	for name, end := range endedRuns {
		t.Run(name, func(t *testing.T) {
			c := rig.Shared(t, rig.Plain).ActiveCluster(t)
			// Each reset uses up its run, and the runs differ a little in their events.
			for i, last := 0, false; !last; i++ {
				runID := end(t, c, int64(3+i))
				points := resetPoints(t, c, runID)
				last = i >= len(points)-1
				t.Logf("resetting to the event %d of %v", points[min(i, len(points)-1)], points)
				reset(t, c, runID, points[min(i, len(points)-1)])
				c.WaitSettled()
			}
		})
	}
}

func TestRunsAreListedByClusterTriggerAndOutcome(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	c := e.ActiveCluster(t)
	c.Annotate(api.AnnotationApproval, "required")
	c.WaitSettled()
	c.Edit(func(spec *api.Spec) { rig.DropPool(spec, "np2") })
	want := c.WaitOutcome(api.OutcomeWaiting).Record.Attempt.RunID
	query := fmt.Sprintf("%s = '%s' AND %s = 'the config was edited' AND %s = 'waiting'",
		run.SearchCluster, c.Spec.ClusterName, run.SearchTrigger, run.SearchOutcome)
	rig.Eventually(t, func() error {
		list, err := e.Temporal.Client.ListWorkflow(t.Context(),
			&workflowservice.ListWorkflowExecutionsRequest{Query: query})
		runs := list.GetExecutions()
		return errors.Join(err,
			rig.Unless(len(runs) == 1 && runs[0].GetExecution().GetRunId() == want, "the list has %v", runs))
	})
}

func TestResettingAnOldRunAfterANewerEditWritesNothing(t *testing.T) {
	c := rig.Shared(t, rig.Plain).ActiveCluster(t)
	c.Edit(func(spec *api.Spec) {
		scale("np1", 2)(spec)
		rig.DropPool(spec, "np2")
	})
	old := c.WaitSettled().Record.Attempt.RunID
	c.Edit(func(spec *api.Spec) { spec.NodePools = sandbox.Example("", "").NodePools })
	c.WaitSettled()
	c.Forget()

	for _, point := range resetPoints(t, c, old) {
		reset(t, c, old, point)
	}
	c.WaitSettled()
	c.ExpectWrites()
	c.ExpectPhases(api.PhaseActive)
}

// stops are the ways to end a run in Temporal.
var stops = map[string]func(*testing.T, *rig.Cluster) error{
	"cancelled": func(t *testing.T, c *rig.Cluster) error {
		return c.Env.Temporal.Client.CancelWorkflow(t.Context(), c.WorkflowID(), "")
	},
	"terminated": func(t *testing.T, c *rig.Cluster) error {
		return c.Env.Temporal.Client.TerminateWorkflow(t.Context(), c.WorkflowID(), "", "test")
	},
}

func TestAStoppedRunLeavesTheTruthAndWaitsForARetry(t *testing.T) {
	t.Parallel()
	for how, stop := range stops {
		t.Run(how, func(t *testing.T) {
			rig.EachRancher(t, func(t *testing.T, e *rig.Env) {
				c := e.ActiveCluster(t)
				add := c.Hold(emulator.PutPool, "np3")
				c.Edit(func(spec *api.Spec) { spec.NodePools[1] = sandbox.Pool("np3", 1) })
				c.WaitHit(add)
				rig.Must(t, stop(t, c))

				failure := c.WaitFailure(api.OutcomeStopped, how, "aksflow retry "+c.Name)
				failure += ". To retry from the form, set the annotation aksflow.io/retry to a new value on the cluster in " +
					"Rancher, under Labels & Annotations"
				c.WaitDashboard(standin.Dashboard{State: "updating", Message: failure, Error: true})
				add.Remove()
				c.ExpectWrites("PutPool np3")

				c.Annotate(api.AnnotationRetry, "1")
				c.WaitSettled()
				c.ExpectWrites("PutPool np3", "DeletePool np2")
			})
		})
	}
}

func TestStartingTheDeletionWorkflowByHandDeletesNothing(t *testing.T) {
	c := rig.Shared(t, rig.Plain).ActiveCluster(t)
	closedHistory(t, c, c.WaitSettled().Record.Attempt.RunID)
	started, err := c.Env.Temporal.Client.ExecuteWorkflow(t.Context(),
		client.StartWorkflowOptions{ID: c.WorkflowID(), TaskQueue: run.TaskQueue},
		run.TypeDelete, configs.RefTo(c.Config()))
	rig.Must(t, err)
	var result run.Progress
	if rig.Must(t, started.Get(t.Context(), &result)); result.Outcome != api.OutcomeSuperseded {
		t.Errorf("the run ended as %+v", result)
	}
	c.ExpectWrites()
	c.ExpectPhases(api.PhaseActive)
}

func TestAStoppedRunStaysStoppedThoughAnEditCameDuringIt(t *testing.T) {
	t.Parallel()
	for how, stop := range stops {
		t.Run(how, func(t *testing.T) {
			c := rig.Shared(t, rig.Plain).ActiveCluster(t)
			upgrading := c.Hold(emulator.PutCluster, "")
			c.Edit(func(spec *api.Spec) {
				spec.KubernetesVersion, rig.Pool(spec, "np2").OrchestratorVersion = "1.30.6", "1.30.6"
			})
			c.WaitHit(upgrading)
			c.Edit(func(spec *api.Spec) { spec.Tags["team"] = "shop" })
			c.WaitDelivered()
			runID := c.Attempt().RunID

			rig.Must(t, stop(t, c))
			closedHistory(t, c, runID)
			upgrading.Remove()
			c.WaitEnd(api.OutcomeStopped)
			c.ExpectWrites("PutCluster")

			c.Annotate(api.AnnotationRetry, "1")
			c.WaitSettled()
		})
	}
}

package testsuite

import (
	"errors"
	"fmt"
	"testing"

	"go.temporal.io/api/workflowservice/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
	"github.com/aksflow/aksflow/workflows"
)

func TestAResetRetriesAlthoughARetryHasFailedSince(t *testing.T) {
	c, first := refusedCluster(t, rig.Shared(t, rig.Plain))
	c.Sub.Inject(drainFails)
	c.Annotate(api.AnnotationRetry, "1")
	c.WaitOutcome(api.OutcomeRefused)
	points := resetPoints(t, c, first)

	reset(t, c, first, points[len(points)/2])

	c.WaitSettled()
	c.ExpectWrites("PatchTags", "PutPool np2", "PutPool np2", "PutPool np2")
}

func TestEveryResetOfAnAbortedRunRetries(t *testing.T) {
	c := rig.Shared(t, rig.Plain).ActiveCluster(t)
	for i, last := 0, false; !last; i++ {
		scaling := c.Hold(emulator.PutPool, "np2")
		c.Edit(scale("np2", int64(3+i)))
		c.WaitHit(scaling)
		c.Annotate(api.AnnotationAbort, fmt.Sprint(i))
		aborted := c.WaitOutcome(api.OutcomeStopped).Record.Attempt.RunID
		scaling.Remove()
		points := resetPoints(t, c, aborted)
		last = i >= len(points)-1

		t.Logf("resetting to the event %d of %v", points[min(i, len(points)-1)], points)
		reset(t, c, aborted, points[min(i, len(points)-1)])

		c.WaitSettled()
	}
}

func TestARolloutIsListedByItsOutcome(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	c := e.ActiveCluster(t)
	c.Label("test", c.Name)
	c.Sub.Inject(emulator.Fault{Effect: emulator.Refuse, Kind: emulator.PatchTags, Status: 400, Code: "BadRequest"})
	listedAs := func(outcome string) {
		t.Helper()
		query := fmt.Sprintf("WorkflowId = '%s' AND %s = '%s'",
			workflows.RolloutID(rig.Namespace, c.Name), run.SearchOutcome, outcome)
		rig.Eventually(t, func() error {
			list, err := e.Temporal.Client.ListWorkflow(t.Context(),
				&workflowservice.ListWorkflowExecutionsRequest{Query: query})
			return errors.Join(err, rig.Unless(len(list.GetExecutions()) > 0, "nothing matches %s", query))
		})
	}

	e.StartRollout(t, c.Name, v1alpha1.RolloutSpec{
		Change: &v1alpha1.Change{Tags: map[string]*string{"quarter": new("1")}},
		Stages: []v1alpha1.Stage{{Name: "all", Selector: rig.Selecting("test", c.Name)}},
	})

	listedAs("halted")
	e.Paste(t, "aksflow rollout abort "+c.Name)
	listedAs("aborted")
}

func TestAnEditOfTheSettingsAloneEndsReadyWhileNoWorkerRuns(t *testing.T) {
	e := rig.Private(t, rig.Plain.Options())
	e.Operate(t, rig.Operator{NoWorker: true, RealGrace: true})
	stopWorker := e.Operate(t, rig.Operator{NoStarter: true})
	c := e.ActiveCluster(t)
	stopWorker()

	c.Annotate(api.AnnotationSettings, "cluster: {sku: {tier: Standard}}")

	rig.Eventually(t, func() error {
		conditions := c.Config().Status.Conditions
		return rig.Unless(meta.IsStatusConditionFalse(conditions, api.ConditionReady), "it is %+v", conditions)
	})
}

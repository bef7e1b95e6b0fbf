package testsuite

import (
	"testing"
	"time"

	sdkworker "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
	"github.com/aksflow/aksflow/workflows"
)

func TestRolloutsStartOnceTheirCRDIsInstalledAndAgainAfterAPanic(t *testing.T) {
	t.Parallel()
	options := rig.Plain.Options()
	options.RolloutCRD = nil
	e := rig.Private(t, options)
	e.Operate(t, rig.Operator{NoWorker: true})
	stopWorker := e.Operate(t, rig.Operator{NoStarter: true})
	c := e.ActiveCluster(t)
	stopWorker()

	starts := make(chan time.Time, 1000)
	broken := sdkworker.New(e.Temporal.Client, run.TaskQueue, sdkworker.Options{
		WorkflowPanicPolicy: sdkworker.FailWorkflow,
	})
	broken.RegisterWorkflowWithOptions(func(ctx workflow.Context, _ rollout.Ref) error {
		starts <- workflow.GetInfo(ctx).WorkflowStartTime
		panic("a fault in the workflow")
	}, workflow.RegisterOptions{Name: workflows.TypeRollOut})
	rig.Must(t, broken.Start())
	e.Paste(t, "kubectl apply -f ../deploy/rollout-crd.yaml && "+
		"kubectl wait --for=condition=Established crd/rollouts.aksflow.io")
	e.StartRollout(t, "q1", v1alpha1.RolloutSpec{
		Change: &v1alpha1.Change{Tags: map[string]*string{"quarter": new("1")}},
		Stages: []v1alpha1.Stage{{Name: "all"}},
	})
	rig.Eventually(t, func() error { return rig.Unless(len(starts) > 0, "the rollout has no workflow") })
	e.Paste(t, "aksflow rollout pause q1 && aksflow rollout resume q1") // A wake starts nothing.
	rig.Eventually(t, func() error { return rig.Unless(len(starts) > 1, "the workflow has not started again") })
	broken.Stop()
	if first, second := <-starts, <-starts; second.Sub(first) < 4*time.Second {
		t.Errorf("the workflow started again after %s, which is before the starter's recheck", second.Sub(first))
	}

	e.Operate(t, rig.Operator{NoStarter: true})
	e.WaitRollout(t, "q1", v1alpha1.Completed, "1 of 1")
	c.ExpectWrites("PatchTags")
}

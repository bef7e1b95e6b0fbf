//go:build cluster

package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	sdktemporal "go.temporal.io/sdk/temporal"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m, 1) }

func TestAnUpdateAndARolloutOutlastACrashOfEachServer(t *testing.T) {
	e := rig.Isolated(t, rig.Rancher215.Options())
	postgres, port := startPostgres(t)
	server, secured, temporal := startTemporal(t, port)
	rig.Eventually(t, func() error {
		_, err := temporal.WorkflowService().RegisterNamespace(t.Context(), &workflowservice.RegisterNamespaceRequest{
			Namespace: client.DefaultNamespace, WorkflowExecutionRetentionPeriod: durationpb.New(720 * time.Hour),
		})
		return err
	})
	environ := slices.Concat(e.Environ(), secured)
	rig.Spawn(t, environ, "starter")
	for _, worker := range []*rig.Process{rig.Spawn(t, environ, "worker"), rig.Spawn(t, environ, "worker")} {
		worker.WaitOutput(`"workers":2`)
	}
	stranger := rig.Command(t, append(slices.Clone(environ), "TEMPORAL_TLS_CLIENT_CERT_PATH=",
		"TEMPORAL_TLS_CLIENT_KEY_PATH="), "history", "--all")
	refusal, _ := stranger.CombinedOutput() // The text says more than the exit code.
	rig.ExpectText(t, string(refusal), "no answer from Temporal")
	expectPriorities(t, temporal)

	dev, prod := e.ActiveCluster(t, rig.Created), e.ActiveCluster(t)
	hold := dev.Hold(emulator.PutPool, "np2")
	dev.Edit(func(spec *api.Spec) { rig.Pool(spec, "np2").Count = new(int64(3)) })
	dev.WaitHit(hold)
	postgres.crashAndRestart()
	hold.Remove()
	dev.WaitSettled()
	dev.WaitApplied()

	dev.Label("env", "dev")
	prod.Label("env", "prod")
	hold = dev.Hold(emulator.PutCluster, "")
	e.StartRollout(t, "q1", v1alpha1.RolloutSpec{
		Change: &v1alpha1.Change{KubernetesVersion: "1.30"},
		Stages: []v1alpha1.Stage{
			{Name: "dev", Selector: rig.Selecting("env", "dev")}, {Name: "prod", Selector: rig.Selecting("env", "prod")},
		},
	})
	dev.WaitHit(hold)
	server.crashAndRestart()
	prod.ExpectWrites()
	hold.Remove()
	e.WaitRollout(t, "q1", v1alpha1.Completed, "2 of 2")
	dev.ExpectWrites("PutPool np2", "PutCluster", "PutPool np1", "PutPool np2")
	prod.ExpectWrites("PutCluster", "PutPool np1", "PutPool np2")

	query := fmt.Sprintf("%s = '%s' AND %s = 'settled'",
		run.SearchCluster, prod.Spec.ClusterName, run.SearchOutcome)
	rig.Eventually(t, func() error {
		// Runs go without search attributes until Temporal has learnt of them.
		prod.Annotate(api.AnnotationRetry, time.Now().Format(time.RFC3339))
		prod.WaitOutcome(api.OutcomeSettled)
		found, err := temporal.CountWorkflow(t.Context(), &workflowservice.CountWorkflowExecutionsRequest{Query: query})
		return errors.Join(err, rig.Unless(found.GetCount() > 0, "no run has %s", query))
	})
	rig.ExpectText(t, mustRun(t, rig.Command(t, environ, "history", "--all", "--since=7d", "-o", "csv")),
		",count,2,3\n", ",q1,upgrade the control plane")
}

// expectPriorities checks that work at the default priority overtakes a backlog at that of a run's first plan.
func expectPriorities(t *testing.T, temporal client.Client) {
	t.Helper()
	queue := &taskqueue.TaskQueue{Name: "priorities"}
	for i, key := range []int{4, 4, 4, 0} {
		_, err := temporal.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{
			ID: fmt.Sprint("queued-", i), TaskQueue: queue.Name, Priority: sdktemporal.Priority{PriorityKey: key},
		}, "Queued")
		rig.Must(t, err)
	}
	rig.Eventually(t, func() error {
		described, err := temporal.WorkflowService().DescribeTaskQueue(t.Context(),
			&workflowservice.DescribeTaskQueueRequest{
				Namespace: client.DefaultNamespace, TaskQueue: queue, TaskQueueType: enums.TASK_QUEUE_TYPE_WORKFLOW,
				ReportStats: true,
			})
		return errors.Join(err, rig.Unless(described.GetStats().GetApproximateBacklogCount() == 4, "the backlog is %v",
			described.GetStats()))
	})
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute) // Temporal refuses a poll without one.
	defer cancel()
	task, err := temporal.WorkflowService().PollWorkflowTaskQueue(ctx,
		&workflowservice.PollWorkflowTaskQueueRequest{Namespace: client.DefaultNamespace, TaskQueue: queue})
	if first := task.GetWorkflowExecution().GetWorkflowId(); err != nil || first != "queued-3" {
		t.Errorf("the first task is that of %q (%v), want the one of the higher priority", first, err)
	}
}

package testsuite

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	sdkworker "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"k8s.io/client-go/rest"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/starter"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
	"github.com/aksflow/aksflow/workflows"
)

const recheck = 2 * time.Second

// rolloutRefusals counts the requests for Rollouts that Kubernetes has forbidden.
type rolloutRefusals struct {
	http.RoundTripper
	count *atomic.Int64
}

func (r rolloutRefusals) RoundTrip(request *http.Request) (*http.Response, error) {
	answer, err := r.RoundTripper.RoundTrip(request)
	if err == nil && answer.StatusCode == http.StatusForbidden && strings.HasSuffix(request.URL.Path, "/rollouts") {
		r.count.Add(1)
	}
	return answer, err
}

// startWithoutRollouts runs a starter as a user who may do nothing with Rollouts.
func startWithoutRollouts(t *testing.T, e *rig.Env) (refusals *atomic.Int64) {
	t.Helper()
	e.Paste(t, "kubectl create clusterrole starter --verb='*' "+
		"--resource=aksclusterconfigs,aksclusterconfigs/status,secrets,configmaps,events,pods && "+
		"kubectl create clusterrolebinding starter --clusterrole=starter --user=starter")
	refusals = &atomic.Int64{}
	config := rest.CopyConfig(e.Kubernetes.Config)
	config.Impersonate.UserName = "starter"
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return rolloutRefusals{next, refusals} })
	ended := make(chan error)
	go func() {
		ended <- starter.Run(t.Context(), starter.Options{
			Kubernetes: config, Temporal: e.Temporal.Client, TemporalNamespace: e.Temporal.Namespace, Recheck: recheck,
		})
	}()
	t.Cleanup(func() { rig.Must(t, <-ended) })
	return refusals
}

func TestRolloutsStartOnceTheirCRDIsInstalledAndAllowedAndAgainAfterAPanic(t *testing.T) {
	t.Parallel()
	options := rig.Plain.Options()
	options.RolloutCRD = nil
	e := rig.Private(t, options)
	refusals := startWithoutRollouts(t, e)
	stopWorker := e.Operate(t, rig.Operator{NoStarter: true})
	c := e.ActiveCluster(t)

	e.Paste(t, "kubectl apply -f ../deploy/rollout-crd.yaml")
	rig.Eventually(t, func() error { return rig.Unless(refusals.Load() > 0, "the starter has not asked for Rollouts") })
	c.Edit(scale("np2", 3))
	c.WaitSettled()
	c.Forget()
	stopWorker()

	starts := make(chan time.Time, 1000)
	var runs sync.Map
	broken := sdkworker.New(e.Temporal.Client, run.TaskQueue, sdkworker.Options{
		WorkflowPanicPolicy: sdkworker.FailWorkflow,
	})
	broken.RegisterWorkflowWithOptions(func(ctx workflow.Context, _ rollout.Ref) error {
		info := workflow.GetInfo(ctx)
		if _, again := runs.LoadOrStore(info.WorkflowExecution.RunID, true); !again { // Temporal may repeat a task.
			starts <- info.WorkflowStartTime
		}
		panic("a fault in the workflow")
	}, workflow.RegisterOptions{Name: workflows.TypeRollOut})
	rig.Must(t, broken.Start())
	e.Paste(t, "kubectl create clusterrolebinding all --clusterrole=cluster-admin --user=starter")
	e.StartRollout(t, "q1", v1alpha1.RolloutSpec{
		Change: &v1alpha1.Change{Tags: map[string]*string{"quarter": new("1")}},
		Stages: []v1alpha1.Stage{{Name: "all"}},
	})
	rig.Eventually(t, func() error { return rig.Unless(len(starts) > 0, "the rollout has no workflow") })
	e.Paste(t, "aksflow rollout pause q1 && aksflow rollout resume q1") // A wake starts nothing.
	rig.Eventually(t, func() error { return rig.Unless(len(starts) > 1, "the workflow has not started again") })
	broken.Stop()
	if first, second := <-starts, <-starts; second.Sub(first) < recheck/2 {
		t.Errorf("the workflow started again after %s, which is before the starter's recheck", second.Sub(first))
	}

	e.Operate(t, rig.Operator{NoStarter: true})
	e.WaitRollout(t, "q1", v1alpha1.Completed, "1 of 1")
	c.ExpectWrites("PatchTags")
}

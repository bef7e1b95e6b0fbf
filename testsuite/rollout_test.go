package testsuite

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	sdktestsuite "go.temporal.io/sdk/testsuite"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/aksflow/aksflow/activities"
	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/notify"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/rollout/driver"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
	"github.com/aksflow/aksflow/workflows"
)

// copies is a Kubernetes in memory, with a copy of each cluster's config.
type copies struct {
	client.WithWatch
	t        *testing.T
	clusters []*rig.Cluster
}

func (k *copies) add(c *rig.Cluster, env string) {
	config := c.Config().DeepCopy()
	config.ResourceVersion, config.ManagedFields = "", nil
	config.Labels = map[string]string{"env": env}
	rig.Must(k.t, k.Create(k.t.Context(), config))
	rig.Must(k.t, k.Create(k.t.Context(), sandbox.Credential(c.Secret, c.Sub)))
	k.clusters = append(k.clusters, c)
}

// operate has each cluster meet the spec of its copy, and copies the outcome back.
func (k *copies) operate() {
	for _, c := range k.clusters {
		config := &api.AKSClusterConfig{}
		rig.Must(k.t, k.Get(k.t.Context(), client.ObjectKeyFromObject(c.Config()), config))
		c.Edit(func(spec *api.Spec) { *spec = config.Spec })
		settled := c.WaitSettled()
		config.Annotations[api.AnnotationRecord] = settled.Annotations[api.AnnotationRecord]
		config.Status = settled.Status
		rig.Must(k.t, k.Update(k.t.Context(), config))
	}
}

// This needs no server, so the race detector sees the workflow, its activity and the driver's edits side by side.
func TestARolloutSleepsThroughItsStagesItsSoakAndItsApproval(t *testing.T) {
	rig.InProcess.Run(t, rig.Plain, func(t *testing.T, e *rig.Env) {
		if e.Kube != nil {
			t.Skip("skips through a soak, which needs the simulated clock")
		}
		r := &v1alpha1.Rollout{ObjectMeta: metav1.ObjectMeta{Namespace: rig.Namespace, Name: "q1", UID: "q1"}}
		r.Spec = v1alpha1.RolloutSpec{
			Change: &v1alpha1.Change{Tags: map[string]*string{"quarter": new("1")}},
			Stages: []v1alpha1.Stage{
				{Name: "dev", Selector: rig.Selecting("env", "dev"), Soak: &metav1.Duration{Duration: 90 * time.Second}},
				{Name: "prod", MaxParallel: new(intstr.FromInt32(4)), Approval: true},
			},
		}
		inMemory := fake.NewClientBuilder().WithScheme(configs.Scheme()).WithStatusSubresource(r).WithObjects(r)
		kube := &copies{WithWatch: inMemory.Build(), t: t}
		for _, env := range []string{"dev", "prod", "prod", "prod", "prod"} {
			kube.add(e.ActiveCluster(t), env)
		}
		var announced []string
		d := &driver.Driver{Store: driver.Store{Editor: edit.New(e.ReaderOf(t, kube))}}
		d.Announce = func(_ context.Context, event notify.Event) error {
			announced = append(announced, event.Message)
			return nil
		}

		var suite sdktestsuite.WorkflowTestSuite
		suite.SetLogger(quiet)
		temporal := suite.NewTestWorkflowEnvironment()
		workflows.Register(temporal)
		activities.RegisterRollouts(temporal, d)
		var last rollout.Summary
		temporal.SetOnActivityCompletedListener(func(_ *activity.Info, result converter.EncodedValue, err error) {
			rig.Must(t, err)
			last = rollout.Summary{}
			rig.Must(t, result.Get(&last))
			if payload, _ := json.Marshal(last); strings.Contains(string(payload), "c-0") {
				t.Errorf("a payload names a member: %s", payload)
			}
		})
		meanwhile := func() {
			switch {
			case last.Phase == v1alpha1.Progressing:
				kube.operate()
			case strings.Contains(last.Message, "needs approval"):
				rig.Must(t, d.Submit(t.Context(), r, rollout.Request{Action: rollout.Approve, Stage: "prod"}))
			default:
				<-time.After(last.WakeAfter) // The driver's clock is synctest's, and the workflow's skips by itself.
				return
			}
			temporal.SignalWorkflow(workflows.SignalWake, nil)
		}
		var sleeps []string
		temporal.SetOnTimerScheduledListener(func(_ string, length time.Duration) {
			sleeps = append(sleeps, fmt.Sprint(length, " ", last.Message))
			temporal.RegisterDelayedCallback(meanwhile, time.Second)
		})
		var timersFired int
		temporal.SetOnTimerFiredListener(func(string) { timersFired++ })

		temporal.ExecuteWorkflow(workflows.TypeRollOut, rollout.RefTo(r))
		rig.Must(t, temporal.GetWorkflowError())
		want := []string{
			"1m0s Stage dev has 0 of 1 cluster done",
			"1m0s Stage dev must stay healthy", "1m0s Stage dev must stay healthy",
			"1m0s Stage prod needs approval",
			"1m0s Stage prod has 0 of 4 clusters done",
		}
		if !slices.EqualFunc(sleeps, want, strings.HasPrefix) || timersFired != 2 {
			t.Errorf("it slept through %q, and %d timers ran out; want %q, and 2", sleeps, timersFired, want)
		}
		rig.ExpectText(t, strings.Join(announced, "\n"), "Stage dev has passed", "Completed with 5 of 5 clusters done")
		for _, c := range kube.clusters {
			c.ExpectWrites("PatchTags")
		}
	})
}

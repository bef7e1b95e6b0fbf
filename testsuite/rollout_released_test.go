package testsuite

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"go.temporal.io/sdk/activity"
	temporalclient "go.temporal.io/sdk/client"
	sdkworker "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
	"github.com/aksflow/aksflow/workflows"
)

// releasedRollout is a Rollout and its members as release 9fbaaae left them. Its change was the tag quarter, three
// nodes in np2 and deletion=protect, and for the completed one also the tier Standard.
type releasedRollout struct {
	Rollout v1alpha1.Rollout `json:"rollout"`
	Members []struct {
		Config       api.AKSClusterConfig `json:"config"`
		Subscription string               `json:"subscription"`
		ResourceUID  string               `json:"resourceUID"`
	} `json:"members"`
}

// readReleased replaces each old string by the new one after it.
func readReleased(t *testing.T, name string, oldAndNew ...string) (stored releasedRollout, data []byte) {
	t.Helper()
	data, err := os.ReadFile("testdata/rollouts/9fbaaae-" + name + ".json")
	rig.Must(t, err)
	data = []byte(strings.NewReplacer(oldAndNew...).Replace(string(data)))
	rig.Must(t, json.Unmarshal(data, &stored))
	return stored, data
}

func TestTheRolloutsOfTheLastReleaseOpenWhole(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"soaking", "approval", "completed"} {
		stored, data := readReleased(t, name)
		again, err := json.Marshal(stored)
		rig.Must(t, err)
		if !jsonpatch.Equal(data, again) {
			t.Errorf("%s opens as %s", name, again)
		}
		for _, m := range stored.Members {
			if now := configs.StatusOf(&m.Config); now.State != api.OutcomeSettled {
				t.Errorf("%s of %s is %s: %s", now.Name, name, now.State, now.Reason())
			}
		}
	}
}

// releasedMembers makes clusters that have in Azure what the members of a stored rollout had.
func releasedMembers(t *testing.T, e *rig.Env, name string) (clusters []*rig.Cluster) {
	t.Helper()
	stored, _ := readReleased(t, name)
	for _, m := range stored.Members {
		c := e.ActiveCluster(t, func(c *rig.Cluster) {
			c.Spec.Tags, c.Spec.NodePools = m.Config.Spec.Tags, m.Config.Spec.NodePools
		})
		if settings := m.Config.Annotations[api.AnnotationSettings]; settings != "" {
			c.Annotate(api.AnnotationSettings, settings)
			c.WaitSettled()
			c.Forget()
		}
		clusters = append(clusters, c)
	}
	return clusters
}

// putBack stores a rollout and its members' annotations with these clusters' names. No operator may be running.
func putBack(t *testing.T, e *rig.Env, name string, clusters []*rig.Cluster) *v1alpha1.Rollout {
	t.Helper()
	stored, _ := readReleased(t, name)
	r := &v1alpha1.Rollout{Spec: stored.Rollout.Spec}
	r.ObjectMeta = metav1.ObjectMeta{Namespace: rig.Namespace, Name: name, Annotations: stored.Rollout.Annotations}
	rig.Must(t, e.Kube.Create(t.Context(), r))
	names := []string{string(stored.Rollout.UID), string(r.UID)}
	for i, m := range stored.Members {
		c := clusters[i]
		names = append(names, m.Config.Spec.AzureCredentialSecret, c.Spec.AzureCredentialSecret, m.Config.Name, c.Name,
			m.Config.Spec.ClusterName, c.Spec.ClusterName, m.Subscription, c.Sub.ID, m.ResourceUID, c.Azure().UID)
	}
	stored, _ = readReleased(t, name, names...)
	for i, m := range stored.Members {
		config := &api.AKSClusterConfig{}
		rig.Must(t, e.Kube.Get(t.Context(), client.ObjectKeyFromObject(clusters[i].Config()), config))
		config.Annotations = m.Config.Annotations
		rig.Must(t, e.Kube.Update(t.Context(), config, client.FieldOwner("aksflow")))
	}
	r.Status = stored.Rollout.Status
	r.Status.Started = &r.CreationTimestamp // That release took no config that is younger for a member.
	if dev := &r.Status.Stages[0]; dev.Passed == nil {
		dev.HealthySince = &metav1.MicroTime{Time: time.Now().Add(-time.Hour)}
	}
	rig.Must(t, e.Kube.Status().Update(t.Context(), r))
	return r
}

// openAsReleased leaves a workflow as that release did between two pieces of news: with one activity ended, and the
// next one, which takes the news as a second argument, waiting for a worker.
func openAsReleased(t *testing.T, e *rig.Env, r *v1alpha1.Rollout) (runID string) {
	t.Helper()
	w := sdkworker.New(e.Temporal.Client, run.TaskQueue, sdkworker.Options{})
	w.RegisterWorkflowWithOptions(func(ctx workflow.Context, ref rollout.Ref) error {
		ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: time.Minute})
		var news json.RawMessage
		for {
			if err := workflow.ExecuteActivity(ctx, rollout.Activity, ref, news).Get(ctx, &news); err != nil {
				return err
			}
		}
	}, workflow.RegisterOptions{Name: workflows.TypeRollOut})
	asked := make(chan struct{}, 1)
	w.RegisterActivityWithOptions(func(_ rollout.Ref, known json.RawMessage) (json.RawMessage, error) {
		if !bytes.Contains(known, []byte("phase")) {
			return json.Marshal(map[string]string{"phase": string(r.Status.Phase), "message": r.Status.Message})
		}
		select {
		case asked <- struct{}{}:
		default:
		}
		return nil, os.ErrClosed
	}, activity.RegisterOptions{Name: rollout.Activity})
	rig.Must(t, w.Start())
	defer w.Stop()
	started, err := e.Temporal.Client.ExecuteWorkflow(t.Context(), temporalclient.StartWorkflowOptions{
		ID: workflows.RolloutID(r.Namespace, r.Name), TaskQueue: run.TaskQueue,
	}, workflows.TypeRollOut, rollout.RefTo(r))
	rig.Must(t, err)
	rig.Eventually(t, func() error { return rig.Unless(len(asked) > 0, "the second activity has not begun") })
	return started.GetRunID()
}

func TestTheOpenRolloutsOfTheLastReleaseFinishAndItsCompletedOneIsUndone(t *testing.T) {
	t.Parallel()
	e := rig.Private(t, rig.Plain.Options())
	stop := e.Operate(t, rig.Operator{})
	members := map[string][]*rig.Cluster{}
	for _, name := range []string{"soaking", "approval", "completed"} {
		members[name] = releasedMembers(t, e, name)
	}
	stop()
	putBack(t, e, "completed", members["completed"])
	putBack(t, e, "approval", members["approval"])
	runID := openAsReleased(t, e, putBack(t, e, "soaking", members["soaking"]))
	e.Operate(t, rig.Operator{})

	e.Paste(t, "aksflow rollout approve approval")
	for _, name := range []string{"soaking", "approval"} {
		e.WaitRollout(t, name, v1alpha1.Completed, "2 of 2")
		members[name][0].ExpectWrites()
		members[name][1].ExpectWrites("PatchTags", "PutPool np2")
	}
	open := e.Temporal.Client.GetWorkflow(t.Context(), workflows.RolloutID(rig.Namespace, "soaking"), runID)
	rig.Must(t, open.Get(t.Context(), nil))

	rig.ExpectText(t, e.Paste(t, "aksflow rollout undo completed --yes"), "loosens the safeguard deletion")
	e.WaitRollout(t, "completed-undo", v1alpha1.Completed, "1 of 1")
	c := members["completed"][0]
	c.Reread()
	c.ExpectCount("np2", 2)
	document, _ := e.Azure.ClusterJSON(c.Sub.ID, c.Spec.ResourceGroup, c.Spec.ClusterName)
	if c.Azure().Tags["quarter"] != "" || !bytes.Contains(document, []byte(`"Free"`)) {
		t.Errorf("after the undo, Azure has %s", document)
	}
	if policy := c.WaitSettled().Annotations[api.AnnotationDeletion]; policy != "" {
		t.Errorf("the deletion policy is still %s", policy)
	}
}

package testsuite

import (
	"flag"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	temporallog "go.temporal.io/sdk/log"
	sdkworker "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/activities"
	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
	"github.com/aksflow/aksflow/workflows"
)

// Users' Temporal databases hold runs of every release, so the histories here
// are only ever added to. After a change to the workflow, add a folder.
var record = flag.String("record", "", "also save the histories of new runs in this new folder of testdata/histories")

var quiet = temporallog.NewStructuredLogger(slog.New(slog.DiscardHandler))

// runs has, for each kind of run, a way to make one that returns its ID.
var runs = map[string]func(*testing.T, *rig.Cluster) string{
	"created": func(_ *testing.T, c *rig.Cluster) string { return c.WaitSettled().Record.Attempt.RunID },
	"settled": func(_ *testing.T, c *rig.Cluster) string {
		c.Edit(func(spec *api.Spec) {
			spec.KubernetesVersion = "1.30.0"
			spec.NodePools = []api.NodePool{spec.NodePools[0], sandbox.Pool("np3", 1), sandbox.Pool("np4", 1)}
		})
		return c.WaitSettled().Record.Attempt.RunID
	},
	"settled-by-its-plan": func(t *testing.T, c *rig.Cluster) string {
		id, hold := heldRun(c)
		waitSynced(t, c)
		hold.Remove()
		return id
	},
	"delayed": func(_ *testing.T, c *rig.Cluster) string {
		throttle := c.Sub.Inject(emulator.Fault{
			Effect: emulator.Refuse, Kind: emulator.PutPool, Status: 429, RetryAfter: time.Second,
		})
		c.Edit(scale("np2", 3))
		c.WaitMessage("Azure is throttling requests")
		throttle.Remove()
		return c.WaitSettled().Record.Attempt.RunID
	},
	"superseded": func(_ *testing.T, c *rig.Cluster) string {
		id, hold := heldRun(c)
		c.Edit(scale("np2", 4))
		hold.Remove()
		return id
	},
	"waiting": func(_ *testing.T, c *rig.Cluster) string {
		c.Annotate(api.AnnotationApproval, "required")
		c.Edit(func(spec *api.Spec) { spec.NodePools[1] = sandbox.Pool("np3", 1) })
		return c.WaitOutcome(api.OutcomeWaiting).Record.Attempt.RunID
	},
	"blocked": func(_ *testing.T, c *rig.Cluster) string {
		c.Edit(func(spec *api.Spec) { spec.AzureCredentialSecret += "-missing" })
		return c.WaitOutcome(api.OutcomeBlocked).Record.Attempt.RunID
	},
	"refused": func(_ *testing.T, c *rig.Cluster) string {
		c.Sub.Inject(drainFails)
		c.Edit(scale("np2", 3))
		return c.WaitOutcome(api.OutcomeRefused).Record.Attempt.RunID
	},
	"cancelled": func(t *testing.T, c *rig.Cluster) string {
		id, _ := heldRun(c)
		rig.Must(t, c.Env.Temporal.Client.CancelWorkflow(t.Context(), c.WorkflowID(), id))
		return id
	},
	"aborted": func(_ *testing.T, c *rig.Cluster) string {
		heldRun(c)
		c.Annotate(api.AnnotationAbort, "1")
		return c.WaitOutcome(api.OutcomeStopped).Record.Attempt.RunID
	},
	"deleted": func(_ *testing.T, c *rig.Cluster) string {
		hold := c.Hold(emulator.DeleteCluster, "")
		defer hold.Remove()
		c.Delete()
		c.WaitMessage("be deleted")
		return c.Attempt().RunID
	},
}

func heldRun(c *rig.Cluster) (id string, hold *emulator.Injection) {
	hold = c.Hold(emulator.PutPool, "np2")
	c.Edit(scale("np2", 3))
	c.WaitMessage("update node pool [np2]")
	c.WaitHit(hold)
	return c.Attempt().RunID, hold
}

// waitSynced waits until a run's only open activity is its step.
func waitSynced(t *testing.T, c *rig.Cluster) {
	t.Helper()
	rig.Eventually(t, func() error {
		run, err := c.Env.Temporal.Client.DescribeWorkflow(t.Context(), c.WorkflowID(), "")
		if err != nil {
			return err
		}
		open := run.RawResponse.GetPendingActivities()
		return rig.Unless(len(open) == 1, "the open activities are %v", open)
	})
}

func replayer() sdkworker.WorkflowReplayer {
	r := sdkworker.NewWorkflowReplayer()
	workflows.Register(r)
	return r
}

func TestNewRunsOfEveryKindReplay(t *testing.T) {
	t.Parallel()
	for name, run := range runs {
		t.Run(name, func(t *testing.T) {
			c := rig.Shared(t, rig.Plain).ActiveCluster(t, func(c *rig.Cluster) {
				if name == "created" {
					rig.Created(c)
				}
			})
			events := closedHistory(t, c, run(t, c))
			if *record != "" {
				saveHistory(t, filepath.Join("testdata", "histories", *record, name+".json"), events)
			}
			rig.Must(t, replayer().ReplayWorkflowHistory(quiet, events))
		})
	}
}

func TestANewRolloutReplays(t *testing.T) {
	c := rig.Shared(t, rig.Plain).ActiveCluster(t)
	c.Label("replay", "yes")
	c.Env.StartRollout(t, "q1", v1alpha1.RolloutSpec{
		Change: &v1alpha1.Change{KubernetesVersion: "1.30"},
		Stages: []v1alpha1.Stage{
			{Name: "dev", Selector: rig.Selecting("replay", "yes"), Soak: &metav1.Duration{Duration: time.Second}},
		},
	})
	c.Env.WaitRollout(t, "q1", v1alpha1.Completed, "1 of 1")
	temporal, id := c.Env.Temporal.Client, workflows.RolloutID(rig.Namespace, "q1")
	var message string
	rig.Must(t, temporal.GetWorkflow(t.Context(), id, "").Get(t.Context(), nil))
	answer, err := temporal.QueryWorkflow(t.Context(), id, "", run.QueryMessage)
	rig.Must(t, err)
	rig.Must(t, answer.Get(&message))
	rig.ExpectText(t, message, "Completed with 1 of 1 cluster done")

	replayLatest(t, c.Env, id, "rollout")
}

func TestNewNotificationsReplay(t *testing.T) {
	t.Parallel()
	e, receiver, file := rig.Private(t, rig.Plain.Options()), rig.NewReceiver(t),
		filepath.Join(t.TempDir(), "routes.yaml")
	rig.Must(t, os.WriteFile(file, fmt.Appendf(nil, `routes: [{name: ops, type: teams, url: "%[1]s/ops"}, {name: audit, type: webhook, url: "%[1]s/audit"}]`, receiver.URL), 0o600))
	rig.Spawn(t, e.Environ(), "run", "--notifications", file)
	c := e.ActiveCluster(t, rig.Created)
	receiver.Wait(t, "/ops", "AdaptiveCard", c.Spec.ClusterName+" ("+c.Name+"): finished")
	for name, id := range map[string]string{"notify": "notify." + c.Attempt().RunID, "chat": "notify.chat.ops"} {
		rig.Must(t, e.Temporal.Client.GetWorkflow(t.Context(), id, "").Get(t.Context(), nil))
		replayLatest(t, e, id, name)
	}
}

// replayLatest replays the last run of a workflow that has ended.
func replayLatest(t *testing.T, e *rig.Env, id, name string) {
	t.Helper()
	events := &history.History{}
	for all := e.Temporal.Client.GetWorkflowHistory(t.Context(), id, "", false,
		enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); all.HasNext(); {
		event, err := all.Next()
		rig.Must(t, err)
		events.Events = append(events.Events, event)
	}
	if *record != "" {
		saveHistory(t, filepath.Join("testdata", "histories", *record, name+".json"), events)
	}
	rig.Must(t, replayer().ReplayWorkflowHistory(quiet, events))
}

// saveHistory leaves out the name of the machine, and never overwrites a file.
func saveHistory(t *testing.T, path string, events *history.History) {
	t.Helper()
	data, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(events)
	rig.Must(t, err)
	host, err := os.Hostname()
	rig.Must(t, err)
	text := strings.NewReplacer("@"+host, "@host", `"`+host+":", `"host:`).Replace(string(data))
	rig.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	rig.Must(t, err)
	_, err = file.WriteString(text + "\n")
	rig.Must(t, err)
	rig.Must(t, file.Close())
}

func TestRecordedHistoriesReplay(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("testdata/histories/*/*.json")
	if err != nil || len(files) < len(runs) {
		t.Fatalf("found only %q (%v)", files, err)
	}
	for _, file := range files {
		if err := replayer().ReplayWorkflowHistoryFromJSONFile(quiet, file); err != nil {
			t.Errorf("%s: %v", file, err)
		}
	}
}

func TestReplayCatchesAReorderedWorkflow(t *testing.T) {
	t.Parallel()
	r := sdkworker.NewWorkflowReplayer()
	r.RegisterWorkflowWithOptions(func(ctx workflow.Context, ref configs.Ref) (run.Progress, error) {
		// Publishing before planning, where the recorded run planned first.
		options := workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: time.Minute})
		if err := workflow.ExecuteActivity(options, activities.Sync).Get(ctx, nil); err != nil {
			return run.Progress{}, err
		}
		return workflows.UpdateCluster(ctx, ref)
	}, workflow.RegisterOptions{Name: run.TypeUpdate})

	err := r.ReplayWorkflowHistoryFromJSONFile(quiet, "testdata/histories/1/settled.json")
	if err == nil || !strings.Contains(err.Error(), "TMPRL1100") {
		t.Errorf("replay returned %v, want the SDK's code for nondeterminism", err)
	}
}

package testsuite

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/rancher"
	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestEachStepShowsInTheQueryOnBothRancherClustersAndInAnEvent(t *testing.T) {
	rig.EachRancher(t, func(t *testing.T, e *rig.Env) {
		c := e.ActiveCluster(t)
		add, update := c.Hold(emulator.PutPool, "np3"), c.Hold(emulator.PutPool, "np2")
		c.Edit(func(spec *api.Spec) {
			scale("np2", 3)(spec)
			spec.NodePools = append(spec.NodePools, sandbox.Pool("np3", 1))
		})

		var messages []string
		for _, step := range []struct {
			hold *emulator.Injection
			text string
		}{{add, "add node pool [np3] (step 1 of 2)"}, {update, "update node pool [np2] (step 2 of 2)"}} {
			want := fmt.Sprintf("Waiting for cluster [%s] to %s", c.Name, step.text)
			c.WaitBothClusters(rig.Updating(want))
			var queried string
			if rig.Must(t, c.Query(run.QueryMessage, &queried)); queried != want {
				t.Errorf("the query answers %q, want %q", queried, want)
			}
			messages = append(messages, want)
			step.hold.Remove()
		}

		c.WaitSettled()
		c.WaitBothClusters(rig.Active())
		if ours := c.Management().Conditions.Get("Updating"); ours.Status != "True" || ours.Message != "" {
			t.Errorf("our condition ends as %+v, want True with no message", ours)
		}
		var events corev1.EventList
		rig.Must(t, e.Kube.List(t.Context(), &events, client.MatchingFields{"involvedObject.name": c.Name}))
		for _, message := range messages {
			if !slices.ContainsFunc(events.Items, func(event corev1.Event) bool { return event.Message == message }) {
				t.Errorf("no Event says %q", message)
			}
		}
	})
}

func TestMirroringLeavesRanchersConditionsAloneAndDoesNotLoop(t *testing.T) {
	rig.EachRancher(t, func(t *testing.T, e *rig.Env) {
		c := e.ActiveCluster(t)
		before := c.Management()
		hold := c.Hold(emulator.PutPool, "np2")
		c.Edit(scale("np2", 3))
		c.WaitBothClusters(rig.Updating(c.WaitMessage("update node pool [np2]")))

		// A loop would write between any two looks, so the versions would never last.
		versions := func() [2]string {
			provisioning, err := e.Rancher.Provisioning(t.Context(), c.Name)
			rig.Must(t, err)
			return [2]string{c.Management().ResourceVersion, provisioning.ResourceVersion}
		}
		last, since := versions(), len(c.Sub.Journal())
		rig.Eventually(t, func() error {
			if now := versions(); now != last {
				last, since = now, len(c.Sub.Journal())
			}
			return rig.Unless(len(c.Sub.Journal()) > since+20,
				"Rancher's clusters have not been left alone for 20 polls of Azure")
		})

		during := c.Management()
		theirs := func(all standin.Conditions) standin.Conditions {
			return slices.DeleteFunc(slices.Clone(all), func(c standin.Condition) bool {
				return strings.HasPrefix(c.Type, "Updat") || c.Type == "NodesCreated"
			})
		}
		if diff := cmp.Diff(theirs(before.Conditions), theirs(during.Conditions)); diff != "" {
			t.Errorf("Rancher's own conditions changed:\n%s", diff)
		}
		if updated := during.Conditions.Get("Updated"); during.Conditions[0].Type != "Updating" ||
			updated.Status != "Unknown" || updated.Message != "" {
			t.Errorf("want ours first and Rancher's Updated as it sets it, got %+v", during.Conditions)
		}
		hold.Remove()
		c.WaitSettled()
	})
}

func TestAMessageThatSomethingElseDropsComesBack(t *testing.T) {
	e := rig.Shared(t, rig.Rancher214)
	c := e.ActiveCluster(t)
	hold := c.Hold(emulator.PutPool, "np2")
	c.Edit(scale("np2", 3))
	want := rig.Updating(c.WaitMessage("update node pool [np2]"))
	c.WaitDashboard(want)

	rig.Must(t, e.Kube.Patch(t.Context(), managementCluster(c.Name), client.RawPatch(types.JSONPatchType,
		[]byte(`[{"op":"test","path":"/status/conditions/0/type","value":"Updating"},{"op":"remove","path":"/status/conditions/0"}]`))))
	c.WaitDashboard(want)
	hold.Remove()
	c.WaitSettled()
}

// The worker's message can reach the starter's watch after the starter's last look at the config.
func TestAMessageThatIsSeenOnlyAfterItsRunHasEndedIsCleared(t *testing.T) {
	e := rig.Shared(t, rig.Rancher214)
	c := e.ActiveCluster(t)
	c.WaitBothClusters(rig.Active())
	worker, err := rancher.New(e.Kubernetes.Config, e.Kube)
	rig.Must(t, err)
	for range 2 { // The first may be cleared by a look that was due anyway.
		rig.Must(t, worker.Mirror(t.Context(), c.Config(), "Waiting for a step that has ended"))
		c.WaitBothClusters(rig.Active())
	}
}

func TestTheProgressQueryHasEveryStepWithItsStateAndTimes(t *testing.T) {
	c := rig.Shared(t, rig.Plain).ActiveCluster(t)
	hold := c.Hold(emulator.PutPool, "")
	c.Edit(func(spec *api.Spec) {
		spec.Tags["team"] = "web"
		spec.NodePools = []api.NodePool{spec.NodePools[0], sandbox.Pool("np3", 1), sandbox.Pool("np4", 1)}
	})
	c.WaitMessage("Waiting for cluster [" + c.Name + "] to add node pool [np3] and add node pool [np4] (steps 2-3 of 4)")

	var progress run.Progress
	rig.Must(t, c.Query(run.QueryProgress, &progress))
	var got []string
	for _, step := range progress.Steps {
		got = append(got, fmt.Sprintf("%s: %s, started %t, ended %t",
			step.Action, step.State, !step.Started.IsZero(), !step.Ended.IsZero()))
	}
	if diff := cmp.Diff([]string{
		"update tags: done, started true, ended true",
		"add node pool [np3]: running, started true, ended false",
		"add node pool [np4]: running, started true, ended false",
		"delete node pool [np2]: pending, started false, ended false",
	}, got); diff != "" {
		t.Error(diff)
	}

	hold.Remove()
	c.WaitSettled()
}

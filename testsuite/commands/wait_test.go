package commands

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestWaitTellsFailureFromTimeoutFromSuccess(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e).withoutTemporal(), e.ActiveCluster(t)
	failScaling(c, markup)
	sh.run(exitFailed, "wait", c.Name).golden("wait-failed")

	hold := c.Hold(emulator.PutPool, "np2")
	sh.run(0, "retry", c.Name)
	sh.run(exitTimedOut, "wait", c.Name, "--timeout", "1s").has("timed out after 1s")
	hold.Remove()
	sh.run(0, "wait", c.Name).has("is settled.")
	if pool, _ := c.Azure().Pool("np2"); pool.Count != 3 || pool.State != "Succeeded" {
		t.Errorf("wait returned while np2 was %+v", pool)
	}

	hold = c.Hold(emulator.DeleteCluster, "")
	c.Delete()
	waiting := rig.Spawn(t, e.Environ(), "wait", c.Name)
	waiting.WaitOutput("to be deleted")
	hold.Remove()
	expectExit(t, waiting, 0).has("is gone.")
}

// With the operator and Rancher stopped, what is normally a moment lasts.
func TestWaitDoesNotTakeAnOldOutcomeForTheNewOne(t *testing.T) {
	t.Parallel()
	e := rig.Private(t, rig.Rancher214.Options())
	sh, stop := shellIn(t, e), e.Operate(t, rig.Operator{})
	settled, failed, blocked := e.ActiveCluster(t), e.ActiveCluster(t), e.NewCluster(t, emulator.Settings{})
	secret := sandbox.Credential(blocked.Secret, blocked.Sub)
	rig.Must(t, e.Kube.Delete(t.Context(), &corev1.Secret{ObjectMeta: secret.ObjectMeta}))
	failScaling(failed, "No capacity.")
	blocked.Create()
	blocked.WaitFailure(api.OutcomeBlocked)
	stop()
	e.Rancher.Stop()
	expectStillWaiting := func(c *rig.Cluster, why string) {
		t.Helper()
		rig.Spawn(t, e.Environ(), "wait", c.Name).WaitOutput(why)
		sh.run(exitTimedOut, "wait", c.Name, "--timeout", "1s")
	}

	sh.run(exitFailed, "wait", blocked.Name)
	rig.Must(t, e.Kube.Create(t.Context(), secret))
	expectStillWaiting(blocked, "to try its changed credential")

	// A worker that may not read the Secret notes no version, and no change of it starts a run.
	blocked.Tamper(`{"attempt":{"secretVersion":null}}`)
	sh.run(exitFailed, "wait", blocked.Name, "--timeout", "1m").has("couldn't find secret")

	// A closed run needs no worker to be read.
	sh.run(0, "status", failed.Name).has("✗ 1. update node pool [np2]")
	sh.run(0, "retry", failed.Name)
	expectStillWaiting(failed, "to plan its update")

	sh.run(0, "wait", settled.Name)
	management := &unstructured.Unstructured{}
	management.SetAPIVersion("management.cattle.io/v3")
	management.SetKind("Cluster")
	management.SetName(settled.Name)
	rig.Must(t, e.Kube.Patch(t.Context(), management,
		client.RawPatch(types.MergePatchType, []byte(`{"spec":{"aksConfig":{"kubernetesVersion":"1.30"}}}`))))
	expectStillWaiting(settled, "to get its edit from Rancher")
}

package commands

import (
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// awaitHistory waits until Temporal's list, which lags, has the fragment at its head.
func awaitHistory(sh shell, name, fragment string) {
	sh.t.Helper()
	rig.Eventually(sh.t, func() error {
		newest := sh.run(0, "history", name, "--limit", "1").stdout
		return rig.Unless(strings.Contains(newest, fragment), "the newest run lacks %q: %s", fragment, newest)
	})
}

func TestHistoryListsEachKindOfEnding(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	failScaling(c, markup)

	hold := c.Hold(emulator.PutPool, "np2")
	c.Annotate(api.AnnotationRetry, "1")
	c.WaitHit(hold)
	awaitHistory(sh, c.Name, "running for")
	rig.Must(t, e.Temporal.Client.CancelWorkflow(t.Context(), c.WorkflowID(), ""))
	c.WaitFailure(api.OutcomeStopped, "cancelled")

	c.Annotate(api.AnnotationRetry, "2")
	c.WaitMessage("update node pool [np2] (step 1 of 1): the pool is still Scaling")
	rig.Must(t, e.Temporal.Client.TerminateWorkflow(t.Context(), c.WorkflowID(), "", "by a test"))
	c.WaitFailure(api.OutcomeStopped, "terminated")
	awaitHistory(sh, c.Name, "terminated")

	sh.run(0, "history", c.Spec.ClusterName).golden("history")
	sh.run(0, "history", c.Name, "--limit", "1", "-o", "json").golden("history-json")
	sh.withoutTemporal().run(exitError, "history", c.Name).has("no answer from Temporal at 127.0.0.1:1")
}

func TestHistoryOutlivesTheConfig(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	c := e.ActiveCluster(t)
	c.Delete()
	c.WaitGone()
	shellIn(t, e).run(exitError, "history", c.Spec.ClusterName).has("Name a deleted config as namespace/name")
	awaitHistory(shellIn(t, e), rig.Namespace+"/"+c.Name, "✓ 1. delete the cluster")
}

package commands

import (
	"fmt"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func heldCluster(t *testing.T, e *rig.Env) *rig.Cluster {
	t.Helper()
	c := e.ActiveCluster(t)
	c.Annotate(api.AnnotationApproval, "required")
	c.Edit(threeSteps)
	c.WaitOutcome(api.OutcomeWaiting)
	c.Forget()
	return c
}

func TestApproveShowsTheStepsAndAsks(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), heldCluster(t, e)
	sh.piping("y\n").run(exitError, "approve", c.Name).golden("approve-in-a-pipe")
	answer := func(keys string, code int) {
		t.Helper()
		tty := sh.onTerminal("approve", c.Name)
		tty.await("delete node pool [np2]")
		tty.await("Approve? [y/N]")
		tty.press(keys)
		tty.expectExit(code)
	}
	answer("\n", exitError)
	answer("\x03", 130)
	if value, set := c.Config().Annotations[api.AnnotationApprove]; set {
		t.Fatalf("%q was approved without a yes", value)
	}

	answer("y\n", 0)
	c.WaitSettled()
	c.ExpectWrites("PutCluster", "DeletePool np2")
	sh.run(0, "approve", c.Name, "--yes").has("has no steps that wait")
}

func TestAHashApprovesOnlyTheStepsThatWereReviewed(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), heldCluster(t, e)
	hash := func() string {
		type plans struct {
			Items []struct{ Hold struct{ Hash string } }
		}
		return decode[plans](sh.run(0, "plan", c.Name, "-o", "json")).Items[0].Hold.Hash
	}
	reviewed := hash()
	c.Edit(func(spec *api.Spec) { rig.Pool(spec, "np1").OrchestratorVersion = "1.30.0" })
	sh.run(exitError, "approve", c.Name, "--yes", "--hash", reviewed).has("nothing was approved")
	c.WaitOutcome(api.OutcomeWaiting)
	c.ExpectWrites()

	sh.run(0, "approve", c.Name, "--hash", hash()).golden("approve")
	c.WaitSettled()
	sh.run(exitError, "approve", c.Name, "--hash", reviewed).has("holds no steps")
}

func TestOnlyApproveNowOverridesTheWindow(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), heldCluster(t, e)
	c.Annotate(api.AnnotationWindow, fmt.Sprintf("0 %d * * * for 1h in UTC", time.Now().UTC().Add(12*time.Hour).Hour()))

	sh.run(0, "approve", c.Name, "--yes").has("The steps start when the maintenance window opens")
	c.WaitMessage("the maintenance window opens")
	sh.run(0, "approve", c.Name).has("Add --now")
	c.ExpectWrites()

	sh.run(0, "approve", c.Name, "--yes", "--now").has("Approved.\n")
	c.WaitSettled()
}

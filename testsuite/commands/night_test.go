package commands

import (
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// failUpgrade leaves np2 half upgraded.
func failUpgrade(c *rig.Cluster) {
	c.Sub.Inject(emulator.Fault{
		Effect: emulator.FailOperation, Kind: emulator.PutPool, Times: 1, Code: "UpgradeFailed",
		Message: "The drain failed.",
	})
	c.Edit(upgradeNP2)
	c.WaitFailure(api.OutcomeRefused, "The drain failed")
	c.Forget()
}

func upgradeNP2(spec *api.Spec) {
	spec.KubernetesVersion, rig.Pool(spec, "np2").OrchestratorVersion = "1.30.6", "1.30.6"
}

func TestAbortShowsWhatWillBeHalfDoneAndAsks(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, busy, idle := shellIn(t, e), e.ActiveCluster(t), e.ActiveCluster(t)
	selector := label(t, busy, idle)
	drain := busy.Hold(emulator.PutPool, "np2")
	idle.Hold(emulator.PutPool, "gpu")
	idle.AddForeignPool("gpu")
	busy.Edit(upgradeNP2)
	busy.WaitHit(drain)
	busy.WaitMessage("step 2 of 2")

	sh.run(0, "abort", "-l", selector, "--dry-run").golden("abort")
	sh.run(exitError, "abort", busy.Name).has("nothing was changed", "--yes")
	sh.run(exitFailed, "rollback", busy.Name, "--pool", "np2", "--yes").has("is Upgrading in Azure", "aksflow abort")
	tty := sh.onTerminal("abort", "-l", selector)
	tty.await("Go ahead with 1 cluster? [y/N]")
	tty.press("y\n")
	tty.expectExit(0)

	busy.WaitFailure(api.OutcomeStopped, "the update was aborted")
	busy.ExpectWrites("PutCluster", "PutPool np2", "Abort np2")
	idle.ExpectWrites()
	sh.run(0, "plan", busy.Name).golden("plan-aborted")
	sh.run(0, "approve", busy.Name).has("They wait for aksflow retry")
}

func TestRollbackSaysWhatCannotGoBackBeforeAnyWrite(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	failUpgrade(c)
	before := c.Config().Generation

	sh.run(exitError, "rollback", c.Name).has("name the node pool with --pool")
	sh.run(exitFailed, "rollback", c.Name, "--pool", "np1,np2,np7", "--yes").golden("rollback-refused")
	sh.run(0, "rollback", c.Name, "--pool", "np2", "--dry-run", "-o", "json").has(`"kind": "RollBackPool"`)
	if c.Reread(); c.Config().Generation != before {
		t.Fatal("the spec was edited")
	}
	sh.run(0, "rollback", c.Name, "--pool", "np2", "--yes").golden("rollback")
	c.Reread()
	c.WaitSettled()
	c.ExpectWrites("PutPool np2")
}

func TestAFailureIsListedWhateverElseWaits(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	selector := label(t, c)
	failUpgrade(c)
	c.Annotate(api.AnnotationApproval, "required")
	c.Annotate(api.AnnotationWindow, "0 0 29 2 * for 1m in UTC")
	sh.run(0, "pause", c.Name)
	c.Reread()
	c.WaitFailure(api.OutcomeRefused, "The drain failed")
	sh.run(0, "status", "--failed", "-l", selector).has("refused,paused", "The drain failed")

	sh.run(0, "resume", c.Name)
	sh.run(0, "retry", c.Name)
	c.Reread()
	c.WaitMessage("to drain and upgrade node pool [np2] again: this needs approval")
	c.WaitOutcome(api.OutcomeWaiting)
	sh.run(0, "status", "--failed", "-l", selector).has("The drain failed")
	page := sh.run(0, "status", c.Name)
	if page.has("The drain failed", "this needs approval", "Window:", " 29 Feb "); strings.Contains(page.stdout,
		"Next try") {
		t.Errorf("an approval is missing, and yet:\n%s", page.stdout)
	}
	c.ExpectWrites()
}

func TestStatusAndPlanSayWhatIsStoppedOrFailedInAzure(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, stopped, failed := shellIn(t, e), e.ActiveCluster(t), e.ActiveCluster(t)
	selector := label(t, stopped, failed)
	rig.Must(t, stopped.Sub.StopCluster(stopped.Spec.ResourceGroup, stopped.Spec.ClusterName))
	failed.Sub.Inject(emulator.Fault{Effect: emulator.FailOperation})
	failed.AddForeignPool("gpu")

	sh.run(0, "plan", "-l", selector, "--exit-code").golden("plan-unhealthy")
	sh.run(exitChanges, "plan", "-l", selector, "--count-drift")
	for _, c := range []*rig.Cluster{stopped, failed} {
		c.Annotate(api.AnnotationApproval, "required")
		c.WaitSettled()
	}
	sh.run(0, "status", "-l", selector).has("the cluster is stopped", "node pool [gpu] has failed in Azure")
}

func TestResumeLeavesAnOlderPauseAloneOrAsks(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, older, other := shellIn(t, e), e.ActiveCluster(t), e.ActiveCluster(t)
	selector := label(t, older, other)
	sh.run(0, "pause", older.Name, "--reason", "load test "+markup)
	sh.run(0, "pause", "-l", selector, "--reason", "INC-4711").has("is paused (load test", "is paused (INC-4711)")
	sh.run(0, "status", other.Name).has("Paused for:     INC-4711")

	sh.run(exitError, "resume", "-l", selector).has("(load test", "(INC-4711)", "nothing was resumed",
		"--reason or --yes")
	sh.run(0, "resume", "-l", selector, "--reason", "INC-4711").has("stays paused (load test",
		"is resumed. It was paused for: INC-4711")
	older.Reread()
	other.Reread()
	if paused, left := older.Config().Annotations[api.AnnotationPaused], other.Config().Annotations; paused != "true" ||
		left[api.AnnotationPaused]+left[api.AnnotationPauseReason] != "" {
		t.Errorf("the older pause is %q, and the other cluster has %v", paused, policy.Controls(left))
	}
}

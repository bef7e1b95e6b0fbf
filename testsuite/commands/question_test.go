package commands

import (
	"net/http"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// A command may wait at its question for hours, while colleagues, runs and Azure go on.

// ask starts a command, and leaves it at its question.
func (s shell) ask(args ...string) *terminal {
	s.t.Helper()
	tty := s.onTerminal(args...)
	tty.await("[y/N]")
	return tty
}

// agree answers yes, and checks how the command ends.
func (tty *terminal) agree(code int, fragments ...string) {
	tty.t.Helper()
	tty.press("y\n")
	tty.expectExit(code)
	rig.ExpectText(tty.t, tty.Output(), fragments...)
}

// land runs a command without a question, and waits until its change has settled.
func (s shell) land(c *rig.Cluster, command string, flags ...string) {
	s.t.Helper()
	s.run(0, append([]string{command, c.Name, "--yes"}, flags...)...)
	c.Reread()
	c.WaitEnd(api.OutcomeSettled)
}

func TestAStopThatWaitedKeepsAColleaguesStart(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	sh.land(c, "set", "--add-pool", "gpu", "--vm-size", "Standard_DS2_v2")
	sh.land(c, "stop", "--pool", "gpu")

	tty := sh.ask("stop", c.Name, "--pool", "np2")
	sh.land(c, "start", "--pool", "gpu")
	c.Forget()
	tty.agree(0)
	c.Reread()
	c.WaitEnd(api.OutcomeSettled)
	c.ExpectWrites("PutPool np2")
}

func TestASetThatWaitedKeepsAColleaguesEdits(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t)

	tty := sh.ask("set", c.Name, "--setting", "cluster.sku.tier=Standard", "--policy",
		"freeze=2098-01-01..2098-01-02 in UTC")
	sh.land(c, "set", "--setting", "pools.np2.tags.team=shop", "--policy", "freeze=2099-01-01..2099-01-02 in UTC")
	tty.agree(0)
	c.Reread()
	rig.ExpectText(t, c.Config().Annotations[api.AnnotationSettings], "tier: Standard", "team: shop")
	rig.ExpectText(t, c.Config().Annotations[api.AnnotationFreeze], "2098-01-01", "2099-01-01")
}

func TestAChangeThatWaitedIsNotMadeOnceAzureWouldGetOtherSteps(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t)

	tty := sh.ask("set", c.Name, "--pool", "np2", "--count", "3")
	c.ScaleInPortal("np2", 9)
	tty.agree(exitError, "has changed since it was shown")
	c.Reread()
	c.WaitEnd(api.OutcomeSettled)
	c.ExpectCount("np2", 9)
}

func TestAnAbortThatWaitedLeavesALaterUpgradeAlone(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	scaling := startScaling(c)

	tty := sh.ask("abort", c.Name)
	upgrade := moveOnToAnUpgrade(c, scaling)
	tty.agree(exitError, "has changed since it was shown")
	expectNoAbort(c, upgrade)
}

func TestAnAbortThatWaitedIsForTheWholeUpdateThatItShowed(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	controlPlane, drain := c.Hold(emulator.PutCluster, ""), c.Hold(emulator.PutPool, "np2")
	c.Edit(upgradeNP2)
	c.WaitHit(controlPlane)

	tty := sh.ask("abort", c.Name)
	controlPlane.Remove()
	c.WaitHit(drain)
	tty.agree(0)
	c.WaitFailure(api.OutcomeStopped, "the update was aborted")
}

func TestARetryThatWaitedRunsNoOtherStep(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	selector := label(t, c)
	failScaling(c, "No capacity.")

	tty := sh.ask("retry", "-l", selector)
	c.InPortal(http.MethodDelete, "/agentPools/np2", "")
	tty.agree(exitError, "has changed since it was shown")
	expectNoAnnotation(t, c, api.AnnotationRetry)
}

func TestAnApprovalThatWaitedDoesNotReplaceALaterOne(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), heldCluster(t, e)

	tty := sh.ask("approve", c.Name)
	controlPlane := c.Hold(emulator.PutCluster, "")
	c.Edit(func(spec *api.Spec) { rig.Pool(spec, "np1").OrchestratorVersion = "1.30.0" })
	sh.run(0, "approve", c.Name, "--yes")
	c.WaitHit(controlPlane)
	tty.agree(exitError)
	controlPlane.Remove()
	c.Reread()
	c.WaitEnd(api.OutcomeSettled)
}

func TestAResumeThatWaitedLeavesALaterPauseAlone(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, first, second := shellIn(t, e), e.ActiveCluster(t), e.ActiveCluster(t)
	selector := label(t, first, second)
	sh.run(0, "pause", first.Name, "--reason", "load test")
	sh.run(0, "pause", second.Name, "--reason", "audit")

	tty := sh.ask("resume", "-l", selector)
	sh.run(0, "pause", first.Name, "--reason", "INC-4711")
	tty.agree(exitError, "has changed since it was shown")
	sh.run(0, "status", first.Name).has("INC-4711")
	expectNoAnnotation(t, second, api.AnnotationPaused)
}

// startScaling leaves an update running in Azure, until the result is removed.
func startScaling(c *rig.Cluster) *emulator.Injection {
	scaling := c.Hold(emulator.PutPool, "np2")
	c.Edit(scale("np2", 3))
	c.WaitHit(scaling)
	return scaling
}

// moveOnToAnUpgrade lets that update settle, and leaves another running.
func moveOnToAnUpgrade(c *rig.Cluster, scaling *emulator.Injection) *emulator.Injection {
	scaling.Remove()
	c.WaitSettled()
	c.Forget()
	upgrade := c.Hold(emulator.PutCluster, "")
	c.Edit(upgradeNP2)
	c.WaitHit(upgrade)
	return upgrade
}

func expectNoAbort(c *rig.Cluster, upgrade *emulator.Injection) {
	upgrade.Remove()
	c.Reread()
	c.WaitEnd(api.OutcomeSettled)
	c.ExpectWrites("PutCluster", "PutPool np2")
}

func expectNoAnnotation(t *testing.T, c *rig.Cluster, name string) {
	t.Helper()
	c.Reread()
	if value, set := c.Config().Annotations[name]; set {
		t.Errorf("the config has %s=%s", name, value)
	}
}

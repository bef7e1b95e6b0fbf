package commands

import (
	"net/http"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// A command acts on what its author named and was shown, and on nothing else.

func TestRetryingSeveralClustersShowsWhatWouldDrainAndAsks(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	selector := label(t, c)
	failUpgrade(c)

	sh.run(exitError, "retry", "-l", selector).has("drain and upgrade node pool [np2] again",
		"nothing was changed", "--yes")
	sh.run(0, "retry", "-l", selector, "--dry-run").has("rolls nodes")
	sh.run(0, "retry", c.Name, "--dry-run").has("rolls nodes")

	tty := sh.onTerminal("retry", "-l", selector)
	tty.await("[y/N]")
	c.ExpectWrites()
	c.Sub.Inject(emulator.Fault{
		Effect: emulator.FailOperation, Kind: emulator.PutPool, Times: 1, Code: "UpgradeFailed", Message: "It failed anew.",
	})
	c.Annotate(api.AnnotationRetry, "a colleague's")
	c.WaitFailure(api.OutcomeRefused, "It failed anew")
	tty.press("y\n")
	tty.await("has changed since it was shown")
	tty.expectExit(exitError)

	sh.run(0, "retry", "-l", selector, "--yes")
	c.Reread()
	c.WaitSettled()
	c.ExpectWrites("PutPool np2", "PutPool np2")
}

func TestNodeImagesThatAreAskedForWithAPoolAreForThatPoolAlone(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	c.Sub.Configure(func(s *emulator.Settings) { s.LatestNodeImage = "AKSUbuntu-2204gen2containerd-202612.01.0" })

	sh.run(0, "set", c.Name, "--pool", "np2", "--count", "3", "--node-image", "--yes")
	c.Reread()
	c.WaitSettled()
	c.ExpectWrites("PutPool np2", "UpgradeNodeImage np2")
}

func TestARolloutLeavesAloneAClusterThatHasTakenAMembersName(t *testing.T) {
	s := newStaged(t, rig.Plain, 2)
	prod := s.clusters[1]
	s.rollout(0, "start", "--tag", "owner=ops", "--stage", "env=dev", "--stage", "env=prod", "--approval", "--yes")
	s.reaches(v1alpha1.Waiting, "needs approval")
	prod.Delete()
	prod.WaitGone()
	prod.Create()
	prod.WaitSettled()
	prod.Forget()

	s.rollout(0, "approve", "--yes")
	rig.Eventually(t, func() error {
		status := s.Rollout(t, s.name).Status
		return rig.Unless(status.Done == 2 || strings.Contains(status.Message, "another config has taken its name"),
			"the rollout is at: %s", status.Message)
	})
	prod.ExpectWrites()
}

func TestAnUndoHalfWayRaisesNoVersion(t *testing.T) {
	s := newStaged(t, rig.Plain, 1)
	c := s.clusters[0]
	first := c.Hold(emulator.PutCluster, "")
	s.rollout(0, "start", "--kubernetes", "1.31", "--stage", "env=prod", "--yes")
	c.WaitHit(first)
	s.run(0, "pause", c.Name)
	first.Remove()
	c.Reread()
	c.WaitEnd(api.OutcomeWaiting)

	s.rollout(0, "undo", "--yes").has("it stays at 1.30.14")
	rig.Eventually(t, func() error {
		c.Reread()
		return rig.Unless(rig.Pool(&c.Spec, "np2").OrchestratorVersion == "1.29.0", "the undo has not edited the spec")
	})
	s.run(0, "resume", c.Name)
	c.Reread()
	c.WaitEnd(api.OutcomeSettled)
	c.ExpectWrites("PutCluster")
}

func TestARollbackHalfWayTakesBackWhatHasNotBegun(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	c.Sub.Inject(emulator.Fault{Effect: emulator.FailOperation, Kind: emulator.PutPool, Times: 1, Code: "UpgradeFailed"})
	sh.run(0, "upgrade", c.Name, "--to", "1.33", "--yes")
	c.Reread()
	c.WaitEnd(api.OutcomeRefused)
	c.Forget()

	sh.run(0, "rollback", c.Name, "--pool", "np1", "--yes").has("the control plane stays at 1.32.9")
	c.Reread()
	c.WaitSettled()
	c.ExpectWrites("PutPool np1")
}

func TestAddingAFreezeKeepsTheOthersAndAPreviewNamesWhatItLoosens(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	c.Annotate(api.AnnotationFreeze, "2020-01-01..2098-01-01 in UTC")
	c.Annotate(api.AnnotationDeletion, "protect")

	sh.run(0, "set", c.Name, "--kubernetes", "1.30", "--policy", "freeze=2099-12-20..2100-01-03 in UTC", "--yes")
	c.Reread()
	c.WaitEnd(api.OutcomeWaiting)
	c.ExpectWrites()

	sh.run(0, "set", c.Name, "--policy", "freeze=none", "--policy", "deletion=orphan", "--dry-run").
		has("this loosens the safeguard freeze", "this loosens the safeguard deletion, from protect to orphan")
}

func TestPowerAndPoliciesWorkWhileADeletionIsRefused(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	c.Annotate(api.AnnotationDeletion, "protect")
	c.Annotate(api.AnnotationPower, "stopped")
	c.WaitEnd(api.OutcomeSettled)
	c.Delete()
	c.WaitOutcome(api.OutcomeRefused)

	sh.run(0, "start", c.Name, "--yes").has("start the cluster")
	c.Reread()
	c.WaitEnd(api.OutcomeRefused)
	sh.run(exitFailed, "set", c.Name, "--tag", "a=b", "--yes").has("being deleted")
	sh.run(0, "set", c.Name, "--policy", "deletion=orphan", "--yes")
	c.WaitGone()
	c.ExpectWrites("StopCluster", "StartCluster")
}

func TestAChangeForEveryPoolDoesNotBringBackOneThatWasDeletedInAzure(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	c.InPortal(http.MethodDelete, "/agentPools/np2", "")

	sh.run(0, "upgrade", c.Name, "--to", "1.30", "--yes")
	sh.run(0, "set", c.Name, "--pools-of-size", "Standard_DS2_v2", "--count", "3",
		"--setting", "pools.*.tags.team=shop", "--yes")
	c.Reread()
	c.WaitEnd(api.OutcomeSettled)
	c.ExpectPools("np1")
}

package lifecycle_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// One request drains a pool once.

func upgradeNP2(s *api.Spec) { rig.Pool(s, "np2").OrchestratorVersion = "1.30.6" }

// startAhead starts a cluster whose control plane is one version ahead of its pools.
func (c *cluster) startAhead() {
	c.t.Helper()
	c.start()
	c.apply(controlPlaneAt("1.30.6"), "PutCluster")
	c.Forget()
}

func TestADrainThatKeepsFailingIsSentTwiceAndThenWaitsForAPerson(t *testing.T) {
	eachVariant(t, rig.InProcess, map[string]emulator.Fault{
		"an internal error": {Effect: emulator.FailOperation, Code: "InternalOperationError"},
		"a quota":           {Effect: emulator.FailOperation, Code: "QuotaExceeded"},
		"a passing error":   {Effect: emulator.FailOperation, Code: "RetryableError"},
		"Canceled":          {Effect: emulator.PreemptOperation},
	}, func(t *testing.T, c *cluster, fault emulator.Fault) {
		c.startAhead()
		fault.Kind = emulator.PutPool
		failing := c.Sub.Inject(fault)
		sentTwice := func() (hash string) {
			rig.Eventually(t, func() error {
				if len(c.Writes()) > 2 {
					t.Fatalf("the writes are %q", c.Writes())
				}
				return rig.Unless(len(c.Writes()) == 2 && c.Attempt().Outcome == api.OutcomeWaiting, "it does not wait: %q, %s",
					c.Writes(), c.Attempt().Failure)
			})
			hash = c.waitForPerson("has failed twice", "drain and upgrade node pool [np2] again")
			c.Forget()
			return hash
		}

		c.Edit(upgradeNP2)
		c.Annotate(api.AnnotationApprove, sentTwice())
		sentTwice()
		failing.Remove()
		c.retry()
		c.WaitSettled()
		c.ExpectWrites("PutPool np2")
	})
}

func TestARetryThatIsGivenDuringADrainDoesNotSendItAgain(t *testing.T) {
	eachAzure(t, rig.InProcess, func(_ *testing.T, c *cluster) {
		c.startAhead()
		draining := c.Hold(emulator.PutPool, "np2")
		c.failOnce(emulator.PutPool, "np2", "UpgradeFailed", drainFailure)
		c.Edit(upgradeNP2)
		c.WaitHit(draining)

		c.retry()
		draining.Remove()
		c.WaitEnd(api.OutcomeRefused)
		c.ExpectWrites("PutPool np2")

		c.retry()
		c.WaitSettled()
	})
}

func TestARetryDuringAPauseIsNotAboutALaterFailure(t *testing.T) {
	oneAzure(t, rig.InProcess, rig.Plain, func(_ *testing.T, c *cluster) {
		c.startAhead()
		c.Annotate(api.AnnotationPaused, "true")
		c.Edit(setTag("team", "shop"))
		c.retry()
		c.WaitEnd(api.OutcomeWaiting)
		c.failInPortal()

		c.Annotate(api.AnnotationPaused, "")
		c.WaitEnd(api.OutcomeSettled)
		c.ExpectWrites("PatchTags")
	})
}

func TestARetryOfAFailureBringsBackNoPoolThatWasDeleted(t *testing.T) {
	oneAzure(t, rig.InProcess, rig.Plain, func(_ *testing.T, c *cluster) {
		c.start()
		c.InPortal(http.MethodDelete, "/agentPools/np2", "")
		c.failOnce(emulator.PutPool, "np1", "ScaleFailed", "")
		c.Edit(scale("np1", 2))
		c.WaitEnd(api.OutcomeRefused)

		c.retry()
		c.WaitEnd(api.OutcomeSettled)
		c.ExpectWrites("PutPool np1", "PutPool np1")
	})
}

func TestNoPrintedUndoGoesForward(t *testing.T) {
	eachVariant(t, rig.InProcess, map[string]string{"at the last version": "1.30", "half-way": "1.33"},
		func(t *testing.T, c *cluster, to string) {
			c.start()
			c.failOnce(emulator.PutPool, "np1", "UpgradeFailed", drainFailure)
			c.Edit(everythingAt(to))

			if failure := c.WaitFailure(api.OutcomeRefused, drainFailure); strings.Contains(failure, "aksflow undo") {
				t.Errorf("no patch takes a begun upgrade back, and yet: %s", failure)
			}
		})
}

func TestAnApprovalEndsWhenPoolsAreToBeUpgradedTogether(t *testing.T) {
	oneAzure(t, rig.InProcess, rig.Plain, func(_ *testing.T, c *cluster) {
		c.startAhead()
		c.Annotate(api.AnnotationApproval, "required")
		c.Annotate(api.AnnotationWindow, closedWindow())
		c.Edit(poolsAt("1.30.6"))
		c.Annotate(api.AnnotationApprove, c.WaitHeld().Hash)
		c.WaitMessage("the maintenance window opens")

		c.Annotate(api.AnnotationPoolUpgrades, "parallel")
		c.waitForPerson("", "upgrade node pool [np1]", "upgrade node pool [np2]")
	})
}

func TestStrictSafeguardsHoldAnyStepThatRemovesNodes(t *testing.T) {
	oneAzure(t, rig.InProcess, rig.Plain, func(_ *testing.T, c *cluster) {
		scale("np2", 30)(&c.Spec)
		c.startNeedingApproval()
		c.Annotate(api.AnnotationSafeguards, "strict")

		for _, edit := range []func(*api.Spec){scale("np2", 1), autoscale("np2", 1, 3)} {
			c.Edit(edit)
			c.waitForPerson("", "update node pool [np2]")
		}
		c.ExpectWrites()
	})
}

func TestAFailedScaleDownIsNotSentAgainByAnEditOfSomethingElse(t *testing.T) {
	eachAzure(t, rig.InProcess, func(_ *testing.T, c *cluster) {
		c.start()
		c.failOnce(emulator.PutPool, "np2", "UpgradeFailed", "A pod could not be evicted.")
		c.Edit(scale("np2", 1))
		c.WaitEnd(api.OutcomeRefused)

		c.Edit(setTag("team", "shop"))
		c.WaitEnd(api.OutcomeRefused)
		c.ExpectWrites("PutPool np2", "PatchTags")
		c.retry()
		c.WaitSettled()
	})
}

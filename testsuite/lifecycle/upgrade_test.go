package lifecycle_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// versionsSent returns the version in each write to a pool, or to the cluster for "".
func (c *cluster) versionsSent(pool string) []string {
	c.t.Helper()
	var versions []string
	for _, write := range c.Sub.Writes() {
		if write.Pool == pool && (write.Kind == emulator.PutCluster || write.Kind == emulator.PutPool) {
			var body struct {
				Properties struct{ KubernetesVersion, OrchestratorVersion string }
			}
			rig.Must(c.t, json.Unmarshal(write.Body, &body))
			versions = append(versions, body.Properties.KubernetesVersion+body.Properties.OrchestratorVersion)
		}
	}
	return versions
}

func (c *cluster) expectVersionsSent(pool string, want ...string) {
	c.t.Helper()
	if got := c.versionsSent(pool); !slices.Equal(got, want) {
		c.t.Errorf("the versions sent for %q are %q, want %q", pool, got, want)
	}
}

func TestTheControlPlaneAndThenThePoolsAreUpgraded(t *testing.T) {
	eachOrigin(t, rig.InProcess, func(t *testing.T, c *cluster) {
		c.start()
		c.apply(controlPlaneAt("1.30.6"), "PutCluster")
		expectEqual(t, "the node rolls of np1", c.AzurePool("np1").NodeRolls, 0)
		c.apply(poolsAt("1.30.6"), "PutPool np1", "PutPool np2")
	})
}

func TestTheControlPlaneGoesFirst(t *testing.T) {
	eachAzure(t, rig.InProcess, func(t *testing.T, c *cluster) {
		c.start()
		c.then("before all pools", func() {
			c.apply(everythingAt("1.30.6"), "PutCluster", "PutPool np1", "PutPool np2")
		})
		c.then("before a new pool at its version", func() {
			newer := editPool("np3", func(p *api.NodePool) { p.OrchestratorVersion = "1.31.8" })
			c.apply(together(controlPlaneAt("1.31.8"), addPool("np3"), newer), "PutCluster", "PutPool np3")
			expectEqual(t, "the node rolls of np3", c.AzurePool("np3").NodeRolls, 0)

			// The pool's step needs one reading of its own, and must not sit out further polls.
			journal := c.Sub.Journal()
			start := slices.IndexFunc(journal, func(e emulator.Entry) bool {
				return e.Kind == emulator.PutPool && e.Pool == "np3"
			})
			var readings int
			for _, entry := range slices.Backward(journal[:start]) {
				if entry.Kind == emulator.GetOperation {
					break
				} else if entry.Kind == emulator.GetCluster {
					readings++
				}
			}
			if readings > 2 {
				t.Errorf("the cluster was read %d times between the end of its upgrade and the start of the pool", readings)
			}
		})
	})
}

func TestPoolsAreUpgradedSideBySideUnderThatPolicy(t *testing.T) {
	eachAzure(t, rig.InProcess, func(_ *testing.T, c *cluster) {
		c.start()
		c.Annotate(api.AnnotationPoolUpgrades, "parallel")
		first, second := c.Hold(emulator.PutPool, "np1"), c.Hold(emulator.PutPool, "np2")
		c.save(everythingAt("1.30.6"))
		c.WaitHit(first)
		c.WaitHit(second)
		first.Remove()
		second.Remove()
		c.WaitSettled()
		c.ExpectWrites("PutCluster", "PutPool np1 + PutPool np2")
	})
}

func TestVersionAutoscalingAndCountChangeTogetherOnTwoPools(t *testing.T) {
	eachAzure(t, rig.InProcess, func(_ *testing.T, c *cluster) {
		autoscale("np2", 1, 3)(&c.Spec)
		c.start()
		fixed := editPool("np2", func(p *api.NodePool) {
			p.EnableAutoScaling, p.MinCount, p.MaxCount = new(false), nil, nil
		})
		c.apply(together(everythingAt("1.30.6"), autoscale("np1", 2, 4), scale("np1", 2), fixed, scale("np2", 5)),
			"PutCluster", "PutPool np1 + PutPool np2", "PutPool np1", "PutPool np2")
	})
}

func TestAnUpgradeAskedForWhileAPoolIsBeingAddedFollowsIt(t *testing.T) {
	eachOrigin(t, rig.InProcess, func(_ *testing.T, c *cluster) {
		c.start()
		adding := c.Hold(emulator.PutPool, "np3")
		c.save(addPool("np3"))
		c.WaitHit(adding)
		c.save(controlPlaneAt("1.30.6"))
		c.WaitDelivered()
		adding.Remove()
		c.WaitSettled()
		c.ExpectWrites("PutPool np3", "PutCluster")
		c.ExpectPhases(api.PhaseActive, api.PhaseUpdating, api.PhaseActive)
	})
}

func TestAMinorVersionIsMetByAnyOfItsPatches(t *testing.T) {
	t.Parallel()
	for _, running := range []string{"1.33.2", "1.33.5"} {
		t.Run(running, func(t *testing.T) {
			oneAzure(t, rig.InProcess, rig.Rancher215, func(_ *testing.T, c *cluster) {
				everythingAt(running)(&c.Spec)
				c.start()
				c.apply(everythingAt("1.33"))
				c.ExpectPhases(api.PhaseActive)
			})
		})
	}
}

func TestAFailedUpgradeIsSentAgainAlthoughAzureShowsItsVersion(t *testing.T) {
	eachAzure(t, rig.InProcess, func(t *testing.T, c *cluster) {
		c.start()
		failPool := func(t *testing.T, version string) {
			c.failOnce(emulator.PutPool, "np2", "UpgradeFailed", drainFailure)
			c.save(everythingAt(version))
			c.waitError(api.OutcomeRefused, "upgrade node pool [np2]", "UpgradeFailed", drainFailure)
			c.expectInAzure("/agentPools/np2",
				`{"properties":{"orchestratorVersion":"`+version+`", "provisioningState":"Failed"}}`)
			expectEqual(t, "the phase", c.Config().Status.Phase, api.PhaseUpdating)
			c.Forget()
		}
		c.then("on a retry", func() {
			failPool(t, "1.30.6")
			c.retry()
			c.WaitSettled()
			c.ExpectWrites("PutPool np2")
		})
		c.then("with an edit of that pool, and no other", func() {
			failPool(t, "1.31.8")
			c.save(scale("np1", 2))
			c.waitError(api.OutcomeRefused, drainFailure)
			c.ExpectWrites("PutPool np1")
			c.apply(scale("np2", 3), "PutPool np2")
		})
		c.then("for the control plane too", func() {
			c.failOnce(emulator.PutCluster, "", "UpgradeFailed", drainFailure)
			c.save(controlPlaneAt("1.32.7"))
			c.waitError(api.OutcomeRefused, "upgrade the control plane", drainFailure)
			c.retry()
			c.WaitSettled()
			c.ExpectWrites("PutCluster", "PutCluster")
			expectEqual(t, "the cluster's state", c.Azure().State, "Succeeded")
		})
	})
}

func TestFourMinorVersionsLandFromOneEditWithTheFewestNodeRolls(t *testing.T) {
	eachAzure(t, rig.InProcess, func(t *testing.T, c *cluster) {
		everythingAt("1.30.6")(&c.Spec)
		c.start()
		c.save(everythingAt("1.34.2"))
		c.WaitSettled()

		// A pool may lag by three minor versions, so it moves once on the way and once at the end.
		strides := []string{"1.33.5", "1.34.2"}
		catchUp := []string{"PutPool np1", "PutPool np2"}
		if c.settings.RefusePoolVersionJumps {
			strides = []string{"1.31.13", "1.32.9", "1.33.5", "1.34.2"}
			catchUp = slices.Concat(slices.Repeat(catchUp[:1], 3), slices.Repeat(catchUp[1:], 3))
		}
		c.ExpectWrites(slices.Concat([]string{"PutCluster", "PutCluster", "PutCluster"}, catchUp,
			[]string{"PutCluster", "PutPool np1", "PutPool np2"})...)
		c.expectVersionsSent("", "1.30.6", "1.31.13", "1.32.9", "1.33.5", "1.34.2")
		for _, pool := range []string{"np1", "np2"} {
			c.expectVersionsSent(pool, strides...)
			expectEqual(t, "the node rolls of "+pool, c.AzurePool(pool).NodeRolls, len(strides))
		}
		c.ExpectPhases(api.PhaseActive, api.PhaseUpdating, api.PhaseActive)
	})
}

func TestAnUpgradeThatWouldLeaveAForeignPoolTooFarBehindIsRefused(t *testing.T) {
	oneAzure(t, rig.InProcess, rig.Rancher215, func(_ *testing.T, c *cluster) {
		c.start()
		c.AddForeignPool("gpu")
		c.save(everythingAt("1.33.5"))
		c.waitError(api.OutcomeRefused, "node pool [gpu] would be more than 3 minor versions behind")
		c.ExpectWrites()
	})
}

func TestAClusterOnAnUpgradeChannelMovesWithItsPoolsAndItsSpotPoolAfterwards(t *testing.T) {
	eachAzure(t, rig.InProcess, func(t *testing.T, c *cluster) {
		c.startImported(`{"properties":{"autoUpgradeProfile":{"upgradeChannel":"patch"}, "agentPoolProfiles":[
			{"name":"np1", "mode":"System"}, {"name":"spot", "mode":"User", "scaleSetPriority":"Spot"}]}}`)
		c.then("the control plane alone is refused", func() {
			c.save(controlPlaneAt("1.30.6"))
			c.waitError(api.OutcomeRefused, "auto-upgrade channel", "node pool [np1]")
			c.ExpectWrites()
		})
		c.then("everything together lands", func() {
			c.apply(everythingAt("1.30.6"), "PutCluster", "PutPool spot")
			expectEqual(t, "the node rolls of np1", c.AzurePool("np1").NodeRolls, 1)
			expectEqual(t, "the node rolls of spot", c.AzurePool("spot").NodeRolls, 1)
			c.expectInAzure("", `{"properties":{"autoUpgradeProfile":{"upgradeChannel":"patch"}}}`)
			c.expectInAzure("/agentPools/spot", `{"properties":{"scaleSetPriority":"Spot", "upgradeSettings":{"maxSurge":null}}}`)
		})
	})
}

func TestAPoolWaitsForAnUpgradeThatWasStartedInAzure(t *testing.T) {
	eachAzure(t, rig.OnServers, func(t *testing.T, c *cluster) {
		c.start()
		upgrading := c.Hold(emulator.PutCluster, "")
		_, err := c.Sub.Outside(http.MethodPut, c.Azure().ID, controlPlaneUpgrade)
		rig.Must(t, err)
		c.save(addPool("np3"))
		c.waitUpdating(c.WaitMessage("add node pool [np3] (step 1 of 1): the cluster is still Upgrading in Azure"))
		c.ExpectWrites()

		upgrading.Remove()
		c.expectDrift(`is "1.30.6" in Azure and "1.29.0" in the spec`)
		c.ExpectWrites("PutPool np3")
		c.ExpectPools("np1", "np2", "np3")
		expectEqual(t, "the control plane's version", c.Azure().CurrentVersion, "1.30.6")
	})
}

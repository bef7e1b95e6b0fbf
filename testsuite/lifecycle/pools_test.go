package lifecycle_test

import (
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestPoolsAreAddedDeletedAndScaled(t *testing.T) {
	eachOrigin(t, rig.InProcess, func(_ *testing.T, c *cluster) {
		c.start()
		c.then("add", func() {
			c.apply(addPool("np3"), "PutPool np3")
			c.ExpectPhases(api.PhaseActive, api.PhaseUpdating, api.PhaseActive)
		})
		c.then("delete", func() {
			c.apply(dropPool("np3"), "DeletePool np3")
			c.ExpectPools("np1", "np2")
		})
		c.then("scale up", func() { c.apply(scale("np2", 4), "PutPool np2") })
		c.then("scale down", func() { c.apply(scale("np2", 1), "PutPool np2") })
	})
}

func TestAutoscalingIsTurnedOnChangedAndTurnedOff(t *testing.T) {
	eachOrigin(t, rig.InProcess, func(t *testing.T, c *cluster) {
		c.start()
		c.then("on", func() {
			c.apply(together(autoscale("np1", 2, 5), autoscale("np2", 2, 5)), "PutPool np1 + PutPool np2")
			expectEqual(t, "the count of np1", c.AzurePool("np1").Count, 2)
		})
		c.then("the System pool's count and limits", func() {
			c.apply(together(scale("np1", 3), autoscale("np1", 3, 6)), "PutPool np1")
		})
		c.then("off", func() {
			c.apply(editPool("np1", func(p *api.NodePool) {
				p.EnableAutoScaling, p.MinCount, p.MaxCount, p.Count = new(false), nil, nil, new(int64(4))
			}), "PutPool np1")
			c.expectInAzure("/agentPools/np1", `{"properties":{"count":4, "enableAutoScaling":false, "minCount":null, "maxCount":null}}`)
		})
	})
}

func TestOnePoolIsDeletedAndAnotherAddedInOneEdit(t *testing.T) {
	eachOrigin(t, rig.OnServers, func(_ *testing.T, c *cluster) {
		c.start()
		inZoneThree := editPool("np3", func(p *api.NodePool) { p.AvailabilityZones = []string{"3"} })
		c.apply(together(dropPool("np2"), addPool("np3"), inZoneThree), "PutPool np3", "DeletePool np2")
		c.ExpectPools("np1", "np3")
	})
}

func TestThereIsASystemPoolAtEveryMoment(t *testing.T) {
	eachOrigin(t, rig.InProcess, func(_ *testing.T, c *cluster) {
		c.start()
		c.then("when two pools swap modes", func() {
			c.apply(together(setMode("np1", api.ModeUser), setMode("np2", api.ModeSystem)), "PutPool np2", "PutPool np1")
		})
		c.then("when the only one is replaced", func() {
			c.apply(together(dropPool("np2"), addPool("np3"), setMode("np3", api.ModeSystem)), "PutPool np3",
				"DeletePool np2")
			c.ExpectPools("np1", "np3")
		})
	})
}

func TestAClusterInARegionWithoutZonesNeverGetsAny(t *testing.T) {
	eachOrigin(t, rig.InProcess, func(_ *testing.T, c *cluster) {
		c.Spec.ResourceLocation = "ukwest"
		for i := range c.Spec.NodePools {
			c.Spec.NodePools[i].AvailabilityZones = nil
		}
		c.start()
		c.apply(together(controlPlaneAt("1.30.0"), addPool("np3"), scale("np1", 2), dropPool("np2")),
			"PutCluster", "PutPool np3", "PutPool np1", "DeletePool np2")
		c.expectInAzure("/agentPools/np1", `{"properties":{"availabilityZones":null}}`)
		c.expectInAzure("/agentPools/np3", `{"properties":{"availabilityZones":null}}`)
	})
}

func TestTheCountOfAnAutoscaledPoolIsTheAutoscalers(t *testing.T) {
	eachAzure(t, rig.InProcess, func(t *testing.T, c *cluster) {
		together(scale("np2", 1), autoscale("np2", 1, 5))(&c.Spec)
		c.start()
		// Surge nodes take a pool past its maximum.
		for _, nodes := range []int{4, 6} {
			rig.Must(t, c.Sub.SetNodeCount(c.Spec.ResourceGroup, c.Spec.ClusterName, "np2", nodes))
			c.Forget()
			c.retry()
			c.WaitSettled()
			c.ExpectWrites()
			c.ExpectPhases(api.PhaseActive)
		}
		c.apply(editPool("np2", func(p *api.NodePool) { p.NodeLabels = map[string]string{"tier": "web"} }), "PutPool np2")
		expectEqual(t, "the count after a new label", c.AzurePool("np2").Count, 6)
		c.apply(autoscale("np2", 1, 8), "PutPool np2")
		expectEqual(t, "the count after a new limit", c.AzurePool("np2").Count, 6)
	})
}

func TestTheLastLabelAndTaintAreRemoved(t *testing.T) {
	eachAzure(t, rig.InProcess, func(t *testing.T, c *cluster) {
		pool := rig.Pool(&c.Spec, "np2")
		pool.NodeLabels, pool.NodeTaints = map[string]string{"tier": "web"}, []string{"tier=web:NoSchedule"}
		c.start()
		c.apply(editPool("np2", func(p *api.NodePool) {
			p.NodeLabels, p.NodeTaints = map[string]string{}, []string{}
		}), "PutPool np2")
		c.expectInAzure("/agentPools/np2", `{"properties":{"nodeLabels":null, "nodeTaints":null}}`)

		c.Refresh()
		readBack := rig.Pool(&c.Spec, "np2")
		expectEqual(t, "the number of labels and taints read back", len(readBack.NodeLabels)+len(readBack.NodeTaints), 0)
		c.ExpectWrites("PutPool np2")
	})
}

func TestOnlyAUserPoolMayHaveNoNodes(t *testing.T) {
	eachAzure(t, rig.InProcess, func(_ *testing.T, c *cluster) {
		c.start()
		c.apply(scale("np2", 0), "PutPool np2")
		c.apply(autoscale("np2", 0, 3), "PutPool np2")
		c.expectInAzure("/agentPools/np2", `{"properties":{"count":0, "minCount":0, "maxCount":3}}`)

		c.Forget()
		c.save(autoscale("np1", 0, 3))
		c.waitError(api.OutcomeRefused, "node pool [np1]", "minCount was 0")
		c.ExpectWrites()
	})
}

func TestANewPoolGetsTheClustersSubnet(t *testing.T) {
	oneAzure(t, rig.InProcess, rig.Rancher214, func(t *testing.T, c *cluster) {
		onOwnSubnet(&c.Spec)
		c.start()
		c.apply(addPool("np3"), "PutPool np3")
		expectEqual(t, "the subnet of np3", c.AzurePool("np3").VnetSubnetID, c.subnetID("nodes"))
	})
}

func TestAPoolThatFailedOnQuotaIsFinishedOnceTheQuotaIsRaised(t *testing.T) {
	eachAzure(t, rig.InProcess, func(t *testing.T, c *cluster) {
		c.start()
		c.Sub.Configure(func(s *emulator.Settings) { s.NodeQuota, s.QuotaFailsOperation = 3, true })
		c.save(addPool("np3"))
		_, owned := c.WaitOutcome(api.OutcomeBlocked).Record.Owned.Pools["np3"]
		expectEqual(t, "the ownership of np3", owned, true)
		c.waitError(api.OutcomeBlocked, "node pool [np3]", "QuotaExceeded")

		// By now the pool has the spec's values, which must not pass for success.
		c.retry()
		c.waitError(api.OutcomeBlocked, "node pool [np3]", "QuotaExceeded")
		c.ExpectPhases(api.PhaseActive, api.PhaseUpdating)

		c.Sub.Configure(func(s *emulator.Settings) { s.NodeQuota = 10 })
		c.WaitSettled()
		expectEqual(t, "the state of np3", c.AzurePool("np3").State, "Succeeded")
		c.expectTries("PutPool np3")
	})
}

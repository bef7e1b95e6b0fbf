package lifecycle_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// A difference between the spec and Azure is no order.

const (
	officeRange = "192.0.2.0/24"
	portalRange = "198.51.100.0/24"
	onChannel   = `{"location":"eastus", "properties":{"autoUpgradeProfile":{"upgradeChannel":"patch"}}}`
)

// change saves an edit, waits until it has settled, whatever has drifted, and checks the writes that it took.
func (c *cluster) change(edit func(*api.Spec), writes ...string) {
	c.t.Helper()
	c.Forget()
	c.save(edit)
	c.WaitEnd(api.OutcomeSettled)
	c.ExpectWrites(writes...)
}

func (c *cluster) allowInPortal(ranges ...string) {
	c.t.Helper()
	c.InPortal(http.MethodPut, "", fmt.Sprintf(`{"location":"eastus", "properties":{"apiServerAccessProfile":{"authorizedIPRanges":%s}}}`, c.encode(ranges)))
}

func (c *cluster) expectRanges(want ...string) {
	c.t.Helper()
	expectEqual(c.t, "the list of ranges", fmt.Sprint(c.Azure().AuthorizedIPRanges), fmt.Sprint(want))
}

// failInPortal leaves np2 with an upgrade that somebody else began, and that has failed.
func (c *cluster) failInPortal() {
	c.t.Helper()
	c.failOnce(emulator.PutPool, "np2", "UpgradeFailed", drainFailure)
	c.InPortal(http.MethodPut, "/agentPools/np2", `{"properties":{"orchestratorVersion":"1.30.6"}}`)
}

func TestChangesMadeInThePortalOutlastAnEditOfSomethingElse(t *testing.T) {
	eachAzure(t, rig.InProcess, func(_ *testing.T, c *cluster) {
		allowRanges(officeRange)(&c.Spec)
		c.start()
		c.ScaleInPortal("np2", 10)
		c.allowInPortal(officeRange, portalRange)

		c.Annotate(api.AnnotationDeletion, "protect")
		c.expectDrift(`count of node pool [np2] is "10" in Azure and "2" in the spec`)
		c.expectDrift(portalRange)
		c.ExpectWrites()
		c.change(setTag("team", "shop"), "PatchTags")
		c.change(editPool("np2", func(p *api.NodePool) { p.NodeLabels = map[string]string{"tier": "web"} }), "PutPool np2")
		c.ExpectCount("np2", 10)
		c.expectRanges(officeRange, portalRange)
	})
}

func TestACountThatHasLandedIsNotSentAgainWhileAnUpgradeWaits(t *testing.T) {
	eachAzure(t, rig.InProcess, func(_ *testing.T, c *cluster) {
		c.start()
		c.Annotate(api.AnnotationWindow, closedWindow())
		c.Edit(together(everythingAt("1.30.6"), scale("np2", 3)))
		c.WaitEnd(api.OutcomeWaiting)
		c.ScaleInPortal("np2", 10)
		c.Edit(setTag("team", "shop"))
		c.WaitEnd(api.OutcomeWaiting)
		c.ExpectWrites("PutPool np2", "PatchTags")

		c.then("nor when it runs", func() {
			c.Annotate(api.AnnotationWindow, "")
			c.WaitEnd(api.OutcomeSettled)
			c.ExpectCount("np2", 10)
		})
		c.change(scale("np2", 2), "PutPool np2")
		c.ExpectCount("np2", 2)
	})
}

func TestACountThatHasLandedIsNotSentAgainAfterALaterStepOfItsRun(t *testing.T) {
	oneAzure(t, rig.InProcess, rig.Plain, func(_ *testing.T, c *cluster) {
		c.start()
		c.apply(controlPlaneAt("1.30.6"), "PutCluster")
		c.Forget()
		c.Sub.Inject(emulator.Fault{
			Effect: emulator.Refuse, Kind: emulator.PutPool, Pool: "np1", Times: 1,
			Status: http.StatusBadRequest, Code: "InvalidParameter",
		})
		c.Edit(together(scale("np2", 3), editPool("np1", func(p *api.NodePool) { p.OrchestratorVersion = "1.30.6" })))
		c.WaitEnd(api.OutcomeRefused)
		c.ScaleInPortal("np2", 10)
		c.retry()
		c.WaitEnd(api.OutcomeSettled)
		c.ExpectCount("np2", 10)
	})
}

func TestUndoingAnEditThatAzureNeverTookLeavesDriftAlone(t *testing.T) {
	oneAzure(t, rig.InProcess, rig.Plain, func(_ *testing.T, c *cluster) {
		c.start()
		c.ScaleInPortal("np2", 10)
		c.Annotate(api.AnnotationPaused, "true")
		c.Edit(scale("np2", 5))
		c.WaitEnd(api.OutcomeWaiting)
		c.Edit(scale("np2", 2))
		c.Annotate(api.AnnotationPaused, "")
		c.WaitEnd(api.OutcomeSettled)

		c.Sub.Inject(emulator.Fault{
			Effect: emulator.Refuse, Kind: emulator.PutPool, Times: 1, Status: http.StatusBadRequest,
			Code: "InvalidParameter",
		})
		c.Edit(scale("np2", 5))
		c.WaitEnd(api.OutcomeRefused)
		c.change(scale("np2", 2))
		c.ExpectCount("np2", 10)
	})
}

func TestACopyByRancherStaysDriftAndAnEditBackLands(t *testing.T) {
	oneAzure(t, rig.InProcess, rig.Rancher215, func(t *testing.T, c *cluster) {
		c.start()
		for _, count := range []int{7, 10} {
			c.ScaleInPortal("np2", count)
			c.Refresh()
		}
		c.change(setTag("team", "shop"), "PatchTags")
		c.expectDrift(`count of node pool [np2] is "10" in Azure, and was "2" in the spec`)

		c.change(scale("np2", 2), "PutPool np2")
		expectEqual(t, "the drift", fmt.Sprint(c.WaitSettled().Record.Report.Drift), "[]")

		c.then("it also ends when Azure goes back", func() {
			c.ScaleInPortal("np2", 10)
			c.Refresh()
			c.ScaleInPortal("np2", 2)
			c.Refresh()
			expectEqual(t, "the drift", fmt.Sprint(c.WaitSettled().Record.Report.Drift), "[]")
			c.ExpectWrites()
		})
	})
}

func TestATagEditDoesNotResumeSomebodyElsesFailedDrain(t *testing.T) {
	oneAzure(t, rig.InProcess, rig.Plain, func(t *testing.T, c *cluster) {
		c.start()
		c.InPortal(http.MethodPut, "", controlPlaneUpgrade)
		c.failInPortal()
		rig.Must(t, c.Sub.SetNodeCount(c.Spec.ResourceGroup, c.Spec.ClusterName, "np2", 3))

		c.change(setTag("team", "shop"), "PatchTags")
		c.expectDrift("node pool [np2] is Failed")
	})
}

func TestARotationKeepsASizeThatHasDrifted(t *testing.T) {
	eachAzure(t, rig.InProcess, func(_ *testing.T, c *cluster) {
		c.start()
		c.InPortal(http.MethodDelete, "/agentPools/np2", "")
		c.InPortal(http.MethodPut, "/agentPools/np2",
			`{"properties":{"count":4, "vmSize":"Standard_D4s_v3", "mode":"User"}}`)
		c.Annotate(api.AnnotationRotation, "allow")
		c.Annotate(api.AnnotationSettings, "pools: {np2: {scaleSetPriority: Spot}}")

		c.WaitEnd(api.OutcomeSettled)
		c.ExpectWrites(rotationOf("np2")...)
		c.expectInAzure("/agentPools/np2", `{"properties":{"scaleSetPriority":"Spot", "count":4, "vmSize":"Standard_D4s_v3"}}`)
	})
}

func TestAcceptingAClusterChangesNothingInIt(t *testing.T) {
	oneAzure(t, rig.InProcess, rig.Plain, func(_ *testing.T, c *cluster) {
		c.start()
		c.Annotate(api.AnnotationRotation, "allow")
		c.Annotate(api.AnnotationSettings, "pools: {np1: {enableEncryptionAtHost: true}}")
		c.WaitSettled()
		c.Forget()
		c.replace()

		c.Annotate(api.AnnotationAcceptCluster, c.Azure().UID)
		c.WaitEnd(api.OutcomeSettled)
		c.ExpectWrites()
	})
}

func TestWhatGovernsARollLandsBeforeIt(t *testing.T) {
	eachAzure(t, rig.InProcess, func(_ *testing.T, c *cluster) {
		rig.Pool(&c.Spec, "np2").MaxSurge = "10"
		c.start()
		c.InPortal(http.MethodPut, "", onChannel)

		c.apply(together(everythingAt("1.30.6"), editPool("np2", func(p *api.NodePool) { p.MaxSurge = "1" })),
			"PutPool np2", "PutCluster")
	})
}

func TestARotationMakesRoomForNodesThatCameWhileItWaited(t *testing.T) {
	eachAzure(t, rig.InProcess, func(t *testing.T, c *cluster) {
		autoscale("np2", 1, 20)(&c.Spec)
		c.start()
		c.Annotate(api.AnnotationRotation, "allow")
		adding := c.Hold(emulator.PutPool, "np2tmp")
		deleting := c.Hold(emulator.DeletePool, "np2")
		c.Edit(resize("np2", "Standard_D4s_v3"))
		c.WaitHit(adding)
		rig.Must(t, c.Sub.SetNodeCount(c.Spec.ResourceGroup, c.Spec.ClusterName, "np2", 12))
		adding.Remove()

		c.WaitHit(deleting)
		c.ExpectCount("np2tmp", 12)
		deleting.Remove()
		c.WaitSettled()
		c.ExpectPools("np1", "np2")
		c.expectInAzure("/agentPools/np2", `{"properties":{"count":12, "enableAutoScaling":true, "minCount":1, "maxCount":20}}`)
	})
}

func TestTheRotationOfAStoppedPoolIsShownAsWhatItIs(t *testing.T) {
	oneAzure(t, rig.InProcess, rig.Plain, func(_ *testing.T, c *cluster) {
		c.startRotatable("np2")
		c.Annotate(api.AnnotationPower, "np2=stopped")
		c.WaitEnd(api.OutcomeSettled)

		c.Edit(resize("np2", "Standard_D4s_v3"))
		c.waitHeld("add node pool [np2tmp] to stand in for [np2]", "delete node pool [np2]", "add node pool [np2]",
			"delete node pool [np2tmp]")
	})
}

func TestAnUndoDuringARunIsNotTakenForRanchersCopy(t *testing.T) {
	oneAzure(t, rig.OnServers, rig.Rancher215, func(_ *testing.T, c *cluster) {
		c.start()
		settled := time.Now()
		rig.Eventually(c.t, func() error { // Rancher notes the time of a refresh in whole seconds.
			c.Refresh()
			return rig.Unless(time.Since(settled) > 2*time.Second, "it is too early")
		})
		tagging := c.Sub.Inject(emulator.Fault{Effect: emulator.BlockAnswer, Kind: emulator.PatchTags})
		before := c.Spec.DeepCopy()
		c.Edit(together(setTag("team", "shop"), scale("np2", 3)))
		c.WaitHit(tagging)

		c.Edit(func(s *api.Spec) { *s = *before })
		c.WaitDelivered()
		tagging.Remove()
		c.WaitSettled()
		expectEqual(c.t, "the tag", c.Azure().Tags["team"], "")
	})
}

package lifecycle_test

import (
	"net/http"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// replace deletes the cluster in Azure, and has somebody else build one of that name with only the pool np1.
func (c *cluster) replace() {
	c.t.Helper()
	rig.Must(c.t, c.Sub.RemoveCluster(c.Spec.ResourceGroup, c.Spec.ClusterName))
	c.seed(c.Spec.ClusterName, `{"properties":{"agentPoolProfiles":[{"name":"np1","mode":"System","count":1,"availabilityZones":["1","2","3"],"upgradeSettings":{"maxSurge":"1"}}]}}`)
}

func (c *cluster) expectLeftAlone() {
	c.t.Helper()
	c.Delete()
	c.WaitGone()
	expectEqual(c.t, "the cluster's existence", c.Exists(), true)
}

func TestAClusterThatHasTakenTheNameOfOursIsNotDeleted(t *testing.T) {
	t.Parallel()
	for name, record := range map[string]string{
		"with a record of this release": "{}", "with a record that has yet to learn the UID": `{"clusterUid":null}`,
	} {
		t.Run(name, func(t *testing.T) {
			oneAzure(t, rig.OnServers, rig.Plain, func(t *testing.T, c *cluster) {
				c.start()
				c.Tamper(record)
				c.apply(scale("np2", 3), "PutPool np2")
				c.Forget()
				c.replace()
				c.expectLeftAlone()
				c.ExpectWrites()
				rig.ExpectText(t, c.WaitEvent("LeftInAzure"), "is not the one that this config created")
			})
		})
	}
}

func TestAClusterThatHasTakenTheNameOfOursIsWrittenToOnlyOnceItIsAccepted(t *testing.T) {
	oneAzure(t, rig.InProcess, rig.Plain, func(_ *testing.T, c *cluster) {
		c.start()
		c.replace()
		c.Edit(addPool("np3"))
		c.retry()
		c.WaitFailure(api.OutcomeBlocked, "another cluster has its name now",
			api.AnnotationAcceptCluster+" to "+c.Azure().UID+" on the config")
		c.Annotate(api.AnnotationAcceptCluster, "true")
		c.WaitFailure(api.OutcomeBlocked, "another cluster has its name now")
		c.ExpectWrites()

		c.Annotate(api.AnnotationAcceptCluster, c.Azure().UID)
		c.expectDrift("node pool [np2] is in the spec, but was deleted in Azure")
		c.ExpectWrites("PutPool np3")
		c.expectLeftAlone()
	})
}

func TestAClusterThatIsReplacedDuringARunGetsNoFurtherStep(t *testing.T) {
	oneAzure(t, rig.InProcess, rig.Plain, func(t *testing.T, c *cluster) {
		c.start()
		upgrading := c.Hold(emulator.PutCluster, "")
		c.Edit(together(controlPlaneAt("1.30.0"), addPool("np3")))
		c.WaitHit(upgrading)
		rig.Must(t, c.Sub.ReplaceCluster(c.Spec.ResourceGroup, c.Spec.ClusterName))
		c.WaitFailure(api.OutcomeBlocked, "another cluster has its name now")
		c.ExpectWrites("PutCluster")
	})
}

func TestACreateThatGotNoAnswerDoesNotClaimSomebodyElsesCluster(t *testing.T) {
	t.Parallel()
	for name, deleteFirst := range map[string]bool{"when it is sent again": false, "when the config is deleted": true} {
		t.Run(name, func(t *testing.T) {
			oneAzure(t, rig.OnServers, rig.Plain, func(_ *testing.T, c *cluster) {
				unavailable := c.Sub.Inject(emulator.Fault{
					Effect: emulator.Refuse, Kind: emulator.PutCluster, Status: http.StatusServiceUnavailable,
				})
				c.Create()
				c.WaitHit(unavailable)
				if deleteFirst {
					c.Delete()
					c.WaitMessage("making sure that a create which got no answer did not go through")
				}
				c.seed(c.Spec.ClusterName, `{"tags":{"theirs":"x"}}`)
				if deleteFirst {
					c.WaitGone()
				} else {
					c.WaitFailure(api.OutcomeBlocked, "already exists in AKS")
					c.expectLeftAlone()
				}
				c.expectTries("PutResourceGroup", "PutCluster refused ServiceUnavailable")
			})
		})
	}
}

func TestAConfigThatIsDeletedDuringARotationLeavesItsClusterWholeOrSaysWhatIsLeft(t *testing.T) {
	t.Parallel()
	// halfWay leaves an imported cluster with np2tmp and no np2, and returns the fault that keeps it so.
	halfWay := func(c *cluster) *emulator.Injection {
		c.seed(c.Spec.ClusterName, "{}")
		c.Spec.Imported, c.Spec.NodePools[0].MaxSurge, c.Spec.NodePools[1].MaxSurge = true, "", ""
		c.Create()
		c.WaitSettled()
		c.Annotate(api.AnnotationRotation, "allow")
		quota := c.Sub.Inject(emulator.Fault{
			Effect: emulator.Refuse, Kind: emulator.PutPool, Pool: "np2", Status: http.StatusBadRequest,
			Code: "QuotaExceeded",
		})
		c.Edit(resize("np2", "Standard_D4s_v3"))
		c.WaitFailure(api.OutcomeBlocked, "QuotaExceeded")
		c.Delete()
		rig.Eventually(c.t, func() error {
			return rig.Unless(c.Config() == nil || c.Config().DeletionTimestamp != nil, "the watch is behind")
		})
		c.WaitFailure(api.OutcomeBlocked, "could not add node pool [np2]", letGo)
		return quota
	}
	t.Run("it finishes the rotation", func(t *testing.T) {
		oneAzure(t, rig.OnServers, rig.Plain, func(t *testing.T, c *cluster) {
			halfWay(c).Remove()
			c.retry()
			c.WaitGone()
			c.ExpectPools("np1", "np2")
			expectEqual(t, "the size", c.AzurePool("np2").VMSize, "Standard_D4s_v3")
		})
	})
	t.Run("orphan lets go with a warning", func(t *testing.T) {
		oneAzure(t, rig.OnServers, rig.Plain, func(t *testing.T, c *cluster) {
			halfWay(c)
			c.Annotate(api.AnnotationDeletion, "orphan")
			c.WaitGone()
			c.ExpectPools("np1", "np2tmp")
			rig.ExpectText(t, c.WaitEvent("LeftInAzure"), "[np2tmp] may be left", "[np2] may be missing")
		})
	})
}

package lifecycle_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

const letGo = api.AnnotationDeletion + "=orphan"

// waitDeleted waits until the config is gone, by when the cluster must be too.
func (c *cluster) waitDeleted() {
	c.t.Helper()
	c.WaitGone()
	expectEqual(c.t, "the cluster's existence", c.Exists(), false)
}

// orphan lets go of a cluster whose deletion is stuck.
func (c *cluster) orphan() {
	c.t.Helper()
	rig.ExpectText(c.t, fmt.Sprint(c.Config().Finalizers), api.Finalizer)
	c.Annotate(api.AnnotationDeletion, "orphan")
	c.WaitGone()
	c.ExpectPools("np1", "np2")
}

func TestADeletionIsOneCallAndSparesTheResourceGroup(t *testing.T) {
	eachAzure(t, rig.OnServers, func(_ *testing.T, c *cluster) {
		c.create()
		deleting := c.Hold(emulator.DeleteCluster, "")
		c.Delete()
		c.WaitHit(deleting)
		c.WaitMessage("Waiting for cluster [" + c.Name + "] to be deleted")
		deleting.Remove()
		c.waitDeleted()
		c.ExpectWrites("DeleteCluster")
		c.expectResource(c.Spec.ResourceGroup)
	})
}

func TestAClusterDeletedDuringItsCreationIsRemovedFromAzure(t *testing.T) {
	eachAzure(t, rig.OnServers, func(_ *testing.T, c *cluster) {
		creating := c.Hold(emulator.PutCluster, "")
		c.Create()
		c.WaitHit(creating)
		c.Delete()
		c.waitDeleted()
		c.ExpectWrites("PutResourceGroup", "PutCluster", "DeleteCluster")
	})
}

func TestAClusterCreatedAgainDuringItsDeletionWaitsAndThenComesUpByItself(t *testing.T) {
	eachAzure(t, rig.OnServers, func(t *testing.T, old *cluster) {
		old.start()
		deleting := old.Hold(emulator.DeleteCluster, "")
		old.Delete()
		old.WaitHit(deleting)

		successor := old.neighbour()
		successor.Spec = old.Spec
		successor.Create()
		shown := successor.waitError(api.OutcomeBlocked, "an AKSClusterConfig exists with the same name")
		expectEqual(t, "the state", shown.State, "provisioning")

		deleting.Remove()
		old.WaitGone()
		successor.WaitSettled()
		old.ExpectWrites("DeleteCluster", "PutCluster")
	})
}

func TestAForbiddenDeletionKeepsTheConfigUntilTheClusterIsLetGo(t *testing.T) {
	oneAzure(t, rig.InProcess, rig.Rancher214, func(_ *testing.T, c *cluster) {
		c.start()
		c.Sub.Inject(emulator.Fault{Effect: emulator.Refuse, Kind: emulator.DeleteCluster, Status: http.StatusForbidden})
		c.Delete()
		c.WaitFailure(api.OutcomeBlocked, "AuthorizationFailed", "managedClusters/delete", letGo)
		c.orphan()
		c.expectTries("DeleteCluster refused AuthorizationFailed")
	})
}

func TestAThrottledDeletionSaysSo(t *testing.T) {
	t.Parallel()
	throttle := func(c *cluster) *emulator.Injection {
		c.start()
		throttling := c.Sub.Inject(emulator.Fault{
			Effect: emulator.Refuse, Kind: emulator.DeleteCluster, Status: http.StatusTooManyRequests,
		})
		c.Delete()
		c.WaitMessage("Azure is throttling requests")
		return throttling
	}
	t.Run("and finishes when that ends", func(t *testing.T) {
		eachAzure(t, rig.OnServers, func(_ *testing.T, c *cluster) {
			throttle(c).Remove()
			c.waitDeleted()
		})
	})
	t.Run("and the cluster can be let go meanwhile", func(t *testing.T) {
		oneAzure(t, rig.OnServers, rig.Rancher215, func(_ *testing.T, c *cluster) {
			throttle(c)
			c.orphan()
		})
	})
}

func TestADeletionWithoutItsCredentialKeepsTheConfig(t *testing.T) {
	t.Parallel()
	getStuck := func(c *cluster) {
		c.start()
		c.deleteCredential()
		c.Delete()
		c.WaitFailure(api.OutcomeBlocked, "couldn't find secret", letGo)
	}
	t.Run("until the credential is back", func(t *testing.T) {
		oneAzure(t, rig.OnServers, rig.Rancher215, func(t *testing.T, c *cluster) {
			getStuck(c)
			rig.Must(t, c.Env.Kube.Create(t.Context(), c.credential(nil)))
			c.waitDeleted()
			c.ExpectWrites("DeleteCluster")
		})
	})
	t.Run("until the cluster is let go", func(t *testing.T) {
		oneAzure(t, rig.OnServers, rig.Rancher215, func(_ *testing.T, c *cluster) {
			getStuck(c)
			c.orphan()
			c.ExpectWrites()
		})
	})
}

func TestAClusterThatIsGoneFromAzureIsNotCreatedAgainAndCanBeDeleted(t *testing.T) {
	t.Parallel()
	for name, remove := range map[string]func(*cluster) error{
		"alone": func(c *cluster) error {
			return c.Sub.RemoveCluster(c.Spec.ResourceGroup, c.Spec.ClusterName)
		},
		"with its resource group": func(c *cluster) error { return c.Sub.RemoveResourceGroup(c.Spec.ResourceGroup) },
	} {
		t.Run(name, func(t *testing.T) {
			oneAzure(t, rig.InProcess, rig.Rancher215, func(t *testing.T, c *cluster) {
				c.start()
				rig.Must(t, remove(c))
				c.save(scale("np2", 3))
				c.waitError(api.OutcomeBlocked, "does not exist in Azure")
				c.Delete()
				c.waitDeleted()
				c.ExpectWrites()
			})
		})
	}
}

func TestAProtectedClusterIsDeletedOnlyOnceThePolicyIsChanged(t *testing.T) {
	oneAzure(t, rig.InProcess, rig.Rancher215, func(_ *testing.T, c *cluster) {
		c.start()
		c.Annotate(api.AnnotationDeletion, "protect")
		c.Delete()
		c.WaitFailure(api.OutcomeRefused, "is protected from deletion", api.AnnotationDeletion)

		// A slip of the finger must not lift the protection.
		c.Annotate(api.AnnotationDeletion, "orphaned")
		c.WaitFailure(api.OutcomeRefused, `"orphaned" is not one of`)
		c.ExpectWrites()

		c.Annotate(api.AnnotationDeletion, "delete")
		c.waitDeleted()
		c.ExpectWrites("DeleteCluster")
	})
}

func TestAnOrphanedClusterOutlivesItsConfig(t *testing.T) {
	oneAzure(t, rig.InProcess, rig.Rancher214, func(_ *testing.T, c *cluster) {
		c.start()
		c.Annotate(api.AnnotationDeletion, "orphan")
		c.Delete()
		c.WaitGone()
		c.ExpectWrites()
		c.ExpectPools("np1", "np2")
	})
}

func TestAMistypedAnnotationStopsADeletionButNotLettingGo(t *testing.T) {
	oneAzure(t, rig.InProcess, rig.Plain, func(t *testing.T, c *cluster) {
		c.start()
		c.Annotate("aksflow.io/protect", "true")
		c.Delete()
		rig.Eventually(t, func() error { return rig.Unless(c.Config().DeletionTimestamp != nil, "the watch is behind") })
		c.WaitFailure(api.OutcomeRefused, "aksflow.io/protect: unknown name")
		c.Annotate(api.AnnotationDeletion, "orphan")
		c.WaitGone()
		c.ExpectWrites()
	})
}

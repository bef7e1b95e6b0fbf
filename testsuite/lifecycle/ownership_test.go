package lifecycle_test

import (
	"fmt"
	"net/http"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestAForeignPoolOutlivesARefusedEditThatListedIt(t *testing.T) {
	eachAzure(t, rig.InProcess, func(t *testing.T, c *cluster) {
		c.start()
		c.InPortal(http.MethodPut, "/agentPools/gpu", portalPool)
		settled := c.Spec.DeepCopy()
		undo := func(t *testing.T, writes ...string) {
			c.restore(settled)
			expectEqual(t, "the foreign pools", fmt.Sprint(c.WaitSettled().Record.Report.ForeignPools), "[gpu]")
			c.ExpectWrites(writes...)
			c.expectInAzure("/agentPools/gpu", portalPool)
		}
		c.then("refused by aksflow", func() {
			c.save(addPool("gpu"))
			c.waitError(api.OutcomeRefused, "node pool [gpu]")
			undo(t)
		})
		c.then("refused by Azure", func() {
			c.Sub.Inject(emulator.Fault{
				Effect: emulator.Refuse, Kind: emulator.PutPool, Status: http.StatusBadRequest, Code: "InvalidParameter",
			})
			c.save(func(s *api.Spec) { s.NodePools = append(s.NodePools, api.NodePool{Name: "gpu", Count: new(int64(2))}) })
			c.waitError(api.OutcomeRefused, "node pool [gpu]", "InvalidParameter")
			undo(t, "PutPool gpu refused InvalidParameter")
		})
	})
}

func TestDeletingAConfigThatWasRenamedSparesTheClusterOfTheNewName(t *testing.T) {
	eachAzure(t, rig.InProcess, func(t *testing.T, c *cluster) {
		c.start()
		other := c.Spec.ClusterName + "-other"
		c.seed(other, `{}`)
		c.save(func(s *api.Spec) { s.ClusterName = other })
		c.waitError(api.OutcomeRefused, "clusterName", "cannot be changed")

		c.Delete()
		c.waitDeleted()
		c.ExpectWrites("DeleteCluster")
		spared, _ := c.Sub.Cluster(c.Spec.ResourceGroup, other)
		expectEqual(t, "the other cluster's state", spared.State, "Succeeded")
	})
}

func TestAConfigRestoredFromABackupStillOwnsWhatItDid(t *testing.T) {
	oneAzure(t, rig.OnServers, rig.Plain, func(t *testing.T, c *cluster) {
		c.start()
		c.AddForeignPool("gpu")
		backup := c.Config().DeepCopy()

		// The config is lost with its Kubernetes cluster, which runs no finalizer.
		lost := backup.DeepCopy()
		rig.Must(t, c.Env.Kube.Patch(t.Context(), lost,
			client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))))
		c.Delete()
		c.WaitGone()

		rig.Must(t, c.Env.Kube.Create(t.Context(), &api.AKSClusterConfig{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: backup.Namespace, Name: backup.Name, Annotations: backup.Annotations, Finalizers: backup.Finalizers,
			},
			Spec: backup.Spec,
		}))
		if c.WaitSettled().UID == backup.UID {
			t.Fatal("the config was not created anew")
		}
		c.ExpectWrites()

		c.apply(dropPool("np2"), "DeletePool np2")
		c.ExpectPools("np1", "gpu")
		c.Delete()
		c.waitDeleted()
	})
}

func TestSomebodyElsesClusterIsNeitherOverwrittenNorDeleted(t *testing.T) {
	oneAzure(t, rig.InProcess, rig.Rancher215, func(t *testing.T, c *cluster) {
		c.seed(c.Spec.ClusterName, `{}`)
		c.Create()
		c.waitError(api.OutcomeBlocked, "already exists in AKS", "import")
		c.Delete()
		c.WaitGone()
		c.ExpectWrites()
		expectEqual(t, "the cluster's existence", c.Exists(), true)
	})
}

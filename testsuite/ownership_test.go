package testsuite

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestOnlyThePoolThatASpecListedAndDroppedIsDeleted(t *testing.T) {
	rig.EachRancher(t, func(t *testing.T, e *rig.Env) {
		c := e.ActiveCluster(t, func(c *rig.Cluster) { c.Spec.NodePools[1] = sandbox.Pool("work", 1) })
		c.AddForeignPool("work2")
		c.AddForeignPool("gpu")
		c.Edit(func(spec *api.Spec) { rig.DropPool(spec, "work") })

		foreign := c.WaitSettled().Record.Report.ForeignPools
		c.ExpectWrites("DeletePool work")
		c.ExpectPools("np1", "work2", "gpu")
		if !slices.Equal(foreign, []string{"gpu", "work2"}) {
			t.Errorf("reported as foreign: %q", foreign)
		}
	})
}

func TestRanchersClustersAreFoundByTheirLinksAndNotByName(t *testing.T) {
	rig.EachRancher(t, func(t *testing.T, e *rig.Env) {
		// For a name of this form Rancher makes no provisioning cluster, so the test makes two.
		c := e.ActiveCluster(t, func(c *rig.Cluster) { c.Name += "-custom" })
		namesake, linked := provisioningCluster(t, e, c.Name, "c-other"), provisioningCluster(t, e, "for-"+c.Name, c.Name)
		hold := c.Hold(emulator.PutPool, "np2")
		c.Edit(scale("np2", 3))

		message := c.WaitMessage("update node pool [np2]")
		rig.Eventually(t, func() error {
			return rig.Unless(firstMessage(t, e, linked) == message, "the linked cluster lacks the message")
		})
		if got := firstMessage(t, e, namesake); got != "" {
			t.Errorf("another cluster's object of the same name shows %q", got)
		}
		hold.Remove()
		c.WaitSettled()
	})
}

func TestAConfigThatRancherDoesNotOwnLeavesItsNamesakeAlone(t *testing.T) {
	e := rig.Shared(t, rig.Rancher215)
	c := e.NewCluster(t, emulator.Settings{})
	rig.Must(t, e.Kube.Create(t.Context(), managementCluster(c.Name)))

	config := &api.AKSClusterConfig{Spec: c.Spec}
	config.Namespace, config.Name = rig.Namespace, c.Name
	rig.Must(t, e.Kube.Create(t.Context(), config))
	c.WaitPhase(api.PhaseActive)
	if conditions := c.Management().Conditions; conditions.Get("NodesCreated").Type != "" {
		t.Errorf("the namesake has the conditions %+v", conditions)
	}
}

func provisioningCluster(t *testing.T, e *rig.Env, name, management string) *unstructured.Unstructured {
	t.Helper()
	cluster := &unstructured.Unstructured{}
	cluster.SetAPIVersion("provisioning.cattle.io/v1")
	cluster.SetKind("Cluster")
	cluster.SetNamespace(standin.WorkspaceNamespace)
	cluster.SetName(name)
	rig.Must(t, e.Kube.Create(t.Context(), cluster))
	rig.Must(t, unstructured.SetNestedField(cluster.Object, management, "status", "clusterName"))
	rig.Must(t, e.Kube.Status().Update(t.Context(), cluster))
	return cluster
}

// firstMessage reads a provisioning cluster anew, and returns the message of the condition in front.
func firstMessage(t *testing.T, e *rig.Env, cluster *unstructured.Unstructured) string {
	t.Helper()
	rig.Must(t, e.Kube.Get(t.Context(), client.ObjectKeyFromObject(cluster), cluster))
	var typed struct {
		Status struct {
			Conditions standin.Conditions `json:"conditions"`
		} `json:"status"`
	}
	rig.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(cluster.Object, &typed))
	if len(typed.Status.Conditions) == 0 {
		return ""
	}
	return typed.Status.Conditions[0].Message
}

package lifecycle_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func (c *cluster) expectCondition(name string) {
	c.t.Helper()
	status := c.Config().Status
	for _, other := range []string{api.ConditionReady, api.ConditionReconciling, api.ConditionStalled} {
		expectEqual(c.t, other, meta.IsStatusConditionTrue(status.Conditions, other), other == name)
	}
}

func TestWithoutRancherTheConfigItselfTellsOfAClustersWholeLife(t *testing.T) {
	oneAzure(t, rig.OnServers, rig.Plain, func(t *testing.T, c *cluster) {
		c.Create()
		c.WaitSettled()
		c.expectCondition(api.ConditionReady)

		adding := c.Hold(emulator.PutPool, "np3")
		c.save(addPool("np3"))
		rig.Eventually(t, func() error {
			got, want := c.Config().Status.Message, "Waiting for cluster ["+c.Name+"] to add node pool [np3] (step 1 of 1)"
			return rig.Unless(got == want, "the status says %q, want %q", got, want)
		})
		c.expectCondition(api.ConditionReconciling)
		adding.Remove()
		settled := c.WaitSettled()
		expectEqual(t, "the message", settled.Status.Message, "")
		expectEqual(t, "the observed generation", settled.Status.ObservedGeneration, settled.Generation)

		c.save(dropPool("np1"))
		c.WaitFailure(api.OutcomeRefused, "with mode System")
		c.expectCondition(api.ConditionStalled)

		c.Delete()
		c.waitDeleted()
		c.ExpectWrites("PutResourceGroup", "PutCluster", "PutPool np3", "DeleteCluster")
	})
}

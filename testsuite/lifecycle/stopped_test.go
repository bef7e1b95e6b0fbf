package lifecycle_test

import (
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestAStoppedClusterIsSentNothingUntilItRuns(t *testing.T) {
	eachAzure(t, rig.InProcess, func(t *testing.T, c *cluster) {
		c.start()
		rig.Must(t, c.Sub.StopCluster(c.Spec.ResourceGroup, c.Spec.ClusterName))
		c.save(scale("np2", 3))
		c.waitError(api.OutcomeBlocked, "is stopped")
		c.ExpectWrites()

		rig.Must(t, c.Sub.StartCluster(c.Spec.ResourceGroup, c.Spec.ClusterName))
		c.WaitSettled()
		c.ExpectWrites("PutPool np2")
	})
}

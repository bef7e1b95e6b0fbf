package lifecycle_test

import (
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestAPauseHoldsEveryStepUntilTheClusterIsResumed(t *testing.T) {
	eachAzure(t, rig.OnServers, func(t *testing.T, c *cluster) {
		c.start()
		c.then("of a later edit, harmless ones too", func() {
			c.Annotate(api.AnnotationPaused, "true")
			c.WaitSettled()
			c.save(scale("np2", 3))
			c.waitHeld("update node pool [np2]")
			c.waitUpdating(c.WaitMessage("it is paused; run aksflow resume " + c.Name))
			c.expectEditOutlastsRefresher()
			c.ExpectWrites()

			c.Annotate(api.AnnotationPaused, "")
			c.WaitSettled()
			c.ExpectWrites("PutPool np2")
		})
		c.then("of an update under way, after the one that Azure has begun", func() {
			upgrading := c.Hold(emulator.PutCluster, "")
			c.save(everythingAt("1.30.6"))
			c.WaitHit(upgrading)
			c.Annotate(api.AnnotationPaused, "true")
			upgrading.Remove()
			c.waitHeld("upgrade node pool [np1]", "upgrade node pool [np2]")
			c.ExpectWrites("PutCluster")
			expectEqual(t, "the control plane's version", c.Azure().CurrentVersion, "1.30.6")

			c.Annotate(api.AnnotationPaused, "false")
			c.WaitSettled()
			c.ExpectWrites("PutCluster", "PutPool np1", "PutPool np2")
			c.ExpectPhases(api.PhaseActive, api.PhaseUpdating, api.PhaseActive)
		})
		c.then("of a deletion", func() {
			c.Annotate(api.AnnotationPaused, "true")
			c.Delete()
			c.waitHeld("be deleted")
			c.ExpectWrites()
			c.Annotate(api.AnnotationPaused, "")
			c.waitDeleted()
		})
	})
}

package lifecycle_test

import (
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func routing(on bool) func(*api.Spec) {
	return func(s *api.Spec) { s.HTTPApplicationRouting = &on }
}

func retireRouting(s *emulator.Settings) { s.RefuseRetiredRouting = true }

func TestTheRetiredAddOnsRefusalNamesItsSuccessorWhichOnlyItsPolicyTurnsOff(t *testing.T) {
	eachAzure(t, rig.OnServers, func(t *testing.T, c *cluster) {
		// Azure goes on listing an add-on that was once on, so the refresher will write false.
		routing(true)(&c.Spec)
		c.start()
		c.apply(routing(false), "PutCluster")
		c.WaitApplied()
		c.Sub.Configure(retireRouting)

		c.then("refused", func() {
			c.save(routing(true))
			c.waitError(api.OutcomeRefused, "can no longer be enabled", api.AnnotationRouting+" to app-routing")
			c.ExpectWrites("PutCluster refused BadRequest")
		})
		c.keepRefreshing()
		c.then("app-routing", func() {
			c.Annotate(api.AnnotationRouting, "app-routing")
			rig.Eventually(t, func() error {
				return rig.Unless(!*c.Config().Spec.HTTPApplicationRouting, "the refresher has not written false")
			})
			routing(false)(&c.Spec)
			c.WaitSettled()
			c.ExpectWrites("PutCluster")
			expectEqual(t, "application routing", c.Azure().WebAppRouting, true)
		})
		c.then("off", func() {
			c.Annotate(api.AnnotationRouting, "off")
			c.WaitSettled()
			c.ExpectWrites("PutCluster")
			expectEqual(t, "application routing", c.Azure().WebAppRouting, false)
		})
	})
}

func TestACreationRefusedForTheRetiredAddOnGoesAheadWithItsSuccessor(t *testing.T) {
	eachAzure(t, rig.InProcess, func(t *testing.T, c *cluster) {
		c.Sub.Configure(retireRouting)
		routing(true)(&c.Spec)
		c.Create()
		c.waitError(api.OutcomeRefused, "can no longer be enabled", api.AnnotationRouting+" to app-routing")

		c.Annotate(api.AnnotationRouting, "app-routing")
		c.WaitSettled()
		c.Refresh()
		c.ExpectWrites("PutResourceGroup", "PutCluster refused BadRequest", "PutCluster")
		expectEqual(t, "application routing", c.Azure().WebAppRouting, true)
	})
}

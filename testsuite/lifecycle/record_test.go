package lifecycle_test

import (
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func (c *cluster) record() string { return c.Config().Annotations[api.AnnotationRecord] }

// applyCopy is kubectl apply of a config that kubectl get has saved.
func applyCopy(saved *api.AKSClusterConfig) func(*api.AKSClusterConfig) {
	return func(config *api.AKSClusterConfig) { config.Annotations, config.Spec = saved.Annotations, saved.Spec }
}

func TestASavedCopyOfAConfigIsAnEditLikeAnyOther(t *testing.T) {
	oneAzure(t, rig.OnServers, rig.Plain, func(_ *testing.T, c *cluster) {
		c.start()
		saved := c.Config().DeepCopy()
		c.apply(together(scale("np2", 5), addPool("np3")), "PutPool np3", "PutPool np2")

		c.then("it is planned again", func() {
			c.Overwrite(applyCopy(saved.DeepCopy()))
			c.WaitSettled()
			c.ExpectWrites("PutPool np2", "DeletePool np3")
		})
		c.then("it writes nothing if it changes nothing", func() {
			c.Overwrite(applyCopy(saved.DeepCopy()))
			c.WaitSettled()
			c.ExpectWrites()
			c.ExpectPhases(api.PhaseActive)
		})
	})
}

func TestWhatAFileWithoutTheRecordDropsIsRemoved(t *testing.T) {
	oneAzure(t, rig.OnServers, rig.Plain, func(_ *testing.T, c *cluster) {
		c.start()
		c.Overwrite(func(config *api.AKSClusterConfig) {
			config.Annotations, config.Finalizers, config.Spec.Tags = nil, nil, map[string]string{}
			rig.DropPool(&config.Spec, "np2")
		})
		c.WaitSettled()
		c.ExpectWrites("PatchTags", "DeletePool np2")
		c.Delete()
		c.waitDeleted()
	})
}

func TestARecordThatIsRemovedOnPurposeIsMadeAnew(t *testing.T) {
	oneAzure(t, rig.OnServers, rig.Plain, func(t *testing.T, c *cluster) {
		c.start()
		c.apply(scale("np2", 3), "PutPool np2")
		c.Annotate(api.AnnotationRecord, "")
		expectEqual(t, "the number of settled specs", c.WaitSettled().Record.Serial, 1)
		c.ExpectWrites("PutPool np2")
	})
}

func TestWhatANewerReleaseHasPutInTheRecordIsKeptAndItsOutcomeExplained(t *testing.T) {
	oneAzure(t, rig.OnServers, rig.Plain, func(t *testing.T, c *cluster) {
		c.start()
		c.Tamper(`{"future":{"on":true},"owned":{"futureNames":["x"]},"attempt":{"outcome":"postponed","message":"until Monday"}}`)
		rig.Eventually(t, func() error {
			failure := c.Config().Status.FailureMessage
			return rig.Unless(strings.Contains(failure, `a newer aksflow ended the last run as "postponed" (until Monday)`),
				"the failure is %q", failure)
		})
		c.apply(scale("np2", 3), "PutPool np2")
		rig.ExpectText(t, c.record(), `"future":{"on":true}`, `"futureNames":["x"]`)
	})
}

func TestAPlanDoesNotOverwriteARecordThatChangedWhileItWasMade(t *testing.T) {
	oneAzure(t, rig.OnServers, rig.Plain, func(t *testing.T, c *cluster) {
		c.start()
		c.Tamper(`{"created":null}`)
		reading := c.Sub.Inject(emulator.Fault{Effect: emulator.BlockRequest, Kind: emulator.GetCluster})
		c.Edit(scale("np2", 3))
		c.WaitHit(reading)
		c.Tamper(`{"created":true}`)
		reading.Remove()
		expectEqual(t, "the claim to the cluster", c.WaitSettled().Record.Created, true)
	})
}

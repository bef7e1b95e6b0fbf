package lifecycle_test

import (
	"net/http"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// refuse has Azure turn every such write away.
func (c *cluster) refuse(kind emulator.Kind, pool string) *emulator.Injection {
	return c.Sub.Inject(emulator.Fault{
		Effect: emulator.Refuse, Kind: kind, Pool: pool, Status: http.StatusBadRequest, Code: "No",
		Message: "Something in the cluster is in the way.",
	})
}

func TestARefusedStopHoldsNothingAndWaitsForARetry(t *testing.T) {
	eachAzure(t, rig.InProcess, func(_ *testing.T, c *cluster) {
		c.start()
		refusal := c.refuse(emulator.StopCluster, "")
		c.Annotate(api.AnnotationPaused, "true")
		c.Annotate(api.AnnotationPower, "stopped")
		c.save(scale("np2", 3))
		c.WaitEnd(api.OutcomeWaiting)
		c.Annotate(api.AnnotationPaused, "")
		c.waitError(api.OutcomeRefused, "in the way")
		c.ExpectWrites("StopCluster refused No", "PutPool np2")
		c.then("a later edit", func() {
			c.save(scale("np2", 4))
			c.waitError(api.OutcomeRefused, "in the way", "retry")
			c.ExpectWrites("PutPool np2")
		})
		c.then("a retry", func() {
			refusal.Remove()
			c.retry()
			c.WaitEnd(api.OutcomeSettled)
			c.ExpectWrites("StopCluster")
		})
	})
}

func TestARefusedStepLetsHarmlessOnesOfTheSameEditGoOn(t *testing.T) {
	eachAzure(t, rig.InProcess, func(_ *testing.T, c *cluster) {
		c.start()
		c.refuse(emulator.PutCluster, "")
		c.save(together(allowRanges("192.0.2.0/24"), scale("np2", 3), controlPlaneAt("1.30")))
		c.waitError(api.OutcomeRefused, "in the way")
		c.ExpectWrites("PutCluster refused No", "PutPool np2")
	})
}

func TestAnEditThatMayBeTheCureGoesBeforeTheStepThatKeepsFailing(t *testing.T) {
	type cure struct {
		edit  func(*api.Spec)
		write string
	}
	eachVariant(t, rig.InProcess, map[string]cure{
		"fewer nodes": {scale("np2", 1), "PutPool np2"},
		"a deletion":  {func(s *api.Spec) { rig.DropPool(s, "np2") }, "DeletePool np2"},
	}, func(_ *testing.T, c *cluster, cure cure) {
		c.start()
		c.refuse(emulator.PutPool, "np3")
		c.save(addPools(sandbox.Pool("np3", 1)))
		c.waitError(api.OutcomeRefused, "in the way")
		c.Forget()
		c.save(cure.edit)
		c.waitError(api.OutcomeRefused, "in the way")
		c.ExpectWrites(cure.write, "PutPool np3 refused No")
	})
}

func TestAPoolIsNotDeletedBeforeTheOneThatWasToReplaceIt(t *testing.T) {
	eachAzure(t, rig.InProcess, func(_ *testing.T, c *cluster) {
		c.start()
		c.refuse(emulator.PutPool, "np3")
		c.save(together(addPools(sandbox.Pool("np3", 2)), func(s *api.Spec) { rig.DropPool(s, "np2") }))
		c.waitError(api.OutcomeRefused, "in the way")
		c.retry()
		c.waitError(api.OutcomeRefused, "in the way")
		c.ExpectWrites("PutPool np3 refused No", "PutPool np3 refused No")
	})
}

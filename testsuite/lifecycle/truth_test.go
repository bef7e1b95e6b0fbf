package lifecycle_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/notify"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestANewClusterWithAMistypedSizeIsToldOfThat(t *testing.T) {
	oneAzure(t, rig.InProcess, rig.Plain, func(_ *testing.T, c *cluster) {
		c.Spec.NodePools[1].VMSize = "Standard_DS2_v22"

		c.Create()

		c.WaitFailure(api.OutcomeBlocked, "has no VM size Standard_DS2_v22")
	})
}

func TestAPoolThatIsAddedWhileItsPowerSaysStoppedSettles(t *testing.T) {
	eachAzure(t, rig.InProcess, func(t *testing.T, c *cluster) {
		c.start()
		c.Annotate(api.AnnotationPower, "np3=stopped")

		c.save(addPool("np3"))

		c.WaitEnd(api.OutcomeSettled)
		c.ExpectWrites("PutPool np3", "PutPool np3")
		expectEqual(t, "whether it is stopped", c.AzurePool("np3").Stopped, true)
	})
}

func TestAFreezeWithNoEndHoldsSteps(t *testing.T) {
	oneAzure(t, rig.InProcess, rig.Plain, func(t *testing.T, c *cluster) {
		c.start()
		c.Annotate(api.AnnotationFreeze, "1999-01-01..9999-12-31 in UTC")

		c.save(dropPool("np2"))

		attempt := c.WaitEnd(api.OutcomeWaiting).Record.Attempt
		rig.ExpectText(t, attempt.Message, "only when the freeze is lifted")
		expectEqual(t, "the next try", attempt.NotBefore, time.Time{})
	})
}

func TestAScheduledStartThatFailsBesideAnotherFailureIsNewsAndIsTriedAgain(t *testing.T) {
	oneAzure(t, rig.InProcess, rig.Plain, func(t *testing.T, c *cluster) {
		c.start()
		now := time.Now().UTC()
		c.Annotate(api.AnnotationPower, fmt.Sprintf("stopped until %s, then daily %02d:00 for 3h in UTC",
			now.Add(5*time.Second).Format(time.RFC3339), now.Hour()))
		c.save(dropPool("np1"))
		c.WaitFailure(api.OutcomeRefused, "with mode System")
		var news []record.News
		c.Observe(func(config *api.AKSClusterConfig) {
			if opened, err := configs.Open(config); err == nil && opened.Record.Attempt.Outcome.Failed() {
				news = append(news, notify.OfRun(opened).Kind)
			}
		})

		c.failOnce(emulator.StartCluster, "", "StartFailed", "The nodes did not come up.")

		rig.Eventually(t, func() error { return rig.Unless(len(c.Writes()) == 3, "the writes are %q", c.Writes()) })
		c.ExpectWrites("StopCluster", "StartCluster", "StartCluster")
		c.WaitFailure(api.OutcomeRefused, "with mode System")
		expectEqual(t, "the news of the failed start", news[0], record.Failed)
	})
}

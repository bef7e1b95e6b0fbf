package lifecycle_test

import (
	"os"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// upgradeAndTag is the edit in the middle of which release 9fbaaae wrote the sample records.
func upgradeAndTag(s *api.Spec) {
	s.KubernetesVersion, s.Tags["team"] = "1.30.6", "shop"
	for i := range s.NodePools {
		s.NodePools[i].OrchestratorVersion = "1.30.6"
	}
}

// inheritRecord gives the config a sample record, with this cluster's names in it.
func (c *cluster) inheritRecord(sample string) {
	c.t.Helper()
	stored, err := os.ReadFile("../../internal/configs/testdata/" + sample)
	rig.Must(c.t, err)
	names := strings.NewReplacer("cc-7k2mq", c.Secret, "c-7k2mq", c.Name, "00000000-0000-0000-0000-000000000001",
		c.Sub.ID, "shop-eu", c.Spec.ClusterName, "resource-uid", c.Azure().UID)
	c.Annotate(api.AnnotationRecord, names.Replace(string(stored)))
}

func TestAnUpgradeThatTheLastReleaseLeftOpenFinishes(t *testing.T) {
	oneAzure(t, rig.OnServers, rig.Plain, func(_ *testing.T, c *cluster) {
		c.start()
		upgrading := c.Hold(emulator.PutPool, "np1")
		c.Edit(upgradeAndTag)
		c.WaitHit(upgrading)

		c.inheritRecord("record-v1-upgrading.json")
		upgrading.Remove()
		c.WaitSettled()
		c.ExpectWrites("PatchTags", "PutCluster", "PutPool np1", "PutPool np2")

		c.Forget()
		c.apply(dropPool("np2"), "DeletePool np2")
	})
}

func TestADrainThatFailedUnderTheLastReleaseStillWaitsForARetry(t *testing.T) {
	oneAzure(t, rig.OnServers, rig.Plain, func(_ *testing.T, c *cluster) {
		c.start()
		c.failOnce(emulator.PutPool, "np2", "UpgradeFailed", "It failed under this release.")
		c.Edit(upgradeAndTag)
		c.WaitEnd(api.OutcomeRefused)
		c.Forget()

		c.inheritRecord("record-v1-failed.json")
		c.Edit(setTag("owner", "web"))
		c.WaitFailure(api.OutcomeRefused, "A pod could not be evicted")
		c.ExpectWrites("PatchTags")

		c.retry()
		c.WaitSettled()
		c.ExpectWrites("PatchTags", "PutPool np2")
	})
}

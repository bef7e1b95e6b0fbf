package lifecycle_test

import (
	"fmt"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestMonitoringIsTurnedOnAndOff(t *testing.T) {
	eachOrigin(t, rig.InProcess, func(_ *testing.T, c *cluster) {
		c.start()
		workspace := fmt.Sprintf("%s/providers/Microsoft.OperationalInsights/workspaces/%[1]s-eastus", c.Spec.ResourceGroup)
		c.apply(func(s *api.Spec) { s.Monitoring = new(true) }, "PutWorkspace", "PutCluster", "PutRule", "PutAssociation")
		rig.ExpectText(c.t, c.Azure().Addon("omsagent").Config["logAnalyticsWorkspaceResourceID"], workspace)
		c.apply(func(s *api.Spec) { s.Monitoring = new(false) }, "PutCluster")
		c.expectInAzure("", `{"properties":{"addonProfiles":{"omsAgent":{"enabled":false}}}}`)
		c.expectResource(workspace)
	})
}

func TestAuthorizedRangesAreReplacedAndCleared(t *testing.T) {
	eachAzure(t, rig.InProcess, func(t *testing.T, c *cluster) {
		c.Spec.AuthorizedIPRanges = []string{"192.0.2.0/24"}
		c.start()
		c.apply(func(s *api.Spec) { s.AuthorizedIPRanges = []string{"203.0.113.0/24", "198.51.100.7/32"} }, "PutCluster")
		c.apply(func(s *api.Spec) { s.AuthorizedIPRanges = []string{} }, "PutCluster")
		expectEqual(t, "the number of ranges", len(c.Azure().AuthorizedIPRanges), 0)
	})
}

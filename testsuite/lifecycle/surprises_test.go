package lifecycle_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestAnAbortNeverCountsAsDoneWhileNothingWasSent(t *testing.T) {
	eachAzure(t, rig.OnServers, func(t *testing.T, c *cluster) {
		c.Sub.Configure(func(s *emulator.Settings) { s.OnlySignedOperationURLs = true })
		c.start()
		c.apply(controlPlaneAt("1.30"), "PutCluster")
		c.Forget()
		hold := c.Hold(emulator.PutPool, "np2")
		c.save(editPool("np2", func(p *api.NodePool) { p.OrchestratorVersion = "1.30" }))
		c.WaitHit(hold)
		c.Annotate(api.AnnotationAbort, "now")
		c.WaitEnd(api.OutcomeStopped)
		c.ExpectWrites("PutPool np2", "Abort np2")
		expectEqual(t, "the pool's state", c.AzurePool("np2").State, "Canceled")
	})
}

func TestALockOnTheNodeResourceGroupStopsAnUpgradeBeforeItBegins(t *testing.T) {
	eachAzure(t, rig.InProcess, func(_ *testing.T, c *cluster) {
		c.startImported(`{"properties":{"nodeResourceGroup":"MC_nodes"}}`)
		c.Sub.Configure(func(s *emulator.Settings) {
			s.Locks = map[string]string{"/subscriptions/" + c.Sub.ID + "/resourceGroups/MC_nodes": "CanNotDelete"}
		})
		c.save(together(controlPlaneAt("1.30"), poolsAt("1.30")))
		c.waitError(api.OutcomeBlocked, "the lock", "mc_nodes")
		c.ExpectWrites()
	})
}

func TestAPlanSaysWhenAzureWouldIgnoreDisruptionBudgets(t *testing.T) {
	eachVariant(t, rig.InProcess, map[string]string{"in force": "2123", "over": "1999"},
		func(t *testing.T, c *cluster, year string) {
			c.startImported(`{"properties":{"upgradeSettings":{"overrideSettings":{"forceUpgrade":true,"until":"` + year + `-01-04T00:00:00Z"}}}}`)
			c.Annotate(api.AnnotationApproval, "required")
			c.save(together(controlPlaneAt("1.30"), poolsAt("1.30")))
			notes := strings.Join(c.WaitEnd(api.OutcomeWaiting).Record.Report.Notes, "; ")
			expectEqual(t, "whether the notes warn", strings.Contains(notes, "forceUpgrade"), year == "2123")
		})
}

func TestANodeImageIsRolledBackOnce(t *testing.T) {
	eachAzure(t, rig.InProcess, func(t *testing.T, c *cluster) {
		c.start()
		was := c.AzurePool("np2")
		upgrade := func() { c.InPortal(http.MethodPost, "/agentPools/np2/upgradeNodeImageVersion", "") }
		c.Sub.Configure(func(s *emulator.Settings) { s.LatestNodeImage = "AKSUbuntu-2204gen2containerd-202601.07.0" })
		upgrade()
		c.Annotate(api.AnnotationRollback, fmt.Sprintf("np2=%s/%s", was.Version, was.NodeImage))
		c.expectCalm("PutPool np2")
		expectEqual(t, "the image", c.AzurePool("np2").NodeImage, was.NodeImage)
		upgrade()
		c.apply(setTag("team", "shop"), "PatchTags")
	})
}

func TestARuleThatIsNotAboutLogsNeedNotBeReadable(t *testing.T) {
	eachAzure(t, rig.InProcess, func(t *testing.T, c *cluster) {
		c.start()
		const insights = "/providers/Microsoft.Insights/dataCollectionRule"
		rule := "/subscriptions/" + c.Sub.ID + "/resourceGroups/" + c.Spec.ResourceGroup + insights + "s/MSProm-shop"
		_, err := c.Sub.Outside(http.MethodPut, rule, `{"location":"eastus"}`)
		rig.Must(t, err)
		c.InPortal(http.MethodPut, insights+"Associations/ContainerInsightsMetricsExtension",
			`{"properties":{"dataCollectionRuleId":"`+rule+`"}}`)
		c.Sub.Inject(emulator.Fault{
			Effect: emulator.Refuse, Kind: emulator.GetRule, Name: "MSProm-shop",
			Status: http.StatusForbidden,
		})
		c.save(func(s *api.Spec) { s.Monitoring = new(true) })
		c.WaitEnd(api.OutcomeSettled)
		expectEqual(t, "the workspaces that get the logs", len(c.Azure().LogsGoTo), 1)
	})
}

func TestTheZeroThatRancherCopiesOfAStoppedPoolIsNoDriftAfterItsStart(t *testing.T) {
	eachVariant(t, rig.OnServers, map[string]string{"pool": "np2=", "cluster": ""},
		func(_ *testing.T, c *cluster, of string) {
			c.Sub.Configure(func(s *emulator.Settings) { s.StoppedClusterShowsNoNodes = true })
			c.start()
			c.Annotate(api.AnnotationPower, of+"stopped")
			c.WaitEnd(api.OutcomeSettled)
			rig.Eventually(c.t, func() error { // The refresher copies only into a spec that Rancher has taken as applied.
				err := c.Env.Rancher.Refresh(c.t.Context(), c.Name)
				spec := rig.SpecOf(c.t, c.Management().Spec)
				return errors.Join(err, rig.Unless(*rig.Pool(&spec, "np2").Count == 0, "the 0 has not been copied"))
			})
			c.WaitEnd(api.OutcomeSettled)
			c.Forget()
			c.Annotate(api.AnnotationPower, of+"running")
			c.expectCalm(map[string]string{"np2=": "PutPool np2", "": "StartCluster"}[of])
			c.ExpectCount("np2", 2)
		})
}

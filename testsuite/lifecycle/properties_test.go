package lifecycle_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// set saves the settings annotation in Rancher, together with any edits, and waits until aksflow has read it.
func (c *cluster) set(annotation string, changes ...func(*api.Spec)) {
	c.t.Helper()
	c.Spec = rig.SpecOf(c.t, c.Management().Spec)
	c.SaveInRancher(map[string]string{api.AnnotationSettings: annotation}, changes...)
	rig.Eventually(c.t, func() error {
		return rig.Unless(strings.Contains(c.Config().Annotations[api.AnnotationRecord], string(c.encode(annotation))),
			"the settings have not arrived")
	})
}

// settle waits for the end of an update, checks its writes, and then that what Rancher copies back causes no more.
func (c *cluster) settle(writes ...string) {
	c.t.Helper()
	c.WaitSettled()
	c.Refresh()
	c.Refresh()
	c.ExpectWrites(writes...)
}

func addPools(pools ...api.NodePool) func(*api.Spec) {
	return func(s *api.Spec) { s.NodePools = append(s.NodePools, pools...) }
}

func TestANewClusterHasItsSettingsFromItsFirstRequest(t *testing.T) {
	const modern = `
cluster:
  sku: {tier: Standard}
  networkProfile: {networkPluginMode: overlay, networkDataplane: cilium}
  oidcIssuerProfile: {enabled: true}
  securityProfile: {workloadIdentity: {enabled: true}}
pools:
  "*": {osSKU: AzureLinux}
`
	eachAzure(t, rig.OnServers, func(_ *testing.T, c *cluster) {
		c.Annotations = map[string]string{api.AnnotationSettings: modern}
		c.Create()
		c.keepRefreshing()
		c.settle("PutResourceGroup", "PutCluster")
		c.expectInAzure("", `{"sku":{"tier":"Standard"},"properties":{"securityProfile":{"workloadIdentity":{"enabled":true}},
			"networkProfile":{"networkPlugin":"azure","networkPluginMode":"overlay","networkDataplane":"cilium"}}}`)
		c.expectInAzure("/agentPools/np2", `{"properties":{"osSKU":"AzureLinux"}}`)
	})
}

func TestSpotAndWindowsPoolsAreAddedAndAPoolMovesToSpotAndBack(t *testing.T) {
	eachAzure(t, rig.OnServers, func(t *testing.T, c *cluster) {
		const overlay = "cluster: {networkProfile: {networkPluginMode: overlay}, windowsProfile: {adminUsername: boss}}\n"
		c.Annotations = map[string]string{api.AnnotationSettings: overlay, api.AnnotationRotation: "allow"}
		c.start()
		c.keepRefreshing()
		c.then("added", func() {
			cheap, win := sandbox.Pool("cheap", 2), sandbox.Pool("win", 1)
			cheap.MaxSurge, win.OSType = "1", "Windows"
			c.set(overlay+"pools: {cheap: {scaleSetPriority: Spot, spotMaxPrice: 0.07}, win: {osSKU: Windows2022}}",
				addPools(cheap, win))
			c.settle("PutPool cheap + PutPool win")
			c.expectInAzure("/agentPools/cheap", `{"properties":{"scaleSetPriority":"Spot","spotMaxPrice":0.07}}`)
			c.expectInAzure("/agentPools/win", `{"properties":{"osType":"Windows","osSKU":"Windows2022"}}`)
		})
		for _, priority := range []string{"Spot", "Regular"} {
			c.then("to "+priority, func() {
				c.set(overlay + "pools: {np2: {scaleSetPriority: " + priority + "}}")
				c.settle("PutPool np2tmp", "DeletePool np2", "PutPool np2", "DeletePool np2tmp")
				pool := string(c.read("/agentPools/np2"))
				expectEqual(t, "whether it is Spot", strings.Contains(pool, `"Spot"`), priority == "Spot")
				expectEqual(t, "whether it has Spot's taint", strings.Contains(pool, "spot:NoSchedule"), priority == "Spot")
			})
		}
	})
}

func TestKubenetMovesToOverlayAndCiliumOnceApproved(t *testing.T) {
	eachOrigin(t, rig.OnServers, func(t *testing.T, c *cluster) {
		c.start()
		c.keepRefreshing()
		c.Annotate(api.AnnotationApproval, "required")
		c.set(`cluster: {networkProfile: {networkDataplane: cilium, networkPluginMode: overlay}, sku: {tier: Premium}, supportPlan: AKSLongTermSupport}`)
		c.WaitOutcome(api.OutcomeWaiting)
		c.ExpectWrites("PutCluster")
		c.expectInAzure("", `{"sku":{"tier":"Premium"},"properties":{"supportPlan":"AKSLongTermSupport","networkProfile":{"networkPlugin":"kubenet"}}}`)

		c.Annotate(api.AnnotationApprove, c.WaitHeld().Hash)
		c.settle("PutCluster", "PutCluster", "PutCluster")
		c.expectInAzure("", `{"properties":{"networkProfile":{"networkPlugin":"azure","networkPluginMode":"overlay","networkDataplane":"cilium"}}}`)
		expectEqual(t, "the drift", strings.Join(c.WaitSettled().Record.Report.Drift, "; "), "")
	})
}

func TestSettingsThatAzureHasOrIgnoresOrThatAreWrong(t *testing.T) {
	oneAzure(t, rig.OnServers, rig.Rancher215, func(_ *testing.T, c *cluster) {
		c.start()
		c.then("equal ones are no update", func() {
			c.set(`{"cluster":{"SKU":{"tier":"free"},"enableRBAC":true,"disableLocalAccounts":false},"pools":{"*":{"osSKU":"ubuntu","scaleSetPriority":"Regular"}}}`)
			c.settle()
			c.ExpectPhases(api.PhaseActive)
		})
		c.then("a misspelt one stops the whole edit", func() {
			c.set(`cluster: {sku: {teir: Standard}}`, scale("np2", 3))
			c.waitError(api.OutcomeRefused, `cluster.sku: unknown name "teir"; the nearest is "tier"`)
			c.ExpectWrites()
		})
		c.then("a maintenance configuration is written, changed and removed", func() {
			const window = `maintenance: {default: {maintenanceWindow: {startTime: "01:00", durationHours: 4, schedule: %s}}}`
			c.set(fmt.Sprintf(window, `{daily: {intervalDays: 1}}`))
			c.settle("PutMaintenance", "PutPool np2")
			c.Forget()
			c.set(fmt.Sprintf(window, `{weekly: {intervalWeeks: 1, dayOfWeek: sunday}}`))
			c.settle("PutMaintenance")
			c.set(`maintenance: {default: null}`)
			c.settle("PutMaintenance", "DeleteMaintenance")
		})
		c.then("an ignored one fails by name", func() {
			c.Sub.Configure(func(s *emulator.Settings) { s.IgnoredProperties = []string{"properties.azureMonitorProfile"} })
			c.set(`cluster: {azureMonitorProfile: {metrics: {enabled: true}}}`)
			c.waitError(api.OutcomeRefused, "azureMonitorProfile.metrics.enabled")
			c.ExpectWrites("PutCluster", "PutCluster")
		})
	})
}

package lifecycle_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// These are about values that Azure shows, and that it does not take back or has added by itself.

// applySettings saves the settings annotation on the config, and checks the writes that it takes.
func (c *cluster) applySettings(annotation string, writes ...string) {
	c.t.Helper()
	c.Forget()
	c.Annotate(api.AnnotationSettings, annotation)
	c.expectCalm(writes...)
}

// expectCalm waits for the end of an update, and checks its writes and that it has left no drift.
func (c *cluster) expectCalm(writes ...string) {
	c.t.Helper()
	expectEqual(c.t, "the drift", strings.Join(c.WaitEnd(api.OutcomeSettled).Record.Report.Drift, "; "), "")
	c.ExpectWrites(writes...)
}

// importWithPool imports the example with other properties for its pool np2.
func (c *cluster) importWithPool(properties string) {
	c.t.Helper()
	c.startImported(`{"properties":{"agentPoolProfiles":[
		{"name":"np1","mode":"System","count":1}, {"name":"np2","mode":"User","count":2,` + properties + `}]}}`)
	c.Annotate(api.AnnotationRotation, "allow")
	c.WaitSettled()
}

// listPools lists the pools by name alone, and makes a change.
func (c *cluster) listPools(change func(*api.Spec)) {
	c.t.Helper()
	c.Edit(func(s *api.Spec) {
		s.NodePools = []api.NodePool{{Name: "np1"}, {Name: "np2"}}
		change(s)
	})
}

var rotation = []string{"PutPool np2tmp", "DeletePool np2", "PutPool np2", "DeletePool np2tmp"}

func TestARotationLeavesToAzureWhatItChoseForTheOldSize(t *testing.T) {
	type sizes struct{ from, to, want string }
	eachVariant(t, rig.InProcess, map[string]sizes{
		"no local disk": {"Standard_D4ds_v5", "Standard_D4s_v5", `"osDiskType":"Managed","osDiskSizeGB":128`},
		"a smaller one": {"Standard_D8ds_v5", "Standard_D4ds_v5", `"osDiskType":"Ephemeral","osDiskSizeGB":150`},
		"no GPU":        {"Standard_NC6s_v3", "Standard_D4s_v5", `"gpuProfile":null`},
		"another GPU":   {"Standard_NC6s_v3", "Standard_NC4as_T4_v3", `"gpuProfile":{"driver":"Install"}`},
		"a managed disk": {
			`Standard_D4ds_v5","osDiskSizeGB":90,"osDiskType":"Managed`, "Standard_D8ds_v5",
			`"osDiskType":"Managed","osDiskSizeGB":90`,
		},
	}, func(_ *testing.T, c *cluster, size sizes) {
		c.importWithPool(`"vmSize":"` + size.from + `"`)
		c.listPools(resize("np2", size.to))
		c.expectCalm(rotation...)
		c.expectInAzure("/agentPools/np2", `{"properties":{`+size.want+`}}`)
	})
}

func TestAnEphemeralDiskThatRancherCopiedDoesNotStopARotation(t *testing.T) {
	eachAzure(t, rig.OnServers, func(_ *testing.T, c *cluster) {
		c.importWithPool(`"vmSize":"Standard_D4ds_v5"`)
		c.apply(scale("np2", 3), "PutPool np2")
		c.Refresh()
		c.Forget()
		c.save(resize("np2", "Standard_D4s_v5"))
		c.WaitEnd(api.OutcomeSettled)
		c.ExpectWrites(rotation...)
		c.expectInAzure("/agentPools/np2", `{"properties":{"osDiskType":"Managed","osDiskSizeGB":150}}`)
	})
}

func TestAnEphemeralDiskThatWasAskedForIsCheckedBeforeTheFirstWrite(t *testing.T) {
	eachAzure(t, rig.InProcess, func(_ *testing.T, c *cluster) {
		c.importWithPool(`"vmSize":"Standard_D2s_v3"`)
		c.listPools(editPool("np2", func(p *api.NodePool) { p.VMSize, p.OSDiskType = "Standard_D4s_v5", "Ephemeral" }))
		c.waitError(api.OutcomeBlocked, "Standard_D4s_v5 has no local disk", "osDiskType")
		c.ExpectWrites()
	})
}

func TestAPoolFromASnapshotIsNotSentItAgain(t *testing.T) {
	const newer = "AKSUbuntu-2204gen2containerd-202601.07.0"
	eachVariant(t, rig.InProcess, map[string]func(*api.Spec){
		"upgrade":  together(controlPlaneAt("1.30"), poolsAt("1.30")),
		"rotation": resize("np2", "Standard_E4s_v5"),
	}, func(t *testing.T, c *cluster, change func(*api.Spec)) {
		c.importWithPool(`"creationData":{"sourceResourceId":"/subscriptions/s/resourceGroups/g/providers/Microsoft.ContainerService/snapshots/a"}`)
		c.Sub.Configure(func(s *emulator.Settings) { s.LatestNodeImage = newer })
		c.listPools(change)
		c.WaitEnd(api.OutcomeSettled)
		expectEqual(t, "the pool's image", c.AzurePool("np2").NodeImage, newer)
	})
}

const (
	identityID = "/subscriptions/s/resourceGroups/g/providers/Microsoft.ManagedIdentity/userAssignedIdentities/"
	addressID  = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Network/publicIPAddresses/egress"
)

func TestAWriteLeavesOutWhatAzureOnlyShows(t *testing.T) {
	eachVariant(t, rig.InProcess, map[string]string{
		"an identity's IDs": `{"identity":{"type":"UserAssigned","userAssignedIdentities":{"` + identityID + `a":{}}}}`,
		"an empty ID":       `{"properties":{"apiServerAccessProfile":{"enableVnetIntegration":true,"subnetId":""}}}`,
	}, func(_ *testing.T, c *cluster, seed string) {
		c.startImported(seed)
		c.applySettings("cluster: {sku: {tier: Standard}}", "PutCluster")
		c.expectInAzure("", strings.Replace(seed, "/resourceGroups/", "/resourcegroups/", 1))
	})
}

func TestOneKindOfOutboundAddressReplacesTheOther(t *testing.T) {
	eachOrigin(t, rig.InProcess, func(_ *testing.T, c *cluster) {
		const setting, shown = "cluster: {networkProfile: {loadBalancerProfile: %s}}", `{"properties":{"networkProfile":{"loadBalancerProfile":%s}}}`
		c.start()
		c.applySettings(fmt.Sprintf(setting, `{outboundIPs: {publicIPs: [{id: `+addressID+`}]}}`), "PutCluster")
		c.expectInAzure("", fmt.Sprintf(shown, `{"managedOutboundIPs":null,"outboundIPs":{"publicIPs":[{"id":"`+addressID+`"}]}}`))
		c.applySettings(fmt.Sprintf(setting, `{managedOutboundIPs: {count: 2}}`), "PutCluster")
		c.expectInAzure("", fmt.Sprintf(shown, `{"managedOutboundIPs":{"count":2},"outboundIPs":null}`))
	})
}

func TestAListThatAzureAddsToSettles(t *testing.T) {
	eachOrigin(t, rig.InProcess, func(t *testing.T, c *cluster) {
		const proxy = `cluster: {httpProxyConfig: {httpProxy: "http://proxy:3128/", noProxy: [%s]}}`
		c.start()
		c.applySettings(fmt.Sprintf(proxy, "localhost, shop.test, 10.9.0.0/16"), "PutCluster")
		c.then("dropping an entry removes it", func() {
			c.applySettings(fmt.Sprintf(proxy, "localhost, shop.test"), "PutCluster")
			expectEqual(t, "whether Azure has it", strings.Contains(string(c.read("")), "10.9.0.0/16"), false)
		})
		c.then("dropping one of Azure's own changes nothing", func() { c.applySettings(fmt.Sprintf(proxy, "shop.test")) })
	})
}

// maintenanceWindow returns that of the cluster's only maintenance configuration.
func (c *cluster) maintenanceWindow() (window struct {
	StartDate, StartTime string
	DurationHours        int
},
) {
	c.t.Helper()
	var list struct {
		Value []struct {
			Properties struct{ MaintenanceWindow json.RawMessage }
		}
	}
	rig.Must(c.t, json.Unmarshal(c.read("/maintenanceConfigurations"), &list))
	rig.Must(c.t, json.Unmarshal(list.Value[0].Properties.MaintenanceWindow, &window))
	return window
}

func TestAnOldMaintenanceWindowIsChangedAndRemovedInAnySpelling(t *testing.T) {
	names := map[string]string{
		"as documented": "aksManagedAutoUpgradeSchedule",
		"lower case":    "aksmanagedautoupgradeschedule",
	}
	eachVariant(t, rig.InProcess, names, func(t *testing.T, c *cluster, name string) {
		c.start()
		c.InPortal(http.MethodPut, "/maintenanceConfigurations/"+name, `{"properties":{"maintenanceWindow":
			{"startDate":"1999-01-04","startTime":"01:00","durationHours":4,"schedule":{"daily":{"intervalDays":1}}}}}`)
		c.applySettings("maintenance: {aksManagedAutoUpgradeSchedule: {maintenanceWindow: {durationHours: 6}}}",
			"PutMaintenance")
		expectEqual(t, "the hours", c.maintenanceWindow().DurationHours, 6)
		expectEqual(t, "the start", c.maintenanceWindow().StartTime, "01:00")
		c.applySettings("maintenance: {aksManagedAutoUpgradeSchedule: null}", "DeleteMaintenance")
	})
}

func TestAStartDateThatHasPassedMeansThatTheWindowIsInForce(t *testing.T) {
	eachAzure(t, rig.InProcess, func(t *testing.T, c *cluster) {
		const window = `maintenance: {default: {maintenanceWindow: {startDate: %s, startTime: "01:00", durationHours: 4, schedule: {daily: {intervalDays: 1}}}}}`
		c.start()
		c.applySettings(fmt.Sprintf(window, "1999-01-04"), "PutMaintenance")
		c.applySettings(fmt.Sprintf(window, "2123-01-04"), "PutMaintenance")
		expectEqual(t, "the first day", c.maintenanceWindow().StartDate, "2123-01-04")
		c.applySettings(fmt.Sprintf(window, "1999-01-04"), "PutMaintenance")
		expectEqual(t, "whether it has begun", c.maintenanceWindow().StartDate <= time.Now().UTC().Format(time.DateOnly),
			true)
	})
}

func TestWhatAzureTakesOnlyForANewPoolNeedsARotation(t *testing.T) {
	eachVariant(t, rig.InProcess, map[string]string{
		"a message": "messageOfTheDay: aGVsbG8=",
		"IP tags":   "networkProfile: {nodePublicIPTags: [{ipTagType: RoutingPreference, tag: Internet}]}",
	}, func(_ *testing.T, c *cluster, setting string) {
		c.start()
		c.Annotate(api.AnnotationRotation, "allow")
		c.applySettings("pools: {np2: {"+setting+"}}", rotation...)
	})
}

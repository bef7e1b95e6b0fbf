package steps_test

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

const associationPath = "/providers/Microsoft.Insights/dataCollectionRuleAssociations/"

func workspaceID(subscription, group, name string) string {
	return strings.ToLower(aks.Workspace{Group: group, Name: name}.ID(subscription))
}

// monitored is a merge patch for a cluster whose add-on is on.
func monitored(workspace string, withIdentity bool) string {
	return fmt.Sprintf(`{"properties":{"addonProfiles":{"omsagent":{"enabled":true,"config":{"logAnalyticsWorkspaceResourceID":%q,"useAADAuth":"%t"}}}}}`, workspace, withIdentity)
}

func (m *managed) logsGoTo(workspace string) {
	m.t.Helper()
	equal(m.t, m.cluster().LogsGoTo, []string{workspaceID(m.ID, group, workspace)})
}

func (m *managed) monitor(on bool, writes ...string) {
	m.t.Helper()
	m.spec.Monitoring = &on
	m.settles(writes...)
}

func TestLogsArriveWhereverMonitoringIsPointed(t *testing.T) {
	withImport(t, "{}", func(_ *testing.T, m *managed) {
		m.monitor(true, "PutWorkspace", "PutCluster", "PutRule", "PutAssociation")
		m.logsGoTo("rg-eastus")
		m.drifts()

		m.monitor(false, "PutCluster")
		m.monitor(true, "PutCluster")
		m.logsGoTo("rg-eastus")

		m.spec.LogAnalyticsWorkspaceName = "audit"
		m.monitor(true, "PutWorkspace", "PutCluster", "PutRule", "PutAssociation")
		m.logsGoTo("audit")
	})
}

func TestAnUpdateThatFailedBeforeTheRuleMakesItNextTime(t *testing.T) {
	withImport(t, "{}", func(t *testing.T, m *managed) {
		m.Inject(emulator.Fault{
			Effect: emulator.Refuse, Kind: emulator.PutAssociation, Status: http.StatusForbidden, Times: 1,
		})
		m.spec.Monitoring = new(true)
		fails(t, m.run(), api.OutcomeBlocked, "dataCollectionRuleAssociations/write")
		m.wrote("PutWorkspace", "PutCluster", "PutRule", "PutAssociation (403)")
		m.settles("PutRule", "PutAssociation")
		m.logsGoTo("rg-eastus")
	})
}

func TestMonitoringThatSendsNoLogsIsReportedAndItsWayOutWorks(t *testing.T) {
	t.Parallel()
	for drift, withIdentity := range map[string]bool{"retired mode": false, "no data collection rule": true} {
		t.Run(drift, func(t *testing.T) {
			withImport(t, monitored(workspaceID("theirs", "ops", "logs"), withIdentity), func(_ *testing.T, m *managed) {
				m.spec.LogAnalyticsWorkspaceGroup, m.spec.LogAnalyticsWorkspaceName = "ops", "logs"
				m.monitor(true)
				m.drifts(drift)
				m.spec.Tags["team"] = "b"
				m.settles("PatchTags")

				m.spec.LogAnalyticsWorkspaceGroup = group
				m.monitor(false, "PutCluster")
				m.monitor(true, "PutWorkspace", "PutCluster", "PutRule", "PutAssociation")
				m.logsGoTo("logs")
				m.drifts()
			})
		})
	}
}

func TestARuleThatOtherClustersMayShareIsCopiedAndNotChanged(t *testing.T) {
	withImport(t, "{}", func(t *testing.T, m *managed) {
		old, shared := workspaceID(m.ID, group, "logs"),
			"/subscriptions/"+m.ID+"/resourceGroups/rg/providers/Microsoft.Insights/dataCollectionRules/shared"
		must(m.Outside(http.MethodPut, old, `{"location":"westeurope"}`))
		rule := must(m.Outside(http.MethodPut, shared, `{"location":"westeurope","properties":{
			"dataSources":{"extensions":[{"extensionName":"ContainerInsights","streams":["Microsoft-ContainerLogV2"]}]},
			"dataFlows":[{"streams":["Microsoft-ContainerLogV2"],"destinations":["there"],"transformKql":"source | take 1"}],
			"destinations":{"logAnalytics":[{"name":"there","workspaceResourceId":"`+old+`"}]}}}`))
		m.inPortal(http.MethodPut, "", merged(`{"location":"eastus"}`, monitored(old, true)))
		m.inPortal(http.MethodPut, associationPath+"theirs", `{"properties":{"dataCollectionRuleId":"`+shared+`"}}`)
		m.monitor(true)
		m.drifts()

		m.spec.LogAnalyticsWorkspaceName = "audit"
		m.monitor(true, "PutWorkspace", "PutCluster", "PutRule", "PutAssociation")
		m.logsGoTo("audit")
		equal(t, strings.Contains(string(m.requests(emulator.PutRule)[0].Body), "source | take 1"), true)
		equal(t, must(m.Outside(http.MethodGet, shared, "")), rule)
	})
}

func TestAWorkspaceInAnotherSubscriptionStaysThere(t *testing.T) {
	central := server.AddSubscription(emulator.Settings{})
	workspace := workspaceID(central.ID, "ops", "logs")
	must(central.Outside(http.MethodPut, "/subscriptions/"+central.ID+"/resourceGroups/ops", `{"location":"westeurope"}`))
	must(central.Outside(http.MethodPut, workspace, `{"location":"westeurope"}`))
	withImport(t, monitored(workspace, false), func(t *testing.T, m *managed) {
		central.Grant(m.ClientID)
		m.spec.LogAnalyticsWorkspaceGroup, m.spec.LogAnalyticsWorkspaceName = "ops", "logs"
		m.monitor(false, "PutCluster")
		m.monitor(true, "PutCluster", "PutRule", "PutAssociation")
		equal(t, m.cluster().LogsGoTo, []string{workspace})

		m.spec.LogAnalyticsWorkspaceName = "absent"
		fails(t, m.run(), api.OutcomeBlocked, "creates none in another subscription")
		equal(t, central.Writes(), nil)
	})
}

func TestMonitoringGoesOffFirstWhenItsWorkspaceIsGone(t *testing.T) {
	withImport(t, "{}", func(_ *testing.T, m *managed) {
		m.monitor(true, "PutWorkspace", "PutCluster", "PutRule", "PutAssociation")
		m.RemoveWorkspace(group, "rg-eastus")
		m.spec.HTTPApplicationRouting, m.spec.Tags["team"] = new(true), "b"
		m.monitor(false, "PutCluster", "PatchTags", "PutCluster")
	})
}

func TestAClusterWithAServicePrincipalIsToldHowToGetMonitoring(t *testing.T) {
	withImport(t, `{"properties":{"servicePrincipalProfile":{"clientId":"app","secret":"hush"}}}`, func(t *testing.T, m *managed) {
		m.spec.Monitoring = new(true)
		fails(t, m.run(), api.OutcomeRefused, "az aks update --enable-managed-identity")
		m.wrote()
	})
}

func TestARegionWithoutLogAnalyticsGetsItsWorkspaceNearby(t *testing.T) {
	for _, region := range []string{"westindia", "usgovtexas"} {
		t.Run(region, func(t *testing.T) {
			inCloud(t, func(_ *testing.T, c *cloud) {
				m := manage(c, newSpec())
				m.spec.ResourceLocation = region
				m.monitor(true,
					"PutResourceGroup", "PutWorkspace (400)", "PutWorkspace", "PutCluster", "PutRule", "PutAssociation")
				m.logsGoTo("rg-" + region)
			})
		})
	}
}

func TestTheRoleInTheManualIsEnoughForAMonitoredCluster(t *testing.T) {
	manual := string(must(os.ReadFile("../../docs/security.md")))
	var actions []string
	for _, match := range regexp.MustCompile("`(Microsoft\\.[^`]+)`").FindAllStringSubmatch(manual, -1) {
		actions = append(actions, match[1])
	}
	inCloud(t, func(t *testing.T, c *cloud) {
		c.Restrict(c.ClientID, actions)
		m := manage(c, newSpec())
		m.monitor(true, "PutResourceGroup", "PutWorkspace", "PutCluster", "PutRule", "PutAssociation")
		m.inPortal(http.MethodPut, "", `{"location":"eastus","properties":{"diskEncryptionSetID":"/x","networkProfile":{"loadBalancerProfile":{"outboundIPs":{},"outboundIPPrefixes":{}}}}}`)
		m.spec.KubernetesVersion, m.spec.NodePools = "1.34", append(m.spec.NodePools, newPool("work"))
		m.settles("PutCluster", "PutPool work")
		for _, request := range c.Journal() {
			if request.Status == http.StatusForbidden {
				t.Errorf("%s %s was forbidden", request.Method, request.Path)
			}
		}
	})
}

package emulator_test

import (
	"crypto/tls"
	"encoding/base64"
	"net/http"
	"slices"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/operationalinsights/armoperationalinsights"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"
	"go.yaml.in/yaml/v3"

	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

func TestResourceGroupsAreCreatedOnceAndHoldEverythingElse(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{})
	groups := must(armresources.NewResourceGroupsClient(a.ID, a.credential, a.options))
	put := func(name, location string) error {
		return errorOf(groups.CreateOrUpdate(t.Context(), name, armresources.ResourceGroup{Location: &location}, nil))
	}
	equal(t, must(groups.CheckExistence(t.Context(), "new", nil)).Success, false)
	succeeds(t, put("new", "UK West"))
	equal(t, must(groups.CheckExistence(t.Context(), "NEW", nil)).Success, true)
	equal(t, *must(groups.Get(t.Context(), "new", nil)).Location, "ukwest")
	refused(t, put("new", "eastus"), http.StatusConflict, "InvalidResourceGroupLocation")
	judged(t, put("other", "atlantis"), "LocationNotAvailableForResourceType")
	judged(t, put("a b", "eastus"), "InvalidResourceGroup")

	equal(t, len(must(a.clusters.NewListPager(nil).NextPage(t.Context())).Value), 1)
	equal(t, len(must(a.clusters.NewListByResourceGroupPager("new", nil).NextPage(t.Context())).Value), 0)

	succeeds(t, a.RemoveResourceGroup(group))
	for _, err := range []error{a.read(), a.putCluster(twoPools), a.deleteCluster()} {
		refused(t, err, http.StatusNotFound, "ResourceGroupNotFound")
	}
	succeeds(t, put(group, "eastus"))
	refused(t, a.read(), http.StatusNotFound, "ResourceNotFound")
}

func TestMonitoringNeedsItsWorkspace(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{})
	workspaces := must(armoperationalinsights.NewWorkspacesClient(a.ID, a.credential, a.options))
	put := func(sku string) error {
		return finish(workspaces.BeginCreateOrUpdate(t.Context(), "logs", "shop-logs",
			parse[armoperationalinsights.Workspace](properties(`"sku":{"name":"`+sku+`"}`)), nil))(t)
	}
	logs := "/subscriptions/" + a.ID + "/resourceGroups/logs"
	monitor := properties(`"addonProfiles":{"omsAgent":{"enabled":true,"config":{"loganalyticsworkspaceresourceid":"` + logs + `/providers/Microsoft.OperationalInsights/workspaces/shop-logs"}}}`)
	must(a.Outside(http.MethodPut, logs, `{"location":"eastus"}`))

	refused(t, errorOf(workspaces.Get(t.Context(), "logs", "shop-logs", nil)), http.StatusNotFound, "ResourceNotFound")
	judged(t, a.putCluster(monitor), "GetLogAnalyticsWorkspaceError")
	judged(t, put("Standalone"), "BadRequest")
	succeeds(t, put("PerGB2018"))
	succeeds(t, a.putCluster(monitor))
	equal(t, a.cluster().Addon("omsagent").Enabled, true)

	succeeds(t, a.RemoveResourceGroup("logs"))
	judged(t, a.putPool("work", `"count":3`), "GetLogAnalyticsWorkspaceError")
	succeeds(t, a.putCluster(properties(`"addonProfiles":{"omsagent":{"enabled":false}}`)))
	succeeds(t, a.putPool("work", `"count":3`))
}

func TestLocationsSayWhichRegionsHaveZones(t *testing.T) {
	t.Parallel()
	a := empty(t, emulator.Settings{})
	type locations struct {
		Value []struct {
			Name                     string
			AvailabilityZoneMappings []struct{ LogicalZone string }
		}
	}
	zones := map[string]string{}
	for _, location := range parse[locations](a.send(http.MethodGet, "/subscriptions/"+a.ID+"/locations",
		"").body).Value {
		zones[location.Name] = ""
		for _, mapping := range location.AvailabilityZoneMappings {
			zones[location.Name] += mapping.LogicalZone
		}
	}
	equal(t, zones, map[string]string{
		"eastus": "123", "westeurope": "123", "westus3": "123", "chinanorth3": "123",
		"usgovvirginia": "123", "ukwest": "", "centralindia": "123", "westindia": "",
		"usgovtexas": "", "westcentralus": "", "westus2": "123", "centralus": "123",
	})
}

func TestTheAdminKubeconfigHasTheClustersCAAndAWorkingKey(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{})
	var kubeconfig struct {
		Clusters []struct{ Cluster map[string]string }
		Users    []struct{ User map[string]string }
	}
	succeeds(t,
		yaml.Unmarshal(must(a.clusters.ListClusterAdminCredentials(t.Context(), group, name, nil)).Kubeconfigs[0].Value,
			&kubeconfig))
	cluster, user := kubeconfig.Clusters[0].Cluster, kubeconfig.Users[0].User
	decoded := func(s string) []byte { return must(base64.StdEncoding.DecodeString(s)) }
	equal(t, cluster["server"], "https://"+a.cluster().FQDN+":443")
	equal(t, decoded(cluster["certificate-authority-data"]), a.cluster().CA)
	succeeds(t, errorOf(tls.X509KeyPair(decoded(user["client-certificate-data"]), decoded(user["client-key-data"]))))
	equal(t, slices.Contains(a.Secrets(), user["client-key-data"]), true)
	equal(t, a.Writes(), nil)

	succeeds(t, a.putCluster(properties(`"disableLocalAccounts":true`)))
	judged(t, errorOf(a.clusters.ListClusterAdminCredentials(t.Context(), group, name, nil)), "BadRequest",
		"local accounts")
	equal(t, *must(a.clusters.ListClusterUserCredentials(t.Context(), group, name, nil)).Kubeconfigs[0].Name,
		"clusterUser")
}

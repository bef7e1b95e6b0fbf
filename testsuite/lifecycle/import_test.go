package lifecycle_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestAnImportByNameAloneShowsAsProvisioningAndWritesNothing(t *testing.T) {
	eachAzure(t, rig.OnServers, func(_ *testing.T, c *cluster) {
		c.seed(c.Spec.ClusterName, `{}`)
		c.Spec = reference(c.Spec)
		kubeconfig := c.Sub.Inject(emulator.Fault{Effect: emulator.BlockRequest, Kind: emulator.ListAdminCredential})
		c.Create()
		c.waitProvisioning(api.PhaseImporting, "save its endpoint and CA certificate (step 1 of 1)")
		kubeconfig.Remove()

		c.WaitSettled()
		c.WaitDashboard(rig.Active())
		c.ExpectPhases(api.PhaseNew, api.PhaseImporting, api.PhaseActive)
		c.ExpectWrites()
		c.expectEndpoint()
	})
}

func TestAnImportWithSettingsButNoPoolsWritesNothing(t *testing.T) {
	t.Parallel()
	for name, pools := range map[string][]api.NodePool{"null": nil, "empty": {}} {
		t.Run(name, func(t *testing.T) {
			oneAzure(t, rig.InProcess, rig.Rancher215, func(_ *testing.T, c *cluster) {
				c.seed(c.Spec.ClusterName, `{}`)
				c.Spec.Imported, c.Spec.NodePools = true, pools
				c.Create()
				c.WaitSettled()
				c.ExpectWrites()
				c.ExpectPools("np1", "np2")
			})
		})
	}
}

func TestAClusterWithoutRBACRegisters(t *testing.T) {
	oneAzure(t, rig.OnServers, rig.Rancher214, func(t *testing.T, c *cluster) {
		c.startImported(`{"properties":{"enableRBAC":false}}`)
		expectEqual(t, "rbacEnabled in Rancher", string(c.encode(c.Management().RBACEnabled)), "false")
	})
}

func TestAnImportedClusterOutlivesItsRemovalAndCanBeImportedAgain(t *testing.T) {
	oneAzure(t, rig.OnServers, rig.Rancher215, func(_ *testing.T, c *cluster) {
		c.startImported(`{}`)
		c.Delete()
		c.WaitGone()

		again := c.neighbour()
		again.Spec = c.Spec
		again.Create()
		again.WaitSettled()
		again.expectEndpoint()
		c.ExpectWrites()
	})
}

func TestUpgradesKeepAnImportedPoolsKubeletAndOSSettings(t *testing.T) {
	eachAzure(t, rig.InProcess, func(_ *testing.T, c *cluster) {
		const tuning = `"kubeletConfig":{"cpuManagerPolicy":"static"}, "linuxOSConfig":{"sysctls":{"netCoreSomaxconn":163849}}`
		c.startImported(`{"properties":{"agentPoolProfiles":[{"name":"tuned", "mode":"System", ` + tuning + `}]}}`)
		c.apply(controlPlaneAt("1.30.0"), "PutCluster")
		c.apply(poolsAt("1.30.0"), "PutPool tuned")
		c.expectInAzure("/agentPools/tuned", `{"properties":{`+tuning+`}}`)
	})
}

func TestAnImportedClusterWithUserDefinedRoutingGetsAPoolAndNothingElse(t *testing.T) {
	eachAzure(t, rig.InProcess, func(t *testing.T, c *cluster) {
		for i := range c.Spec.NodePools {
			c.Spec.NodePools[i].VnetSubnetID = c.subnetID("nodes")
		}
		const network = `{"properties":{"networkProfile":{"networkPlugin":"azure", "outboundType":"userDefinedRouting"}}}`
		c.startImported(network)
		c.apply(addPool("np3"), "PutPool np3")
		c.expectInAzure("", network)
		expectEqual(t, "the subnet of np3", c.AzurePool("np3").VnetSubnetID, c.subnetID("nodes"))
	})
}

func TestAnImportedPrivateClusterWithNoDNSPrefixCanBeUpdated(t *testing.T) {
	eachAzure(t, rig.InProcess, func(_ *testing.T, c *cluster) {
		private := fmt.Sprintf(`{"properties":{"dnsPrefix":null, "fqdnSubdomain":"shop",
			"apiServerAccessProfile":{"enablePrivateCluster":true, "privateDNSZone":%q}}}`,
			"/subscriptions/"+c.Sub.ID+"/resourceGroups/network/providers/Microsoft.Network/privateDnsZones/"+
				"privatelink.eastus.azmk8s.io")
		c.startImported(private)
		c.apply(together(controlPlaneAt("1.30.0"), scale("np2", 3)), "PutCluster", "PutPool np2")
		c.expectInAzure("", private)
	})
}

func TestAClusterWithoutLocalAccountsExplainsAMissingCASecretAndCanBeUpdated(t *testing.T) {
	eachAzure(t, rig.OnServers, func(_ *testing.T, c *cluster) {
		const entraOnly = `{"properties":{"disableLocalAccounts":true, "aadProfile":{"managed":true}}}`
		c.seed(c.Spec.ClusterName, entraOnly)
		c.Spec = reference(c.Spec)
		denied := c.Sub.Inject(emulator.Fault{
			Effect: emulator.Refuse, Kind: emulator.ListUserCredential, Status: http.StatusForbidden,
		})
		c.Create()
		c.waitError(api.OutcomeBlocked, "CA certificate", "listClusterUserCredential/action")

		denied.Remove()
		c.retry()
		rig.ExpectText(t, strings.Join(c.WaitSettled().Record.Report.Notes, "\n"), "local accounts are disabled")
		c.expectEndpoint()
		c.apply(together(controlPlaneAt("1.30.0"), scale("np2", 3)), "PutCluster", "PutPool np2")
		c.expectInAzure("", entraOnly)
	})
}

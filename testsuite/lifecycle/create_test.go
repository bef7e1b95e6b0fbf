package lifecycle_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestACreationShowsAsProvisioningUntilRancherHasTheEndpoint(t *testing.T) {
	eachAzure(t, rig.OnServers, func(t *testing.T, c *cluster) {
		request := c.Sub.Inject(emulator.Fault{Effect: emulator.BlockRequest, Kind: emulator.PutCluster})
		operation := c.Hold(emulator.PutCluster, "")
		kubeconfig := c.Sub.Inject(emulator.Fault{Effect: emulator.BlockRequest, Kind: emulator.ListAdminCredential})
		c.Create()

		c.WaitHit(request)
		c.waitProvisioning(api.PhaseNew, "be created (step 1 of 2)")
		rig.ExpectText(t, fmt.Sprint(c.Config().Finalizers), api.Finalizer)
		request.Remove()
		c.waitProvisioning(api.PhaseCreating, "be created (step 1 of 2)")
		operation.Remove()
		c.waitProvisioning(api.PhaseCreating, "save its endpoint and CA certificate (step 2 of 2)")
		kubeconfig.Remove()

		c.WaitSettled()
		c.WaitDashboard(rig.Active())
		c.ExpectPhases(api.PhaseNew, api.PhaseCreating, api.PhaseActive)
		c.ExpectWrites("PutResourceGroup", "PutCluster")
		c.expectEndpoint()

		expectEqual(t, "the mode of np1", c.AzurePool("np1").Mode, api.ModeSystem)
		expectEqual(t, "the mode of np2", c.AzurePool("np2").Mode, api.ModeUser)
		expectEqual(t, "monitoring", c.Azure().Addon("omsagent").Enabled, false)
		expectEqual(t, "the identity", c.Azure().IdentityType, "SystemAssigned")
		expectEqual(t, "the node resource group", c.Azure().NodeResourceGroup,
			fmt.Sprintf("MC_%s_%[1]s_eastus", c.Spec.ClusterName))
		expectEqual(t, "rbacEnabled in Rancher", string(c.encode(c.Management().RBACEnabled)), "true")
	})
}

func (c *cluster) waitProvisioning(phase api.Phase, step string) {
	c.t.Helper()
	c.WaitDashboard(standin.Dashboard{
		State: "provisioning", Transitioning: true, Message: "Waiting for cluster [" + c.Name + "] to " + step,
	})
	c.WaitPhase(phase)
}

// expectEndpoint checks the CA Secret, and what Rancher has made of it.
func (c *cluster) expectEndpoint() {
	c.t.Helper()
	var secret corev1.Secret
	rig.Must(c.t, c.Env.Kube.Get(c.t.Context(), client.ObjectKeyFromObject(c.Config()), &secret))
	owner := metav1.OwnerReference{
		APIVersion: "aks.cattle.io/v1", Kind: "AKSClusterConfig", Name: c.Name, UID: c.Config().UID,
	}
	expectEqual(c.t, "the Secret's owners", string(c.encode(secret.OwnerReferences)),
		string(c.encode([]metav1.OwnerReference{owner})))
	expectEqual(c.t, "the Secret's type", secret.Type, corev1.SecretTypeOpaque)
	expectEqual(c.t, "the number of keys in the Secret", len(secret.Data), 2)

	c.WaitApplied()
	view, azure := c.Management(), c.Azure()
	expectEqual(c.t, "the endpoint in Rancher", view.APIEndpoint, "https://"+azure.FQDN+":443")
	expectEqual(c.t, "the certificate in Rancher", view.CACert, base64.StdEncoding.EncodeToString(azure.CA))
	rig.ExpectText(c.t, string(azure.CA), "BEGIN CERTIFICATE")
}

func onOwnSubnet(s *api.Spec) {
	s.NetworkPlugin, s.PodCIDR, s.DockerBridgeCIDR = "azure", "", "172.17.0.1/16"
	s.VirtualNetwork, s.Subnet, s.VirtualNetworkResourceGroup = "hub", "nodes", "network"
}

func (c *cluster) subnetID(name string) string {
	return "/subscriptions/" + c.Sub.ID +
		"/resourceGroups/network/providers/Microsoft.Network/virtualNetworks/hub/subnets/" + name
}

func TestEveryFieldOfTheSpecReachesAzureAtCreation(t *testing.T) {
	eachAzure(t, rig.InProcess, func(t *testing.T, c *cluster) {
		group := "/subscriptions/" + c.Sub.ID + "/resourceGroups/"
		identity := strings.ToLower(group) + "iam/providers/Microsoft.ManagedIdentity/userAssignedIdentities/shop"
		s := &c.Spec
		onOwnSubnet(s)
		everythingAt("1.31.8")(s)
		s.ResourceLocation, s.DNSPrefix, s.NodeResourceGroup = "westeurope", "shop-api", "shop-nodes"
		s.Tags = map[string]string{"team": "web", "empty": ""}
		s.NetworkPolicy, s.OutboundType, s.ServiceCIDR, s.DNSServiceIP = "azure", "userDefinedRouting",
			"10.8.0.0/16", "10.8.0.53"
		s.LinuxAdminUsername, s.SSHPublicKey = "ops", "ssh-rsa AAAAB3NzaC1yc2E ops"
		s.AuthorizedIPRanges, s.HTTPApplicationRouting = []string{"203.0.113.0/24"}, new(true)
		s.Monitoring, s.LogAnalyticsWorkspaceGroup, s.LogAnalyticsWorkspaceName = new(true), "logs", "shop-logs"
		s.ManagedIdentity, s.UserAssignedIdentity = new(true), identity
		*rig.Pool(s, "np2") = api.NodePool{
			Name: "np2", Mode: api.ModeUser, VMSize: "Standard_D8s_v3", OSType: "Linux", AvailabilityZones: []string{"3"},
			OSDiskSizeGB: new(int64(64)), OSDiskType: "Ephemeral", MaxPods: new(int64(20)), MaxSurge: "2",
			Count: new(int64(3)), EnableAutoScaling: new(true), MinCount: new(int64(2)), MaxCount: new(int64(6)),
			NodeLabels: map[string]string{"tier": "web"}, NodeTaints: []string{"tier=web:NoSchedule"},
			VnetSubnetID: c.subnetID("web"),
		}
		c.Create()
		c.WaitSettled()

		c.ExpectWrites("PutResourceGroup", "PutResourceGroup", "PutWorkspace", "PutCluster", "PutRule", "PutAssociation")
		c.expectInAzure("", fmt.Sprintf(`{
			"location": "westeurope", "tags": {"team": "web", "empty": ""},
			"identity": {"type": "UserAssigned", "userAssignedIdentities": {%q: {}}},
			"properties": {
				"kubernetesVersion": "1.31.8", "dnsPrefix": "shop-api", "nodeResourceGroup": "shop-nodes",
				"networkProfile": {"networkPlugin": "azure", "networkPolicy": "azure", "outboundType": "userDefinedRouting",
					"loadBalancerSku": "standard", "serviceCidr": "10.8.0.0/16", "dnsServiceIP": "10.8.0.53"},
				"linuxProfile": {"adminUsername": "ops", "ssh": {"publicKeys": [{"keyData": "ssh-rsa AAAAB3NzaC1yc2E ops"}]}},
				"apiServerAccessProfile": {"authorizedIPRanges": ["203.0.113.0/24"]},
				"addonProfiles": {
					"httpApplicationRouting": {"enabled": true},
					"omsAgent": {"enabled": true, "config": {"logAnalyticsWorkspaceResourceID": %q}}}}}`,
			identity, group+"logs/providers/Microsoft.OperationalInsights/workspaces/shop-logs"))
		c.expectInAzure("/agentPools/np2", fmt.Sprintf(`{"properties": {
			"type": "VirtualMachineScaleSets", "mode": "User", "vmSize": "Standard_D8s_v3", "osType": "Linux",
			    "availabilityZones": ["3"],
			"osDiskSizeGB": 64, "osDiskType": "Ephemeral", "maxPods": 20, "upgradeSettings": {"maxSurge": "2"},
			"count": 3, "enableAutoScaling": true, "minCount": 2, "maxCount": 6, "orchestratorVersion": "1.31.8",
			"nodeLabels": {"tier": "web"}, "nodeTaints": ["tier=web:NoSchedule"], "vnetSubnetID": %q}}`, c.subnetID("web")))
		expectEqual(t, "the subnet of np1", c.AzurePool("np1").VnetSubnetID, c.subnetID("nodes"))

		c.then("and Rancher reads them back as no change", func() {
			c.Refresh()
			c.ExpectWrites()
			c.ExpectPhases(api.PhaseActive)
			expectEqual(t, "monitoring in Rancher", string(c.encode(c.Upstream().Monitoring)), "true")
		})
	})
}

func TestEachKindOfNetworkComesUp(t *testing.T) {
	policy := func(name string) func(*api.Spec) { return func(s *api.Spec) { s.NetworkPolicy = name } }
	type network struct {
		change func(*api.Spec)
		want   string
	}
	eachVariant(t, rig.InProcess, map[string]network{
		"kubenet with calico": {
			func(s *api.Spec) {
				s.NetworkPolicy, s.PodCIDR, s.LoadBalancerSKU, s.OutboundType = "calico", "10.99.0.0/16", "Standard",
					"LoadBalancer"
			},
			`{"networkPlugin":"kubenet", "networkPolicy":"calico", "podCidr":"10.99.0.0/16", "loadBalancerSku":"standard", "outboundType":"loadBalancer"}`,
		},
		"azure with calico": {
			together(onOwnSubnet, policy("calico")), `{"networkPlugin":"azure", "networkPolicy":"calico"}`,
		},
		"azure with no policy": {onOwnSubnet, `{"networkPlugin":"azure", "networkPolicy":"none"}`},
		"azure with azure": {
			together(onOwnSubnet, policy("azure")), `{"networkPlugin":"azure", "networkPolicy":"azure"}`,
		},
	}, func(_ *testing.T, c *cluster, n network) {
		n.change(&c.Spec)
		c.start()
		c.expectInAzure("", `{"properties":{"networkProfile":`+n.want+`}}`)
	})
}

func TestSixPoolsKeepTheirZones(t *testing.T) {
	oneAzure(t, rig.InProcess, rig.Rancher215, func(_ *testing.T, c *cluster) {
		c.Spec.NodePools = nil
		for _, zone := range []string{"1", "2", "3"} {
			user, system := sandbox.Pool("user"+zone, 1), sandbox.Pool("system"+zone, 1)
			system.Mode, system.AvailabilityZones, user.AvailabilityZones = api.ModeSystem, []string{zone}, []string{zone}
			c.Spec.NodePools = append(c.Spec.NodePools, user, system)
		}
		c.Create()
		c.WaitSettled()
		c.ExpectWrites("PutResourceGroup", "PutCluster")
		c.ExpectPools("system1", "system2", "system3", "user1", "user2", "user3")
		c.expectInAzure("/agentPools/user2", `{"properties":{"mode":"User", "availabilityZones":["2"]}}`)
	})
}

func TestPoolsOfAnOlderVersionAreCreatedAtTheControlPlanes(t *testing.T) {
	oneAzure(t, rig.InProcess, rig.Rancher214, func(t *testing.T, c *cluster) {
		c.Spec.KubernetesVersion = "1.30.6"
		c.Create()
		c.WaitOutcome(api.OutcomeSettled)
		c.ExpectWrites("PutResourceGroup", "PutCluster")
		expectEqual(t, "the version of np1", c.AzurePool("np1").CurrentVersion, "1.30.6")
		expectEqual(t, "the version of np2", c.AzurePool("np2").CurrentVersion, "1.30.6")
	})
}

func TestTwoClustersComeUpInOneResourceGroup(t *testing.T) {
	oneAzure(t, rig.InProcess, rig.Rancher215, func(_ *testing.T, first *cluster) {
		first.start()
		second := first.neighbour()
		second.Create()
		second.WaitSettled()
		second.ExpectWrites("PutCluster")
		first.WaitSettled()
	})
}

func TestAPrivateClusterComesUpAndCanBeUpdated(t *testing.T) {
	eachAzure(t, rig.InProcess, func(_ *testing.T, c *cluster) {
		const private = `{"properties":{"apiServerAccessProfile":{"enablePrivateCluster":true, "privateDNSZone":"none"}}}`
		c.Spec.PrivateCluster, c.Spec.PrivateDNSZone = new(true), "none"
		c.create()
		c.expectInAzure("", private)
		c.apply(together(controlPlaneAt("1.30.0"), addPool("np3"), autoscale("np2", 2, 5)), "PutCluster", "PutPool np3",
			"PutPool np2")
		c.expectInAzure("", private)
	})
}

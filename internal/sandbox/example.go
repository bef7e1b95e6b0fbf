package sandbox

import "github.com/aksflow/aksflow/api"

// Example returns a cluster of two pools as Rancher's form would save it.
func Example(name, credential string) api.Spec {
	system, user := Pool("np1", 1), Pool("np2", 2)
	system.Mode = api.ModeSystem
	return api.Spec{
		ResourceLocation: "eastus", ResourceGroup: name, ClusterName: name, DNSPrefix: name,
		AzureCredentialSecret: credential,
		KubernetesVersion:     "1.29.0",
		NodePools:             []api.NodePool{system, user},
		Tags:                  map[string]string{"Account Type": "group"},

		NetworkPlugin: "kubenet", OutboundType: "loadBalancer", LoadBalancerSKU: "Standard",
		DNSServiceIP: "10.0.0.10", ServiceCIDR: "10.0.0.0/16", PodCIDR: "10.244.0.0/16",
		LinuxAdminUsername: "azureuser", PrivateCluster: new(false), HTTPApplicationRouting: new(false),
	}
}

// Pool returns a User pool at the version of [Example], with the form's defaults.
func Pool(name string, count int64) api.NodePool {
	return api.NodePool{
		Name: name, Count: &count, Mode: api.ModeUser, OrchestratorVersion: "1.29.0",
		VMSize: "Standard_DS2_v2", OSType: "Linux", OSDiskType: "Managed", OSDiskSizeGB: new(int64(128)),
		MaxPods: new(int64(110)), MaxSurge: "1", AvailabilityZones: []string{"1", "2", "3"},
	}
}

package specfile

import (
	"cmp"

	"github.com/aksflow/aksflow/api"
)

// These are the attributes of rancher2_cluster. The plan has the provider's defaults in it already, such as the mode
// System. How they become a spec was taken from the requests of the provider 13.1.4.
type (
	terraformCluster struct {
		ID          string            `json:"id"`
		Name        string            `json:"name"`
		Annotations map[string]string `json:"annotations"`
		AKS         []terraformAKS    `json:"aks_config_v2"`
	}
	terraformAKS struct {
		Name               string            `json:"name"`
		Credential         string            `json:"cloud_credential_id"`
		ResourceGroup      string            `json:"resource_group"`
		ResourceLocation   string            `json:"resource_location"`
		Imported           bool              `json:"imported"`
		KubernetesVersion  string            `json:"kubernetes_version"`
		DNSPrefix          string            `json:"dns_prefix"`
		NodeResourceGroup  string            `json:"node_resource_group"`
		Tags               map[string]string `json:"tags"`
		Pools              []terraformPool   `json:"node_pools"`
		NetworkPlugin      string            `json:"network_plugin"`
		NetworkPolicy      string            `json:"network_policy"`
		OutboundType       string            `json:"outbound_type"`
		LoadBalancerSKU    string            `json:"load_balancer_sku"`
		DNSServiceIP       string            `json:"network_dns_service_ip"`
		ServiceCIDR        string            `json:"network_service_cidr"`
		PodCIDR            string            `json:"network_pod_cidr"`
		VirtualNetwork     string            `json:"virtual_network"`
		NetworkGroup       string            `json:"virtual_network_resource_group"`
		Subnet             string            `json:"subnet"`
		AdminUsername      string            `json:"linux_admin_username"`
		SSHPublicKey       string            `json:"linux_ssh_public_key"`
		PrivateCluster     bool              `json:"private_cluster"`
		AuthorizedIPRanges []string          `json:"authorized_ip_ranges"`
		Routing            bool              `json:"http_application_routing"`
		Monitoring         bool              `json:"monitoring"`
		WorkspaceGroup     string            `json:"log_analytics_workspace_group"`
		WorkspaceName      string            `json:"log_analytics_workspace_name"`
	}
	terraformPool struct {
		Name       string            `json:"name"`
		Mode       string            `json:"mode"`
		VMSize     string            `json:"vm_size"`
		Version    string            `json:"orchestrator_version"`
		Count      *int64            `json:"count"`
		MaxPods    *int64            `json:"max_pods"`
		Autoscales bool              `json:"enable_auto_scaling"`
		MinCount   int64             `json:"min_count"`
		MaxCount   int64             `json:"max_count"`
		MaxSurge   string            `json:"max_surge"`
		DiskSize   *int64            `json:"os_disk_size_gb"`
		DiskType   string            `json:"os_disk_type"`
		OSType     string            `json:"os_type"`
		Zones      []string          `json:"availability_zones"`
		Labels     map[string]string `json:"labels"`
		Taints     []string          `json:"taints"`
	}
)

func (a *terraformAKS) asksForMore() bool {
	return a.KubernetesVersion != "" || len(a.Pools)+len(a.Tags) > 0
}

// spec is what the provider sends. It leaves out tags, IP ranges and taints if there are none, so those stay in Azure.
func (c *terraformCluster) spec() api.Spec {
	a := &c.AKS[0]
	s := api.Spec{
		ClusterName: cmp.Or(a.Name, c.Name), AzureCredentialSecret: a.Credential, ResourceGroup: a.ResourceGroup,
		ResourceLocation: a.ResourceLocation, Imported: a.Imported,
	}
	if a.Imported {
		return s
	}
	s.KubernetesVersion, s.DNSPrefix, s.NodeResourceGroup = a.KubernetesVersion, a.DNSPrefix, a.NodeResourceGroup
	s.NetworkPlugin, s.NetworkPolicy, s.OutboundType = a.NetworkPlugin, a.NetworkPolicy, a.OutboundType
	s.LoadBalancerSKU, s.DNSServiceIP = a.LoadBalancerSKU, a.DNSServiceIP
	s.ServiceCIDR, s.PodCIDR = a.ServiceCIDR, a.PodCIDR
	s.VirtualNetwork, s.VirtualNetworkResourceGroup, s.Subnet = a.VirtualNetwork, a.NetworkGroup, a.Subnet
	s.LinuxAdminUsername, s.SSHPublicKey = a.AdminUsername, a.SSHPublicKey
	s.PrivateCluster, s.HTTPApplicationRouting, s.Monitoring = &a.PrivateCluster, &a.Routing, &a.Monitoring
	s.LogAnalyticsWorkspaceGroup, s.LogAnalyticsWorkspaceName = a.WorkspaceGroup, a.WorkspaceName
	s.Tags, s.AuthorizedIPRanges = unlessEmpty(a.Tags), unlessEmpty(a.AuthorizedIPRanges)
	for _, p := range a.Pools {
		pool := api.NodePool{
			Name: p.Name, Mode: p.Mode, VMSize: p.VMSize, OrchestratorVersion: p.Version, Count: p.Count, MaxPods: p.MaxPods,
			EnableAutoScaling: &p.Autoscales, MaxSurge: p.MaxSurge, OSDiskSizeGB: p.DiskSize, OSDiskType: p.DiskType,
			OSType: p.OSType, AvailabilityZones: append([]string{}, p.Zones...), NodeLabels: unlessEmpty(p.Labels),
			NodeTaints: unlessEmpty(p.Taints),
		}
		if p.Autoscales {
			pool.MinCount, pool.MaxCount = &p.MinCount, &p.MaxCount
		}
		s.NodePools = append(s.NodePools, pool)
	}
	return s
}

func unlessEmpty[T []string | map[string]string](values T) T {
	if len(values) == 0 {
		return nil
	}
	return values
}

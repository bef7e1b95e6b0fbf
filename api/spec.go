package api

// Lists and maps below are omitzero, not omitempty: nil means unmanaged, while
// empty means "remove what a spec had listed". Numbers are int64 because the
// stock CRD admits any integer, and one value that failed to decode would stop
// the watch on every config.

// Spec is the desired state of a cluster.
//
// +kubebuilder:object:generate=true
type Spec struct {
	// Manage a cluster that already exists. It is never created or deleted.
	Imported bool `json:"imported,omitempty"`
	// The Azure region, such as eastus. Required. Fixed.
	ResourceLocation string `json:"resourceLocation,omitempty"`
	// The resource group. It is created if missing and never deleted. Required. Fixed.
	ResourceGroup string `json:"resourceGroup,omitempty"`
	// The cluster's name in Azure. Required. Fixed.
	ClusterName string `json:"clusterName,omitempty"`
	// The Secret that holds the Azure credential, as namespace:name. Required.
	AzureCredentialSecret string `json:"azureCredentialSecret,omitempty"`
	// Ignored: the credential's environment chooses the Azure endpoint.
	BaseURL string `json:"baseUrl,omitempty"`
	// Ignored: the credential's environment chooses the login endpoint.
	AuthBaseURL string `json:"authBaseUrl,omitempty"`

	// The control plane's version, such as "1.33.5", or "1.33" for any patch of
	// it. It may be raised by several minor versions at once, and never lowered.
	// If unset, a new cluster gets Azure's default.
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`
	// The first label of the API server's host name. Required to create. Fixed.
	DNSPrefix string `json:"dnsPrefix,omitempty"`
	// The resource group for the nodes; MC_<group>_<name>_<region> if unset, cut to
	// 80 characters that end in a hash. It must not exist yet. Fixed.
	NodeResourceGroup string `json:"nodeResourceGroup,omitempty"`
	// Azure tags on the cluster. A tag that is dropped from here is removed;
	// tags that were never listed are kept.
	Tags map[string]string `json:"tags,omitzero"`
	// The node pools. A pool that is dropped from here is drained and deleted, after an
	// approval if aksflow did not add it; pools that were never listed are kept. Creating needs one in System mode.
	NodePools []NodePool `json:"nodePools,omitzero"`

	// kubenet (if unset), azure or none. Only the move to overlay changes it.
	NetworkPlugin string `json:"networkPlugin,omitempty"`
	// none, calico or cilium, or azure with the azure plugin. Changing it replaces every node.
	NetworkPolicy string `json:"networkPolicy,omitempty"`
	// loadBalancer (if unset), userDefinedRouting, managedNATGateway,
	// userAssignedNATGateway or none. User-defined routing needs a subnet.
	// Changing it changes the cluster's outbound address.
	OutboundType string `json:"outboundType,omitempty"`
	// standard (if unset), or basic on a cluster that has it already. It changes only to standard.
	LoadBalancerSKU string `json:"loadBalancerSku,omitempty"`
	// The address of the cluster's DNS service, inside serviceCidr. Fixed.
	DNSServiceIP string `json:"dnsServiceIp,omitempty"`
	// The range for Service addresses. Fixed.
	ServiceCIDR string `json:"serviceCidr,omitempty"`
	// The range for pod addresses, with kubenet or overlay. With overlay it can grow, which is an Azure preview.
	PodCIDR string `json:"podCidr,omitempty"`
	// Ignored: AKS has no Docker bridge.
	DockerBridgeCIDR string `json:"dockerBridgeCidr,omitempty"`
	// An existing virtual network for the nodes. If unset, Azure makes one. Fixed.
	VirtualNetwork string `json:"virtualNetwork,omitempty"`
	// The subnet of virtualNetwork for pools that name none of their own. Required with it. Fixed.
	Subnet string `json:"subnet,omitempty"`
	// The resource group of virtualNetwork; resourceGroup if unset. Fixed.
	VirtualNetworkResourceGroup string `json:"virtualNetworkResourceGroup,omitempty"`

	// The administrator account on the nodes. Used only with sshPublicKey. Fixed.
	LinuxAdminUsername string `json:"linuxAdminUsername,omitempty"`
	// The administrator's SSH public key. Changing it is an Azure preview.
	SSHPublicKey string `json:"sshPublicKey,omitempty"`
	// Give the API server a private address only. It changes only with API server VNet integration.
	PrivateCluster *bool `json:"privateCluster,omitempty"`
	// system, none or the resource ID of a private DNS zone, for a private cluster. It changes only to none.
	PrivateDNSZone string `json:"privateDnsZone,omitempty"`
	// The addresses, ranges and service tags that may reach the API server. An edit
	// of the list replaces Azure's. An empty list opens the API server to everyone.
	AuthorizedIPRanges []string `json:"authorizedIpRanges,omitzero"`

	// Turn ingress routing on or off. The annotation aksflow.io/routing chooses
	// between the retired add-on of this name and its successor.
	HTTPApplicationRouting *bool `json:"httpApplicationRouting,omitempty"`
	// Turn Container Insights on or off. Turning it on needs a managed identity,
	// and makes the data collection rule that sends the logs.
	Monitoring *bool `json:"monitoring,omitempty"`
	// The resource group of the monitoring workspace; resourceGroup if unset.
	LogAnalyticsWorkspaceGroup string `json:"logAnalyticsWorkspaceGroup,omitempty"`
	// The Log Analytics workspace for monitoring; <resourceGroup>-<region> if
	// unset. It is created if missing and never deleted.
	LogAnalyticsWorkspaceName string `json:"logAnalyticsWorkspaceName,omitempty"`

	// New clusters always get a managed identity, so false has no effect.
	// True moves an older cluster off its service principal.
	ManagedIdentity *bool `json:"managedIdentity,omitempty"`
	// The resource ID of an identity for the cluster to use in place of one that
	// Azure assigns. It can be replaced by another.
	UserAssignedIdentity string `json:"userAssignedIdentity,omitempty"`
}

// NodePool is a group of identical nodes.
//
// +kubebuilder:object:generate=true
type NodePool struct {
	// Up to 12 lower-case letters and digits, starting with a letter. A new name
	// is a new pool.
	Name string `json:"name,omitempty"`
	// The number of nodes: 0 to 1000, at least 1 in a System pool. With
	// autoscaling it is only the size at creation.
	Count *int64 `json:"count,omitempty"`
	// The most pods on one node, 10 to 250. Changing it needs a rotation.
	MaxPods *int64 `json:"maxPods,omitempty"`
	// The VM size, such as Standard_DS2_v2. Required for a new pool. Changing it needs a rotation.
	VMSize string `json:"vmSize,omitempty"`
	// The size of each node's OS disk; 0 lets Azure choose. Changing it needs a rotation.
	OSDiskSizeGB *int64 `json:"osDiskSizeGB,omitempty"`
	// Managed or Ephemeral. Changing it needs a rotation.
	OSDiskType string `json:"osDiskType,omitempty"`
	// Linux (if unset), or Windows in a cluster that was set up for it in Azure. Fixed.
	OSType string `json:"osType,omitempty"`
	// System, User (if unset) or Gateway. A cluster always needs one System pool.
	Mode string `json:"mode,omitempty"`
	// The nodes' Kubernetes version: never above the control plane's, and at most
	// three minor versions below it. If unset, a new pool gets the control plane's.
	OrchestratorVersion string `json:"orchestratorVersion,omitempty"`
	// The zones to spread the nodes over, such as "1". Changing them needs a rotation.
	AvailabilityZones []string `json:"availabilityZones,omitzero"`
	// How many extra nodes an upgrade may add: a number or a percentage.
	MaxSurge string `json:"maxSurge,omitempty"`
	// Let the cluster autoscaler size the pool between minCount and maxCount.
	EnableAutoScaling *bool `json:"enableAutoScaling,omitempty"`
	// The fewest nodes, with autoscaling.
	MinCount *int64 `json:"minCount,omitempty"`
	// The most nodes, with autoscaling.
	MaxCount *int64 `json:"maxCount,omitempty"`
	// The resource ID of the pool's subnet; the cluster's subnet if unset. Fixed.
	VnetSubnetID string `json:"vnetSubnetID,omitempty"`
	// Kubernetes labels on the nodes. A label that is dropped from here is
	// removed, also when the whole field is; labels that were never listed are kept.
	NodeLabels map[string]string `json:"nodeLabels,omitzero"`
	// Taints on the nodes, as key=value:Effect. A taint that is dropped from here
	// is removed; taints that were never listed are kept.
	NodeTaints []string `json:"nodeTaints,omitzero"`
}

// The modes of a node pool.
const (
	ModeSystem = "System"
	ModeUser   = "User"
)

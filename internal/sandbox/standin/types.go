package standin

import (
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// Spec is aksConfig as Rancher holds it. Every spec passes through this type on
// its way to the config, so its tags decide what arrives as null and what is
// left out. It is deliberately not aksflow's own type.
type Spec struct {
	Imported                    bool              `json:"imported"`
	ResourceLocation            string            `json:"resourceLocation"`
	ResourceGroup               string            `json:"resourceGroup"`
	ClusterName                 string            `json:"clusterName"`
	AzureCredentialSecret       string            `json:"azureCredentialSecret"`
	BaseURL                     *string           `json:"baseUrl"`
	AuthBaseURL                 *string           `json:"authBaseUrl"`
	KubernetesVersion           *string           `json:"kubernetesVersion"`
	DNSPrefix                   *string           `json:"dnsPrefix,omitempty"`
	NodeResourceGroup           *string           `json:"nodeResourceGroup,omitempty"`
	Tags                        map[string]string `json:"tags"`
	NodePools                   []NodePool        `json:"nodePools"`
	NetworkPlugin               *string           `json:"networkPlugin"`
	NetworkPolicy               *string           `json:"networkPolicy"`
	OutboundType                *string           `json:"outboundType"`
	LoadBalancerSKU             *string           `json:"loadBalancerSku"`
	DNSServiceIP                *string           `json:"dnsServiceIp"`
	ServiceCIDR                 *string           `json:"serviceCidr"`
	PodCIDR                     *string           `json:"podCidr"`
	DockerBridgeCIDR            *string           `json:"dockerBridgeCidr"`
	VirtualNetwork              *string           `json:"virtualNetwork"`
	Subnet                      *string           `json:"subnet"`
	VirtualNetworkResourceGroup *string           `json:"virtualNetworkResourceGroup"`
	LinuxAdminUsername          *string           `json:"linuxAdminUsername,omitempty"`
	SSHPublicKey                *string           `json:"sshPublicKey,omitempty"`
	PrivateCluster              *bool             `json:"privateCluster"`
	PrivateDNSZone              *string           `json:"privateDnsZone"`
	AuthorizedIPRanges          *[]string         `json:"authorizedIpRanges"`
	HTTPApplicationRouting      *bool             `json:"httpApplicationRouting"`
	Monitoring                  *bool             `json:"monitoring"`
	LogAnalyticsWorkspaceGroup  *string           `json:"logAnalyticsWorkspaceGroup"`
	LogAnalyticsWorkspaceName   *string           `json:"logAnalyticsWorkspaceName"`
	ManagedIdentity             *bool             `json:"managedIdentity"`
	UserAssignedIdentity        *string           `json:"userAssignedIdentity"`
}

// NodePool is one pool of a Spec.
type NodePool struct {
	Name                *string            `json:"name,omitempty"`
	Count               *int32             `json:"count,omitempty"`
	MaxPods             *int32             `json:"maxPods,omitempty"`
	VMSize              string             `json:"vmSize,omitempty"`
	OSDiskSizeGB        *int32             `json:"osDiskSizeGB,omitempty"`
	OSDiskType          string             `json:"osDiskType,omitempty"`
	OSType              string             `json:"osType,omitempty"`
	Mode                string             `json:"mode,omitempty"`
	OrchestratorVersion *string            `json:"orchestratorVersion,omitempty"`
	AvailabilityZones   *[]string          `json:"availabilityZones,omitempty"`
	MaxSurge            *string            `json:"maxSurge,omitempty"`
	EnableAutoScaling   *bool              `json:"enableAutoScaling,omitempty"`
	MinCount            *int32             `json:"minCount,omitempty"`
	MaxCount            *int32             `json:"maxCount,omitempty"`
	VnetSubnetID        *string            `json:"vnetSubnetID,omitempty"`
	NodeLabels          map[string]*string `json:"nodeLabels,omitempty"`
	NodeTaints          *[]string          `json:"nodeTaints,omitempty"`
}

// Pool returns the pool of that name for reading or changing, or nil.
func (s *Spec) Pool(name string) *NodePool {
	for i, pool := range s.NodePools {
		if pool.Name != nil && *pool.Name == name {
			return &s.NodePools[i]
		}
	}
	return nil
}

// managementCluster is a clusters.management.cattle.io object. Whatever it has
// no field for is lost when the stand-in writes it, as with Rancher's types.
type managementCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec   managementSpec   `json:"spec"`
	Status managementStatus `json:"status"`
}

type managementSpec struct {
	DisplayName        string `json:"displayName"`
	FleetWorkspaceName string `json:"fleetWorkspaceName,omitempty"`
	AKSConfig          *Spec  `json:"aksConfig,omitempty"`
}

type managementStatus struct {
	Conditions  Conditions     `json:"conditions,omitempty"`
	Driver      string         `json:"driver"`
	APIEndpoint string         `json:"apiEndpoint,omitempty"`
	CACert      string         `json:"caCert,omitempty"`
	AppliedSpec managementSpec `json:"appliedSpec"`
	AKSStatus   struct {
		UpstreamSpec *Spec `json:"upstreamSpec"`
		RBACEnabled  *bool `json:"rbacEnabled"`
	} `json:"aksStatus"`
}

// provisioningCluster is a clusters.provisioning.cattle.io object. A hosted
// cluster's has nothing in its spec.
type provisioningCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec   struct{} `json:"spec"`
	Status struct {
		ClusterName string     `json:"clusterName,omitempty"`
		Ready       bool       `json:"ready,omitempty"`
		Conditions  Conditions `json:"conditions,omitempty"`
	} `json:"status"`
}

// decode copies an object into a type.
func decode[T any](object *unstructured.Unstructured) (*T, error) {
	typed := new(T)
	return typed, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed)
}

// encode copies a value of one of the types above into its JSON form.
func encode[T any](typed *T) *unstructured.Unstructured {
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	if err != nil {
		panic(err) // These types hold nothing that JSON cannot.
	}
	return &unstructured.Unstructured{Object: object}
}

// same reports whether two values are stored alike.
func same[T any](a, b *T) bool {
	if a == nil || b == nil {
		return a == b
	}
	return reflect.DeepEqual(encode(a), encode(b))
}

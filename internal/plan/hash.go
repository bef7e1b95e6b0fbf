package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/settings"
)

// Hashes are stored in records and in approvals, so their inputs are a format. Each is spelled out here,
// key by key, and has no Go name and no sentence in it. A key keeps its name and its place for ever.
// A new one goes last and is left out while it is not set, so that no stored hash changes.

// hashInput is a JSON object whose keys keep their order.
type hashInput []hashEntry

type hashEntry struct {
	key   string
	value json.RawMessage
}

// MarshalJSON writes null for nil.
func (in hashInput) MarshalJSON() ([]byte, error) {
	if in == nil {
		return []byte("null"), nil
	}
	data := []byte("{")
	for i, entry := range in {
		if i > 0 {
			data = append(data, ',')
		}
		data = append(strconv.AppendQuote(data, entry.key), ':')
		data = append(data, entry.value...)
	}
	return append(data, '}'), nil
}

func put[T any](in *hashInput, key string, value T) {
	*in = append(*in, hashEntry{key, encode(value)})
}

// putIfSet leaves out nil, "" and false. An empty list is set.
func putIfSet[T any](in *hashInput, key string, value T) {
	if !reflect.ValueOf(value).IsZero() {
		put(in, key, value)
	}
}

func encode[T any](value T) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("plan: %T is plain data and must encode: %v", value, err))
	}
	return data
}

func digest[T string | hashInput | []hashInput](input T) string {
	sum := sha256.Sum256(encode(input))
	return hex.EncodeToString(sum[:8])
}

func listInput[T any](items []T, input func(T) hashInput) []hashInput {
	if items == nil {
		return nil
	}
	inputs := make([]hashInput, len(items))
	for i, item := range items {
		inputs[i] = input(item)
	}
	return inputs
}

func specInput(s api.Spec) hashInput {
	in := hashInput{}
	putIfSet(&in, "imported", s.Imported)
	putIfSet(&in, "resourceLocation", s.ResourceLocation)
	putIfSet(&in, "resourceGroup", s.ResourceGroup)
	putIfSet(&in, "clusterName", s.ClusterName)
	putIfSet(&in, "azureCredentialSecret", s.AzureCredentialSecret)
	putIfSet(&in, "baseUrl", s.BaseURL)
	putIfSet(&in, "authBaseUrl", s.AuthBaseURL)
	putIfSet(&in, "kubernetesVersion", s.KubernetesVersion)
	putIfSet(&in, "dnsPrefix", s.DNSPrefix)
	putIfSet(&in, "nodeResourceGroup", s.NodeResourceGroup)
	putIfSet(&in, "tags", s.Tags)
	putIfSet(&in, "nodePools", listInput(s.NodePools, poolInput))
	putIfSet(&in, "networkPlugin", s.NetworkPlugin)
	putIfSet(&in, "networkPolicy", s.NetworkPolicy)
	putIfSet(&in, "outboundType", s.OutboundType)
	putIfSet(&in, "loadBalancerSku", s.LoadBalancerSKU)
	putIfSet(&in, "dnsServiceIp", s.DNSServiceIP)
	putIfSet(&in, "serviceCidr", s.ServiceCIDR)
	putIfSet(&in, "podCidr", s.PodCIDR)
	putIfSet(&in, "dockerBridgeCidr", s.DockerBridgeCIDR)
	putIfSet(&in, "virtualNetwork", s.VirtualNetwork)
	putIfSet(&in, "subnet", s.Subnet)
	putIfSet(&in, "virtualNetworkResourceGroup", s.VirtualNetworkResourceGroup)
	putIfSet(&in, "linuxAdminUsername", s.LinuxAdminUsername)
	putIfSet(&in, "sshPublicKey", s.SSHPublicKey)
	putIfSet(&in, "privateCluster", s.PrivateCluster)
	putIfSet(&in, "privateDnsZone", s.PrivateDNSZone)
	putIfSet(&in, "authorizedIpRanges", s.AuthorizedIPRanges)
	putIfSet(&in, "httpApplicationRouting", s.HTTPApplicationRouting)
	putIfSet(&in, "monitoring", s.Monitoring)
	putIfSet(&in, "logAnalyticsWorkspaceGroup", s.LogAnalyticsWorkspaceGroup)
	putIfSet(&in, "logAnalyticsWorkspaceName", s.LogAnalyticsWorkspaceName)
	putIfSet(&in, "managedIdentity", s.ManagedIdentity)
	putIfSet(&in, "userAssignedIdentity", s.UserAssignedIdentity)
	return in
}

func poolInput(p api.NodePool) hashInput {
	in := hashInput{}
	putIfSet(&in, "name", p.Name)
	putIfSet(&in, "count", p.Count)
	putIfSet(&in, "maxPods", p.MaxPods)
	putIfSet(&in, "vmSize", p.VMSize)
	putIfSet(&in, "osDiskSizeGB", p.OSDiskSizeGB)
	putIfSet(&in, "osDiskType", p.OSDiskType)
	putIfSet(&in, "osType", p.OSType)
	putIfSet(&in, "mode", p.Mode)
	putIfSet(&in, "orchestratorVersion", p.OrchestratorVersion)
	putIfSet(&in, "availabilityZones", p.AvailabilityZones)
	putIfSet(&in, "maxSurge", p.MaxSurge)
	putIfSet(&in, "enableAutoScaling", p.EnableAutoScaling)
	putIfSet(&in, "minCount", p.MinCount)
	putIfSet(&in, "maxCount", p.MaxCount)
	putIfSet(&in, "vnetSubnetID", p.VnetSubnetID)
	putIfSet(&in, "nodeLabels", p.NodeLabels)
	putIfSet(&in, "nodeTaints", p.NodeTaints)
	return in
}

func settingsInput(set settings.Set) []hashInput {
	if len(set) == 0 {
		return nil
	}
	return listInput(set, func(s settings.Setting) (in hashInput) {
		put(&in, "path", s.Path)
		put(&in, "value", s.Value)
		return in
	})
}

func workspaceInput(w aks.Workspace) (in hashInput) {
	if w == (aks.Workspace{}) {
		return nil
	}
	putIfSet(&in, "subscription", w.Subscription)
	put(&in, "group", w.Group)
	put(&in, "name", w.Name)
	put(&in, "location", w.Location)
	return in
}

// putIfAny leaves out an empty list or map too, as a step does on its way through Temporal.
func putIfAny[T []string | map[string]string](in *hashInput, key string, items T) {
	if len(items) > 0 {
		put(in, key, items)
	}
}

func clusterEditInput(e aks.ClusterEdit) (in hashInput) {
	putIfAny(&in, "tags", e.Tags)
	putIfAny(&in, "dropTags", e.DropTags)
	putIfSet(&in, "addOnRouting", e.AddOnRouting)
	putIfSet(&in, "appRouting", e.AppRouting)
	putIfSet(&in, "monitoring", e.Monitoring)
	putIfSet(&in, "workspace", workspaceInput(e.Workspace))
	putIfSet(&in, "connectLogs", e.ConnectLogs)
	putIfAny(&in, "ipRanges", e.IPRanges)
	putIfAny(&in, "dropIpRanges", e.DropIPRanges)
	putIfSet(&in, "version", e.Version)
	putIfSet(&in, "withPools", e.WithPools)
	putIfSet(&in, "settings", settingsInput(e.Settings))
	return in
}

func poolEditInput(e aks.PoolEdit) (in hashInput) {
	in = append(in, poolInput(e.NodePool)...)
	putIfAny(&in, "dropLabels", e.DropLabels)
	putIfAny(&in, "dropTaints", e.DropTaints)
	putIfSet(&in, "copyOf", e.CopyOf)
	putIfSet(&in, "podSubnetID", e.PodSubnetID)
	putIfSet(&in, "nodeImage", e.NodeImage)
	putIfSet(&in, "spot", e.Spot)
	putIfSet(&in, "settings", settingsInput(e.Settings))
	return in
}

// goalInput is that of what a step achieves.
func goalInput(kind Kind, cluster aks.ClusterEdit, pool aks.PoolEdit) (in hashInput) {
	put(&in, "kind", kind)
	put(&in, "action", "") // These two have always been empty.
	put(&in, "risk", "")
	putIfSet(&in, "cluster", clusterEditInput(cluster))
	putIfSet(&in, "pool", poolEditInput(pool))
	return in
}

// Digest identifies all that the step may write, and under which safeguards.
func (s *Step) Digest() string {
	var in hashInput
	put(&in, "version", 2)
	put(&in, "goal", goalInput(s.Kind, s.Cluster, s.Pool))
	put(&in, "risk", s.Risk)
	if s.Create != nil {
		put(&in, "create", specInput(*s.Create))
	}
	for _, pool := range keys(s.FirstPools) {
		put(&in, "firstPool:"+pool, settingsInput(s.FirstPools[pool]))
	}
	putIfSet(&in, "maintenance", s.Maintenance.Name)
	putIfSet(&in, "maintenanceSettings", settingsInput(s.Maintenance.Settings))
	putIfSet(&in, "awaits", s.Awaits)
	putIfSet(&in, "scheduled", s.Scheduled)
	putIfSet(&in, "exposes", s.Exposes)
	return digest(in)
}

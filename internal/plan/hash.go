package plan

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/settings"
)

// Hashes are stored in records and in approvals, so their inputs are a format. Each is spelled out here,
// key by key, and has no Go name and no sentence in it. A key keeps its name and its place for ever.
// A new one goes last and is left out while it is not set, so that no stored hash changes.

// hashInput is a JSON object whose keys keep their order.
type hashInput []hashEntry

// hashEntry is left out if it has no value.
type hashEntry struct {
	key   string
	value json.RawMessage
}

func entry[T any](key string, value T) hashEntry { return hashEntry{key, encode(value)} }

// ifSet leaves out nil, "" and false. An empty list is set.
func ifSet[T any](key string, value T) hashEntry {
	if reflect.ValueOf(value).IsZero() {
		return hashEntry{}
	}
	return entry(key, value)
}

// ifAny leaves out an empty list, map or object too, as a step does on its way through Temporal.
func ifAny[T []string | map[string]string | hashInput](key string, items T) hashEntry {
	if len(items) == 0 {
		return hashEntry{}
	}
	return entry(key, items)
}

// object returns the entries that have a value.
func object(entries ...hashEntry) hashInput {
	return keep(entries, func(e hashEntry) bool { return e.value != nil })
}

// MarshalJSON writes null for nil.
func (in hashInput) MarshalJSON() ([]byte, error) {
	if in == nil {
		return []byte("null"), nil
	}
	data := append(make([]byte, 0, 512), '{')
	for _, e := range object(in...) {
		data = append(append(strconv.AppendQuote(data, e.key), ':'), e.value...)
		data = append(data, ',')
	}
	return append(bytes.TrimSuffix(data, []byte(",")), '}'), nil
}

func encode[T any](value T) json.RawMessage {
	marshal := func() ([]byte, error) { return json.Marshal(value) }
	if in, ok := any(value).(hashInput); ok {
		marshal = in.MarshalJSON // That saves checking the same bytes again at each level.
	}
	data, err := marshal()
	if err != nil {
		panic(fmt.Sprintf("plan: %T is plain data and must encode: %v", value, err))
	}
	return data
}

func digest[T string | hashInput | []hashInput](input T) string {
	sum := sha256.Sum256(encode(input))
	return hex.EncodeToString(sum[:8])
}

func inOrder(values map[string]json.RawMessage, keys ...string) hashInput {
	return object(collect.Map(keys, func(key string) hashEntry { return hashEntry{key, values[key]} })...)
}

func specInput(s api.Spec) hashInput {
	pools := s.NodePools
	s.NodePools = pools[:0] // A list without pools stays as it is encoded, since null and [] mean different things.
	values := members(s)
	if len(pools) > 0 {
		values["nodePools"] = encode(collect.Map(pools, poolInput))
	}
	return inOrder(values,
		"imported", "resourceLocation", "resourceGroup", "clusterName", "azureCredentialSecret", "baseUrl",
		"authBaseUrl", "kubernetesVersion", "dnsPrefix", "nodeResourceGroup", "tags", "nodePools", "networkPlugin",
		"networkPolicy", "outboundType", "loadBalancerSku", "dnsServiceIp", "serviceCidr", "podCidr",
		"dockerBridgeCidr", "virtualNetwork", "subnet", "virtualNetworkResourceGroup", "linuxAdminUsername",
		"sshPublicKey", "privateCluster", "privateDnsZone", "authorizedIpRanges", "httpApplicationRouting",
		"monitoring", "logAnalyticsWorkspaceGroup", "logAnalyticsWorkspaceName", "managedIdentity",
		"userAssignedIdentity",
	)
}

func poolInput(p api.NodePool) hashInput {
	return inOrder(members(p),
		"name", "count", "maxPods", "vmSize", "osDiskSizeGB", "osDiskType", "osType", "mode", "orchestratorVersion",
		"availabilityZones", "maxSurge", "enableAutoScaling", "minCount", "maxCount", "vnetSubnetID", "nodeLabels",
		"nodeTaints",
	)
}

func settingsInput(set settings.Set) []hashInput {
	return collect.Map(set, func(s settings.Setting) hashInput {
		return object(
			entry("path", s.Path),
			entry("value", s.Value),
			ifAny("dropped", s.Dropped),
		)
	})
}

func workspaceInput(w aks.Workspace) hashInput {
	if w == (aks.Workspace{}) {
		return nil
	}
	return object(
		ifSet("subscription", w.Subscription),
		entry("group", w.Group),
		entry("name", w.Name),
		entry("location", w.Location),
	)
}

func clusterEditInput(e aks.ClusterEdit) hashInput {
	return object(
		ifAny("tags", e.Tags),
		ifAny("dropTags", e.DropTags),
		ifSet("addOnRouting", e.AddOnRouting),
		ifSet("appRouting", e.AppRouting),
		ifSet("monitoring", e.Monitoring),
		ifSet("workspace", workspaceInput(e.Workspace)),
		ifSet("connectLogs", e.ConnectLogs),
		ifAny("ipRanges", e.IPRanges),
		ifAny("dropIpRanges", e.DropIPRanges),
		ifSet("version", e.Version),
		ifSet("withPools", e.WithPools),
		ifSet("settings", settingsInput(e.Settings)),
		ifSet("force", e.Force),
	)
}

func poolEditInput(e aks.PoolEdit) hashInput {
	return append(poolInput(e.NodePool), object(
		ifAny("dropLabels", e.DropLabels),
		ifAny("dropTaints", e.DropTaints),
		ifSet("copyOf", e.CopyOf),
		ifSet("podSubnetID", e.PodSubnetID),
		ifSet("nodeImage", e.NodeImage),
		ifSet("spot", e.Spot),
		ifSet("settings", settingsInput(e.Settings)),
	)...)
}

// goalInput is that of what a step achieves.
func goalInput(kind Kind, cluster aks.ClusterEdit, pool aks.PoolEdit) hashInput {
	return object(
		entry("kind", kind),
		entry("action", ""), // These two have always been empty.
		entry("risk", ""),
		ifAny("cluster", clusterEditInput(cluster)),
		ifAny("pool", poolEditInput(pool)),
	)
}

// Digest identifies all that the step may write, and under which safeguards.
func (s *Step) Digest() string {
	in := hashInput{entry("version", 2), entry("goal", goalInput(s.Kind, s.Cluster, s.Pool)), entry("risk", s.Risk)}
	if s.Create != nil {
		in = append(in, entry("create", specInput(*s.Create)))
	}
	for _, pool := range collect.Keys(s.FirstPools) {
		in = append(in, entry("firstPool:"+pool, settingsInput(s.FirstPools[pool])))
	}
	return digest(append(in,
		ifSet("maintenance", s.Maintenance.Name),
		ifSet("maintenanceSettings", settingsInput(s.Maintenance.Settings)),
		ifSet("awaits", s.Awaits),
		ifSet("scheduled", s.Scheduled),
		ifSet("exposes", s.Exposes),
	))
}

// editDigest identifies what a normalised spec and the settings say about a pool, or about the cluster for "".
func editDigest(spec api.Spec, r *api.Record, pool string) string {
	pool = record.OwnerOf(r, pool)
	if pool != "" {
		var in hashInput
		if listed := FindPool(spec.NodePools, pool); listed != nil {
			in = poolInput(*listed)
		}
		return digest(in) + r.SettingsDigests[pool]
	}
	// Tags have a call of their own. The pools' versions may be part of the cluster's upgrade.
	behind := slices.ContainsFunc(spec.NodePools, func(pool api.NodePool) bool {
		return pool.OrchestratorVersion != "" && pool.OrchestratorVersion != spec.KubernetesVersion
	})
	spec.Tags, spec.NodePools = nil, nil
	return digest(hashInput{entry("Spec", specInput(spec)), entry("Behind", behind)}) + r.SettingsDigests[""]
}

package settings

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
)

// Knowledge is what aksflow knows of a property beyond its type.
type Knowledge struct {
	// Refused says why the property may not be set, or is empty.
	Refused string
	// Fixed says that Azure takes it only at creation. A pool is rotated to change it.
	Fixed bool
	// Risk is that of changing it.
	Risk api.Risk
	// Final is the value from which there is no way back.
	Final string
	// After names the property whose change must have ended first.
	After string
	// Alone says that the change goes with no other, and replaces every node.
	Alone bool

	// unset is the value that Azure means by none. rollsAt is one that it rolls nodes to change to, or from.
	unset, rollsAt string
	// needs is the name=value that must hold, and warning what to say, once the property has a value that is not off.
	needs, warning string
}

var (
	harmless = Knowledge{Risk: api.RiskHarmless}
	fixed    = Knowledge{Fixed: true}
)

const (
	secret     = "it is a secret, and annotations are not kept secret"
	noPassword = secret +
		". Put it in the key aksflow-windowsAdminPassword of the cloud credential, or have one generated"
	oidcIssuer  = "oidcIssuerProfile.enabled"
	entra       = "aadProfile.managed"
	statusField = "it is Azure's report, not a setting"
)

// The settings that the planner must know by name.
const (
	PluginMode = "networkProfile.networkPluginMode"
	Dataplane  = "networkProfile.networkDataplane"
	Priority   = "scaleSetPriority"

	// The spec has these under names of its own.
	NetworkPolicy = "networkProfile.networkPolicy"
	OutboundType  = "networkProfile.outboundType"
	PodCIDR       = "networkProfile.podCidr"
	Identities    = "identity.userAssignedIdentities"
)

func inSpec(field string) Knowledge { return Knowledge{Refused: "the spec has it, as " + field} }

func inAnnotation(name string) Knowledge {
	return Knowledge{Refused: "the annotation " + name + " decides it"}
}

// known is by a property's name, or that of one above it. The longest counts. What it lacks is taken to roll nodes.
var known = map[Scope]map[string]Knowledge{
	Cluster: {
		"agentPoolProfiles": inSpec("nodePools. Use the settings under pools"),
		"kubernetesVersion": inSpec("kubernetesVersion"),
		"tags":              inSpec("tags"),
		"location":          inSpec("resourceLocation"),
		"identity":          inSpec("managedIdentity and userAssignedIdentity"),
		"dnsPrefix":         inSpec("dnsPrefix"),
		"nodeResourceGroup": inSpec("nodeResourceGroup"),
		"linuxProfile":      inSpec("linuxAdminUsername and sshPublicKey"),
		"apiServerAccessProfile.authorizedIPRanges":   inSpec("authorizedIpRanges"),
		"apiServerAccessProfile.enablePrivateCluster": inSpec("privateCluster"),
		"apiServerAccessProfile.privateDNSZone":       inSpec("privateDnsZone"),
		"networkProfile.networkPlugin":                inSpec("networkPlugin"),
		NetworkPolicy: {
			Refused: inSpec("networkPolicy").Refused, Alone: true,
			unset: "none",
		},
		OutboundType:                           inSpec("outboundType"),
		"networkProfile.loadBalancerSku":       inSpec("loadBalancerSku"),
		"networkProfile.dnsServiceIP":          inSpec("dnsServiceIp"),
		"networkProfile.serviceCidr":           inSpec("serviceCidr"),
		PodCIDR:                                inSpec("podCidr"),
		"addonProfiles.omsagent":               inSpec("monitoring"),
		"addonProfiles.httpApplicationRouting": inSpec("httpApplicationRouting"),
		"ingressProfile.webAppRouting.enabled": inAnnotation(api.AnnotationRouting),

		"aadProfile.serverAppSecret":   {Refused: secret},
		"windowsProfile.adminPassword": {Refused: noPassword},
		"servicePrincipalProfile": {
			Refused: "it changes only together with its secret, through az aks update-credentials",
		},
		"upgradeSettings.overrideSettings.forceUpgrade": {
			Refused: "it drains through disruption budgets, so it is only for one aksflow upgrade --force",
		},
		"status": {Refused: statusField},

		"enableRBAC":                   fixed,
		"fqdnSubdomain":                fixed,
		"diskEncryptionSetID":          fixed,
		"extendedLocation":             fixed,
		"windowsProfile.adminUsername": fixed,

		oidcIssuer:            {Risk: api.RiskOneWay, Final: "true"},
		entra:                 {Risk: api.RiskOneWay, Final: "true"},
		"aadProfile.tenantID": {Risk: api.RiskOneWay},
		PluginMode:            {Risk: api.RiskOneWay, Final: "overlay", Alone: true},
		Dataplane:             {Risk: api.RiskOneWay, Final: "cilium", Alone: true, After: PluginMode, unset: "azure"},

		"sku.tier":                  {Risk: api.RiskHarmless, unset: "Free"},
		"autoScalerProfile":         harmless,
		"workloadAutoScalerProfile": harmless,
		"addonProfiles.azureKeyvaultSecretsProvider": harmless,
		"addonProfiles.azurepolicy":                  harmless,
		"azureMonitorProfile":                        harmless,
		"securityProfile.imageCleaner":               harmless,
		"supportPlan": {
			Risk: api.RiskHarmless, unset: "KubernetesOfficial", needs: "sku.tier=Premium",
		},
		"metricsProfile":                    {Risk: api.RiskHarmless, After: "sku.tier"},
		"securityProfile.workloadIdentity":  {Risk: api.RiskHarmless, After: oidcIssuer, needs: oidcIssuer + "=true"},
		"aadProfile.adminGroupObjectIDs":    {Risk: api.RiskHarmless, After: entra},
		"aadProfile.enableAzureRBAC":        {Risk: api.RiskDisrupts, After: entra},
		"networkProfile.advancedNetworking": {Risk: api.RiskRolls, After: Dataplane},
		"disableLocalAccounts": {
			Risk: api.RiskDisrupts, After: entra,
			warning: "Rancher fetches the admin kubeconfig to register a cluster, and cannot do that once local accounts " +
				"are disabled",
		},
		"publicNetworkAccess": {
			Risk: api.RiskDisrupts, unset: "Enabled", warning: "Rancher may lose its access to the API server",
		},
		"autoUpgradeProfile.upgradeChannel": {
			Risk: api.RiskHarmless, unset: "none",
			warning: "Azure then upgrades by itself, past the spec's versions and outside aksflow's approvals and windows, " +
				"and no pool can be rolled back",
		},
		"autoUpgradeProfile.nodeOSUpgradeChannel": {Risk: api.RiskHarmless, rollsAt: "Unmanaged"},
		"nodeProvisioningProfile.mode": {
			Risk: api.RiskRolls, unset: "Manual",
			warning: "Azure then adds and removes nodes beside the spec's pools, and does not stop such a cluster",
		},
	},
	Pools: {
		"availabilityZones":         inSpec("availabilityZones"),
		"count":                     inSpec("count"),
		"enableAutoScaling":         inSpec("enableAutoScaling"),
		"minCount":                  inSpec("minCount"),
		"maxCount":                  inSpec("maxCount"),
		"maxPods":                   inSpec("maxPods"),
		"mode":                      inSpec("mode"),
		"nodeLabels":                inSpec("nodeLabels"),
		"nodeTaints":                inSpec("nodeTaints"),
		"osDiskSizeGB":              inSpec("osDiskSizeGB"),
		"osDiskType":                inSpec("osDiskType"),
		"osType":                    inSpec("osType"),
		"orchestratorVersion":       inSpec("orchestratorVersion"),
		"vmSize":                    inSpec("vmSize"),
		"vnetSubnetID":              inSpec("vnetSubnetID"),
		"upgradeSettings.maxSurge":  inSpec("maxSurge"),
		"nodeImageVersion":          inAnnotation(api.AnnotationNodeImage),
		"powerState":                inAnnotation(api.AnnotationPower),
		"status":                    {Refused: statusField},
		"virtualMachineNodesStatus": {Refused: statusField},

		Priority: {
			Fixed: true, unset: "Regular",
			warning: "Azure can evict Spot nodes at any time, and taints them, so only pods that tolerate " +
				"kubernetes.azure.com/scalesetpriority run there",
		},
		"scaleSetEvictionPolicy":          fixed,
		"spotMaxPrice":                    fixed,
		"podSubnetID":                     fixed,
		"podIPAllocationMode":             fixed,
		"kubeletConfig":                   fixed,
		"linuxOSConfig":                   fixed,
		"kubeletDiskType":                 fixed,
		"type":                            fixed,
		"enableEncryptionAtHost":          fixed,
		"enableUltraSSD":                  fixed,
		"enableNodePublicIP":              fixed,
		"nodePublicIPPrefixID":            fixed,
		"proximityPlacementGroupID":       fixed,
		"hostGroupID":                     fixed,
		"capacityReservationGroupID":      fixed,
		"creationData":                    fixed,
		"gpuInstanceProfile":              fixed,
		"gpuProfile":                      fixed,
		"workloadRuntime":                 fixed,
		"windowsProfile":                  fixed,
		"messageOfTheDay":                 fixed,
		"networkProfile.nodePublicIPTags": fixed,

		"tags":            harmless,
		"upgradeSettings": harmless,
		"scaleDownMode":   harmless,
	},
	Maintenance: {"maintenanceWindow": harmless, "timeInWeek": harmless, "notAllowedTime": harmless},
}

// Know returns what is known of the property at a path.
func (s Scope) Know(path []string) Knowledge {
	for n := len(path); n > 0; n-- {
		name := strings.Join(path[:n], ".")
		for key, k := range known[s] {
			if strings.EqualFold(key, name) {
				k.Risk = cmp.Or(k.Risk, api.RiskRolls)
				return k
			}
		}
	}
	return Knowledge{Risk: api.RiskRolls}
}

// Fixed reports whether Azure takes the setting only at creation.
func (s Scope) Fixed(setting Setting) bool {
	return s.Know(setting.Path).Fixed ||
		s == Pools && setting.Name() == "osSKU" && strings.HasPrefix(setting.Text(), "Windows")
}

// on reports whether the setting asks for more than Azure does by itself.
func (k Knowledge) on(setting Setting) bool {
	return !slices.Contains([]string{"", "false"}, setting.Text()) && !strings.EqualFold(setting.Text(), k.unset)
}

// Warning returns what a person should know before the setting takes effect, or "".
func (s Scope) Warning(setting Setting) string {
	if k := s.Know(setting.Path); k.warning != "" && k.on(setting) {
		return fmt.Sprintf("%s is set to %s: %s", setting.Name(), setting.Text(), k.warning)
	}
	return ""
}

// Lacks returns the other setting of a cluster that this one needs, unless the set has it or, failing that, Azure does.
func (set Set) Lacks(setting Setting, live json.RawMessage) (needed string) {
	k := Cluster.Know(setting.Path)
	name, want, _ := strings.Cut(k.needs, "=")
	have := set.Text(name)
	if k.needs == "" || !k.on(setting) {
		return ""
	} else if have == "" {
		have = show(valueAt(decode(live), Cluster.locate(strings.Split(name, "."))))
	}
	if strings.EqualFold(have, want) {
		return ""
	}
	return name + ": " + want
}

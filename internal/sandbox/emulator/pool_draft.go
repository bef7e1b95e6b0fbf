package emulator

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

const (
	systemMode = "System"
	userMode   = "User"
	nodeImage  = "AKSUbuntu-2204gen2containerd-202511.07.0"
	spotLabel  = "kubernetes.azure.com/scalesetpriority"
	spotTaint  = spotLabel + "=spot:NoSchedule"
	ephemeral  = "Ephemeral"

	defaultDiskGB = 128
)

// poolSpec is the part of a pool that the rules read.
type poolSpec struct {
	Count, MaxPods, OSDiskSizeGB     int
	MinCount, MaxCount               *int
	EnableAutoScaling                bool
	VMSize, OSDiskType, OSType, Mode string
	OrchestratorVersion              string
	VnetSubnetID, Type               string
	NodeImageVersion                 string
	ScaleSetPriority                 string
	SpotMaxPrice                     *float64
	AvailabilityZones, NodeTaints    []string
	NodeLabels, Tags                 map[string]string
	PowerState                       struct{ Code string }
	UpgradeSettings                  struct {
		MaxSurge              string
		DrainTimeoutInMinutes *int
	}
}

func (s *poolSpec) isSpot() bool { return strings.EqualFold(s.ScaleSetPriority, "Spot") }

func (s *poolSpec) isStopped() bool { return strings.EqualFold(s.PowerState.Code, "Stopped") }

// hasScaleProfiles is true of the type of pool whose sizes and counts are in its virtualMachinesProfile.
func (s *poolSpec) hasScaleProfiles() bool { return s.Type == "VirtualMachines" }

func (s *poolSpec) isWindows() bool { return strings.EqualFold(s.OSType, "Windows") }

// poolConfig is what writes have made of a pool.
type poolConfig struct {
	properties object
	spec       poolSpec // decoded from properties
	version    release  // what orchestratorVersion resolved to
}

// poolDraft is a pool as a PUT would leave it.
type poolDraft struct {
	poolConfig
	name, image              string
	namesVersion, namesCount bool // whether the request gave them
	reimages                 bool
	// snapshot is the one that the request names, if any, and snapshotImage its image.
	snapshot, snapshotImage string
}

// poolOwnPaths are what the emulator keeps outside a pool's properties.
var poolOwnPaths = []string{"name", "eTag", "provisioningState", "currentOrchestratorVersion"}

// draftPool works out what a request means for a pool, without judging it. Old is nil for a new pool.
func (sub *Subscription) draftPool(cl *clusterConfig, old *pool, name string, sent object) (poolDraft, *refusal) {
	asked, err := decode[poolSpec](sent)
	if err != nil {
		return poolDraft{}, invalidContent(err)
	}
	next := poolDraft{
		name: name, image: asked.NodeImageVersion,
		namesVersion: asked.OrchestratorVersion != "",
		namesCount:   sent["count"] != nil,
		snapshot:     text(sent, "creationData.sourceResourceId"),
	}
	sent = withoutEmpty(without(without(sent, poolOwnPaths...), "nodeImageVersion"), "orchestratorVersion",
		"upgradeSettings.maxSurge", "vmSize")
	if asked.OSDiskSizeGB == 0 {
		sent = without(sent, "osDiskSizeGB")
	}
	if old == nil {
		next.properties = with(poolDefaults(cl, &asked), "nodeImageVersion", sub.latestImage())
	} else {
		next.poolConfig = old.poolConfig
		// Autoscaling is the exception: left out, it is turned off.
		if !asked.EnableAutoScaling {
			next.properties = with(without(old.properties, "minCount", "maxCount"), "enableAutoScaling", false)
		} else if old.spec.EnableAutoScaling && sub.settings.IgnoreAutoscaledCount {
			sent = without(sent, "count")
		}
		if old.spec.isStopped() || asked.isStopped() {
			sent = without(sent, "count") // It reads 0, and starts with what it had.
		}
	}
	next.properties = withoutEmpty(withSpotRules(merge(next.properties, sent)), "tags", "nodeLabels", "nodeTaints",
		"availabilityZones")
	if next.spec, err = decode[poolSpec](next.properties); err != nil {
		return next, invalidContent(err)
	}
	if next.spec.hasScaleProfiles() {
		next.properties, next.spec.VMSize = with(with(next.properties, "count", nil), "vmSize", ""), ""
	}
	var ok bool
	if next.version, ok = sub.catalogue().resolve(next.spec.OrchestratorVersion, next.version, cl.version); !ok {
		return next, poolVersionNotSupported(next.spec.OrchestratorVersion)
	}
	return next, sub.useSnapshot(&next)
}

func poolDefaults(cl *clusterConfig, asked *poolSpec) object {
	properties := object{
		"count": 1, "vmSize": "Standard_DS2_v2", "osDiskSizeGB": defaultDiskGB, "osDiskType": "Managed",
		"kubeletDiskType": "OS",
		"maxPods":         30, "type": "VirtualMachineScaleSets", "enableAutoScaling": false, "scaleDownMode": "Delete",
		"powerState": object{"code": "Running"}, "orchestratorVersion": cl.spec.Properties.KubernetesVersion,
		"enableNodePublicIP": false, "enableEncryptionAtHost": false, "enableUltraSSD": false, "enableFIPS": false,
		"osType": "Linux", "osSKU": "Ubuntu",
		"upgradeSettings": object{"maxSurge": "10%", "maxUnavailable": "0"},
		"securityProfile": object{"enableVTPM": false, "enableSecureBoot": false, "sshAccess": "LocalUser"},
	}
	switch network := cl.spec.Properties.NetworkProfile; {
	case strings.EqualFold(network.NetworkPlugin, "kubenet"):
		properties["maxPods"] = 110
	case strings.EqualFold(network.NetworkPluginMode, "overlay"):
		properties["maxPods"] = 250
	}
	size := sizeOf(asked.VMSize)
	fits := size.localDiskGB() >= cmp.Or(asked.OSDiskSizeGB, defaultDiskGB)
	if fits && !strings.EqualFold(asked.OSDiskType, "Managed") {
		properties["osDiskType"], properties["osDiskSizeGB"] = ephemeral, size.localDiskGB()
	} else if strings.EqualFold(asked.OSDiskType, ephemeral) {
		properties["osDiskSizeGB"] = size.localDiskGB()
	}
	if size.hasGPU() {
		properties["gpuProfile"] = object{"driver": "Install"}
	}
	if asked.isWindows() {
		properties["osSKU"] = "Windows2022"
	}
	if asked.isSpot() {
		properties["upgradeSettings"], properties["scaleSetEvictionPolicy"], properties["spotMaxPrice"] = object{},
			"Delete", -1
	}
	return properties
}

// withSpotRules gives a Spot pool its label and taint, and takes the Spot properties from any other.
func withSpotRules(properties object) object {
	if !strings.EqualFold(text(properties, "scaleSetPriority"), "Spot") {
		return without(properties, "scaleSetPriority", "scaleSetEvictionPolicy", "spotMaxPrice")
	}
	labels := merge(child(properties, "nodeLabels"), object{spotLabel: "spot"})
	taints, _ := properties["nodeTaints"].([]any)
	if !slices.Contains(taints, any(spotTaint)) {
		taints = append(slices.Clone(taints), spotTaint)
	}
	return merge(properties, object{"nodeLabels": labels, "nodeTaints": taints})
}

// editedBy reports whether a draft changes more of the pool than its version.
func (p *pool) editedBy(draft poolDraft) bool {
	settings := func(properties object) []byte {
		return encode(withoutEmpty(without(properties, "orchestratorVersion"), "enableAutoScaling"))
	}
	return !bytes.Equal(settings(p.properties), settings(draft.properties))
}

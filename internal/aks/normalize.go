package aks

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
)

// The values of each enumeration, as the API version in use spells them.
var (
	NetworkPlugins  = []string{"kubenet", "azure", "none"}
	NetworkPolicies = []string{"azure", "calico", "cilium", "none"}
	OutboundTypes   = []string{
		"loadBalancer", "userDefinedRouting", "managedNATGateway", "userAssignedNATGateway", "none",
	}
	BalancerSKUs = []string{"standard", "basic"}
	PoolModes    = []string{api.ModeSystem, api.ModeUser, "Gateway"}
	DiskTypes    = []string{"Managed", Ephemeral}
	OSTypes      = []string{"Linux", Windows}
)

// Ephemeral is the type of an OS disk that lies on the VM's own storage, which not every size has.
const Ephemeral = "Ephemeral"

// Windows is the OS type whose pools have rules of their own.
const Windows = "Windows"

// Normalize returns the spec in one spelling and order, without the fields that
// have no effect.
func Normalize(spec api.Spec) api.Spec {
	s := *spec.DeepCopy()
	s.BaseURL, s.AuthBaseURL, s.DockerBridgeCIDR = "", "", ""
	s.ResourceLocation = NormalizeRegion(s.ResourceLocation)
	s.KubernetesVersion = NormalizeVersion(s.KubernetesVersion)
	s.NetworkPlugin = spell(s.NetworkPlugin, NetworkPlugins)
	s.NetworkPolicy = spell(s.NetworkPolicy, NetworkPolicies)
	s.OutboundType = spell(s.OutboundType, OutboundTypes)
	s.LoadBalancerSKU = spell(s.LoadBalancerSKU, BalancerSKUs)
	s.SSHPublicKey = strings.TrimSpace(s.SSHPublicKey)
	if !ptr.Deref(s.ManagedIdentity, false) {
		s.ManagedIdentity = nil // Rancher's form turns null into false.
	}
	s.AuthorizedIPRanges = normalSet(s.AuthorizedIPRanges, normalRange)
	for i := range s.NodePools {
		s.NodePools[i] = NormalizePool(s.NodePools[i])
	}
	slices.SortStableFunc(s.NodePools, func(a, b api.NodePool) int { return cmp.Compare(a.Name, b.Name) })
	return s
}

// NormalizePool is [Normalize] for one pool.
func NormalizePool(p api.NodePool) api.NodePool {
	p.Mode = spell(p.Mode, PoolModes)
	p.OSDiskType = spell(p.OSDiskType, DiskTypes)
	p.OSType = spell(p.OSType, OSTypes)
	p.OrchestratorVersion = NormalizeVersion(p.OrchestratorVersion)
	p.AvailabilityZones = normalSet(p.AvailabilityZones, strings.TrimSpace)
	p.NodeTaints = normalSet(p.NodeTaints, strings.TrimSpace)
	if len(p.NodeLabels) == 0 {
		p.NodeLabels = nil // Rancher drops an empty map, so the two must mean the same.
	}
	return p
}

func spell(value string, spellings []string) string {
	for _, s := range spellings {
		if strings.EqualFold(s, strings.TrimSpace(value)) {
			return s
		}
	}
	return value
}

// NormalizeVersion drops what people write around a version.
func NormalizeVersion(v string) string { return strings.TrimPrefix(strings.TrimSpace(v), "v") }

// normalSet drops blank items, which Rancher's form saves for an empty row.
func normalSet(items []string, normal func(string) string) []string {
	if items == nil {
		return nil
	}
	return sets.List(sets.New(collect.Map(items, normal)...).Delete(""))
}

func normalRange(r string) string {
	r = strings.TrimSpace(r)
	if addr, err := netip.ParseAddr(r); err == nil {
		return netip.PrefixFrom(addr, addr.BitLen()).String()
	}
	return r
}

// TaintKey returns key:Effect, which is what makes a taint the same one.
func TaintKey(taint string) string {
	rest, effect, _ := strings.Cut(taint, ":")
	key, _, _ := strings.Cut(rest, "=")
	return key + ":" + effect
}

// TaintKeys returns the key of each taint, once and in order.
func TaintKeys(taints []string) []string { return collect.Union(collect.Map(taints, TaintKey)) }

// NormalizeRegion takes "East US" for eastus, as Azure does.
func NormalizeRegion(location string) string {
	return strings.ToLower(strings.ReplaceAll(location, " ", ""))
}

package plan

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
)

// The values of each enumeration, as the API version in use spells them.
var (
	networkPlugins  = []string{"kubenet", "azure", "none"}
	networkPolicies = []string{"azure", "calico", "cilium", "none"}
	outboundTypes   = []string{
		"loadBalancer", "userDefinedRouting", "managedNATGateway", "userAssignedNATGateway", "none",
	}
	balancerSKUs = []string{"standard", "basic"}
	poolModes    = []string{api.ModeSystem, api.ModeUser, "Gateway"}
	diskTypes    = []string{"Managed", "Ephemeral"}
	osTypes      = []string{"Linux", "Windows"}
)

// Normalize returns the spec in one spelling and order, without the fields that
// have no effect.
func Normalize(spec api.Spec) api.Spec {
	s := *spec.DeepCopy()
	s.BaseURL, s.AuthBaseURL, s.DockerBridgeCIDR = "", "", ""
	s.ResourceLocation = NormalizeRegion(s.ResourceLocation)
	s.KubernetesVersion = normalVersion(s.KubernetesVersion)
	s.NetworkPlugin = spell(s.NetworkPlugin, networkPlugins)
	s.NetworkPolicy = spell(s.NetworkPolicy, networkPolicies)
	s.OutboundType = spell(s.OutboundType, outboundTypes)
	s.LoadBalancerSKU = spell(s.LoadBalancerSKU, balancerSKUs)
	s.SSHPublicKey = strings.TrimSpace(s.SSHPublicKey)
	if !isTrue(s.ManagedIdentity) {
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
	p.Mode = spell(p.Mode, poolModes)
	p.OSDiskType = spell(p.OSDiskType, diskTypes)
	p.OSType = spell(p.OSType, osTypes)
	p.OrchestratorVersion = normalVersion(p.OrchestratorVersion)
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

func normalVersion(v string) string { return strings.TrimPrefix(strings.TrimSpace(v), "v") }

// normalSet drops blank items, which Rancher's form saves for an empty row.
func normalSet(items []string, normal func(string) string) []string {
	if items == nil {
		return nil
	}
	set := []string{}
	for _, item := range items {
		if item = normal(item); item != "" {
			set = append(set, item)
		}
	}
	return sortedSet(set)
}

func normalRange(r string) string {
	r = strings.TrimSpace(r)
	if addr, err := netip.ParseAddr(r); err == nil {
		return netip.PrefixFrom(addr, addr.BitLen()).String()
	}
	return r
}

// taintKey returns key:Effect, which is what makes a taint the same one.
func taintKey(taint string) string {
	rest, effect, _ := strings.Cut(taint, ":")
	key, _, _ := strings.Cut(rest, "=")
	return key + ":" + effect
}

func taintKeys(taints []string) []string {
	var all []string
	for _, t := range taints {
		all = append(all, taintKey(t))
	}
	return sortedSet(all)
}

// NormalizeRegion takes "East US" for eastus, as Azure does.
func NormalizeRegion(location string) string {
	return strings.ToLower(strings.ReplaceAll(location, " ", ""))
}

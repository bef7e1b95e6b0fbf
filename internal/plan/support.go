package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/internal/aks"
)

// Support is how Azure supports a cluster's version.
type Support string

// The kinds of support.
const (
	SupportUnknown  Support = "unknown"
	SupportStandard Support = "supported"
	SupportLongTerm Support = "long-term"
	SupportEnded    Support = "unsupported"
)

// Outlook returns the support of the cluster's version, and the newest patch of each minor version
// that one upgrade reaches.
func Outlook(cluster *aks.Cluster, region aks.Region) (_ Support, upgrades []string) {
	if region.Releases == nil {
		return SupportUnknown, nil
	}
	p := &planner{Input: Input{Observed: cluster, Region: region}}
	at, support := aks.VersionOf(cluster.KubernetesVersion), SupportEnded
	newest := map[int]aks.Version{}
	for _, r := range p.releases() {
		v := aks.VersionOf(r.Version)
		switch same := v.Minor == at.Minor; {
		case same && r.Standard:
			support = SupportStandard
		case same:
			support = SupportLongTerm
		}
		if next, ok := p.nextHop(at, v); ok && next.to == v && !r.Preview {
			newest[v.Minor] = v
		}
	}
	for _, minor := range slices.Sorted(maps.Keys(newest)) {
		upgrades = append(upgrades, newest[minor].String())
	}
	return support, upgrades
}

// Retirement is something that a cluster uses and Azure is retiring.
type Retirement struct {
	What string `json:"what"`
	// Ends is the day on which its support ends or ended.
	Ends string `json:"ends"`
	// Pools is empty for a setting of the whole cluster.
	Pools []string `json:"pools,omitempty"`
}

func onImage(fragments ...string) func(*aks.Cluster, aks.Pool) bool {
	return func(_ *aks.Cluster, pool aks.Pool) bool {
		return slices.ContainsFunc(fragments, func(fragment string) bool {
			return strings.Contains(strings.ToLower(pool.NodeImage), fragment)
		})
	}
}

// retirements are from the notices in Microsoft's documentation of AKS, the earliest first.
var retirements = []struct {
	what, ends string
	cluster    func(*aks.Cluster) bool
	pool       func(*aks.Cluster, aks.Pool) bool
}{
	{what: "HTTP application routing", ends: "2025-03-03", cluster: func(c *aks.Cluster) bool {
		return isTrue(c.HTTPApplicationRouting)
	}},
	{what: "the basic load balancer", ends: "2025-09-30", cluster: func(c *aks.Cluster) bool {
		return c.LoadBalancerSKU == "basic"
	}},
	{
		what: "availability sets", ends: "2025-09-30",
		pool: func(_ *aks.Cluster, p aks.Pool) bool { return p.AvailabilitySet },
	},
	{what: "Azure Linux 2", ends: "2025-11-30", pool: onImage("cblmariner-v2", "azurelinux-v2")},
	{what: "Windows Server 2019", ends: "2026-03-01", pool: onImage("windows-2019")},
	{what: "network policy azure on Windows", ends: "2026-09-30", pool: func(c *aks.Cluster, p aks.Pool) bool {
		return c.NetworkPolicy == "azure" && p.OSType == windows
	}},
	{what: "Ubuntu 20.04", ends: "2027-03-17", pool: onImage("ubuntu-2004")},
	{what: "Ubuntu 22.04", ends: "2027-06-30", pool: onImage("ubuntu-2204")},
	{what: "kubenet", ends: "2028-03-31", cluster: func(c *aks.Cluster) bool { return c.NetworkPlugin == "kubenet" }},
	{what: "Windows Server 2022", ends: "2028-06-30", pool: onImage("windows-2022")},
	{what: "network policy azure", ends: "2028-09-30", cluster: func(c *aks.Cluster) bool {
		return c.NetworkPolicy == "azure"
	}},
}

// Retiring returns what the cluster uses that Azure is retiring, the earliest first.
func Retiring(c *aks.Cluster) (used []Retirement) {
	for _, r := range retirements {
		found := Retirement{What: r.what, Ends: r.ends}
		for _, pool := range c.Pools {
			if r.pool != nil && r.pool(c, pool) {
				found.Pools = append(found.Pools, pool.Name)
			}
		}
		if found.Pools != nil || r.cluster != nil && r.cluster(c) {
			used = append(used, found)
		}
	}
	return used
}

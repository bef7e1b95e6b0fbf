package plan

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
)

// subnetID returns the subnet that a new cluster's spec names, or "".
func (p *planner) subnetID() string {
	if p.spec.VirtualNetwork == "" || p.spec.Subnet == "" {
		return ""
	}
	return fmt.Sprintf("/subscriptions/%s/resourceGroups/%s/providers/Microsoft.Network/virtualNetworks/%s/subnets/%s",
		p.ID.Subscription, cmp.Or(p.spec.VirtualNetworkResourceGroup, p.spec.ResourceGroup), p.spec.VirtualNetwork,
		p.spec.Subnet)
}

// subnetMet reports whether the spec's subnet agrees with Azure, which has no
// subnet for a cluster, only one for each pool. It does if a pool is in it, or
// if every listed pool names its own.
func (p *planner) subnetMet() bool {
	if p.spec.Subnet == "" || p.Observed.VirtualNetwork == "" ||
		!strings.EqualFold(p.spec.VirtualNetwork, p.Observed.VirtualNetwork) {
		return false
	}
	inIt := func(pool aks.Pool) bool { return strings.EqualFold(path.Base(pool.VnetSubnetID), p.spec.Subnet) }
	reliesOnIt := func(pool aks.Pool) bool {
		want := p.listed(pool.Name)
		return want != nil && want.VnetSubnetID == ""
	}
	return slices.ContainsFunc(p.Observed.Pools, inIt) || !slices.ContainsFunc(p.Observed.Pools, reliesOnIt)
}

// place gives a new pool its subnets. Azure wants every pool of a cluster in the same virtual network.
func (p *planner) place(edit *aks.PoolEdit) {
	pools := p.Observed.Pools
	model := slices.IndexFunc(pools, func(pool aks.Pool) bool { return pool.Mode == api.ModeSystem })
	if model < 0 {
		return
	}
	subnet := pools[model].VnetSubnetID
	if subnet != "" && p.record.Subnet != "" {
		subnet = path.Dir(subnet) + "/" + p.record.Subnet
	}
	edit.VnetSubnetID = cmp.Or(edit.VnetSubnetID, subnet)
	if !strings.EqualFold(pools[model].VnetSubnetID, edit.VnetSubnetID) {
		if i := slices.IndexFunc(pools, func(pool aks.Pool) bool {
			return strings.EqualFold(pool.VnetSubnetID, edit.VnetSubnetID)
		}); i >= 0 {
			model = i
		}
	}
	edit.PodSubnetID = pools[model].PodSubnetID
}

// noteSubnetRights speaks during a creation, since only the az command grants these rights by itself.
func (p *planner) noteSubnetRights() {
	ownSubnet := p.spec.Subnet != "" ||
		slices.ContainsFunc(p.spec.NodePools, func(pool api.NodePool) bool { return pool.VnetSubnetID != "" })
	if !ownSubnet || p.spec.Imported || p.Record.Settled != nil {
		return
	}
	p.report.Notes = append(p.report.Notes,
		"the cluster's identity needs the role Network Contributor on your subnet, and aksflow does not grant it. "+
			"Without it, internal load balancers and routes fail")
	if cmp.Or(p.spec.NetworkPlugin, aks.NetworkPlugins[0]) == aks.NetworkPlugins[0] && p.spec.UserAssignedIdentity == "" {
		p.report.Notes = append(p.report.Notes,
			"if the subnet has a route table already, kubenet needs a userAssignedIdentity that may write to that table")
	}
}

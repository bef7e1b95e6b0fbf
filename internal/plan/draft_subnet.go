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
func (sit *situation) subnetID() string {
	if sit.spec.VirtualNetwork == "" || sit.spec.Subnet == "" {
		return ""
	}
	return fmt.Sprintf("/subscriptions/%s/resourceGroups/%s/providers/Microsoft.Network/virtualNetworks/%s/subnets/%s",
		sit.ID.Subscription, cmp.Or(sit.spec.VirtualNetworkResourceGroup, sit.spec.ResourceGroup), sit.spec.VirtualNetwork,
		sit.spec.Subnet)
}

// subnetMet reports whether the spec's subnet agrees with Azure, which has no
// subnet for a cluster, only one for each pool. It does if a pool is in it, or
// if every listed pool names its own.
func (sit *situation) subnetMet() bool {
	if sit.spec.Subnet == "" || sit.Observed.VirtualNetwork == "" ||
		!strings.EqualFold(sit.spec.VirtualNetwork, sit.Observed.VirtualNetwork) {
		return false
	}
	inIt := func(pool aks.Pool) bool { return strings.EqualFold(path.Base(pool.VnetSubnetID), sit.spec.Subnet) }
	reliesOnIt := func(pool aks.Pool) bool {
		want := sit.listed(pool.Name)
		return want != nil && want.VnetSubnetID == ""
	}
	return slices.ContainsFunc(sit.Observed.Pools, inIt) || !slices.ContainsFunc(sit.Observed.Pools, reliesOnIt)
}

// place gives a new pool its subnets. Azure wants every pool of a cluster in the same virtual network.
func (d *draft) place(edit *aks.PoolEdit) {
	pools := d.Observed.Pools
	model := slices.IndexFunc(pools, func(pool aks.Pool) bool { return pool.Mode == api.ModeSystem })
	if model < 0 {
		return
	}
	subnet := pools[model].VnetSubnetID
	if subnet != "" && d.Record.Subnet != "" {
		subnet = path.Dir(subnet) + "/" + d.Record.Subnet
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
func (d *draft) noteSubnetRights() {
	ownSubnet := d.spec.Subnet != "" ||
		slices.ContainsFunc(d.spec.NodePools, func(pool api.NodePool) bool { return pool.VnetSubnetID != "" })
	if !ownSubnet || d.spec.Imported || d.Record.Settled != nil {
		return
	}
	d.warn("the cluster's identity needs the role Network Contributor on your subnet, and aksflow does not grant it. " +
		"Without it, internal load balancers and routes fail")
	if cmp.Or(d.spec.NetworkPlugin, kubenet) == kubenet && d.spec.UserAssignedIdentity == "" {
		d.warn("if the subnet has a route table already, kubenet needs a userAssignedIdentity that may write to that table")
	}
}

package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/aksflow/aksflow/api"
)

const maxNodeResourceGroup = 80

// planCreation sends the whole spec in one request.
func (p *planner) planCreation() {
	p.problems = append(p.problems, checkCreation(p.spec, p.label)...)
	if len(p.problems) > 0 {
		return
	}
	p.offered(versionOf(p.spec.KubernetesVersion))

	spec := *p.spec.DeepCopy()
	spec.NetworkPlugin = cmp.Or(spec.NetworkPlugin, networkPlugins[0])
	spec.OutboundType = cmp.Or(spec.OutboundType, outboundTypes[0])
	spec.LoadBalancerSKU = cmp.Or(spec.LoadBalancerSKU, balancerSKUs[0])
	group := []rune(fmt.Sprintf("MC_%s_%s_%s", spec.ResourceGroup, spec.ClusterName, spec.ResourceLocation))
	spec.NodeResourceGroup = cmp.Or(spec.NodeResourceGroup, string(group[:min(len(group), maxNodeResourceGroup)]))

	changes := []Change{{Field: "resourceLocation", To: spec.ResourceLocation}, {Field: "kubernetesVersion", To: spec.KubernetesVersion}}
	for i, pool := range spec.NodePools {
		p.checkZones(pool)
		pool = withPoolDefaults(pool)
		pool.OrchestratorVersion = spec.KubernetesVersion // Azure takes no other at creation.
		pool.VnetSubnetID = cmp.Or(pool.VnetSubnetID, p.subnetID())
		spec.NodePools[i] = pool
		changes = append(changes, Change{Field: "node pool [" + pool.Name + "]", To: strconv.FormatInt(*pool.Count, 10) + " × " + pool.VMSize})
	}
	// Azure takes the first pool for the primary one. "System" sorts before "User".
	slices.SortStableFunc(spec.NodePools, func(a, b api.NodePool) int { return cmp.Compare(a.Mode, b.Mode) })

	edit := p.monitoringEdit(&Cluster{})
	routing := p.routingEdit()
	edit.AddOnRouting, edit.AppRouting = routing.AddOnRouting, routing.AppRouting
	p.add(Step{Kind: CreateCluster, Action: "be created", Risk: api.RiskHarmless, Create: &spec, Cluster: edit, Changes: changes})
}

func (p *planner) subnetID() string {
	if p.spec.VirtualNetwork == "" || p.spec.Subnet == "" {
		return ""
	}
	return fmt.Sprintf("/subscriptions/%s/resourceGroups/%s/providers/Microsoft.Network/virtualNetworks/%s/subnets/%s",
		p.ID.Subscription, cmp.Or(p.spec.VirtualNetworkResourceGroup, p.spec.ResourceGroup), p.spec.VirtualNetwork, p.spec.Subnet)
}

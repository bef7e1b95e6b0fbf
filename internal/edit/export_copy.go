package edit

import (
	"cmp"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/specfile"
	"github.com/aksflow/aksflow/internal/text"
)

// Copy says how a new cluster differs from the one that it is like. An empty region or group is that one's.
type Copy struct{ ClusterName, Region, ResourceGroup string }

// As turns the export into one of a new cluster. Its notes then name what cannot be copied.
func (x *Export) As(c Copy) {
	spec := &x.Entry.Spec
	c.Region = aks.NormalizeRegion(cmp.Or(c.Region, spec.ResourceLocation))
	moves := c.Region != aks.NormalizeRegion(spec.ResourceLocation)
	spec.Imported, spec.NodeResourceGroup = false, ""
	spec.ClusterName, spec.DNSPrefix = c.ClusterName, strings.ReplaceAll(c.ClusterName, "_", "-")
	spec.ResourceLocation, spec.ResourceGroup = c.Region, cmp.Or(c.ResourceGroup, spec.ResourceGroup)
	x.Notes = collect.Filter(x.Notes, func(note string) bool { return strings.Contains(note, onlyOnConfig) })
	if c.ResourceGroup == "" {
		x.Notes = append(x.Notes, "the new cluster shares the resource group "+spec.ResourceGroup+" with the original")
	}
	lose := func(what, why string) { x.Notes = append(x.Notes, what+" cannot be copied, since "+why) }
	lose("what runs in the cluster, and the roles of its identity,", "aksflow manages neither")
	if x.live.ServicePrincipal != "" {
		lose("the service principal", "a new cluster gets a managed identity")
	}
	if spec.LoadBalancerSKU == "basic" {
		spec.LoadBalancerSKU = ""
		lose("the basic load balancer", "Azure has retired it")
	}
	if moves {
		leaveRegion(spec, lose)
	}
	for i := range spec.NodePools {
		pool := &spec.NodePools[i]
		pool.Count = cmp.Or(pool.Count, pool.MinCount, new(int64(1)))
	}
	own := annotations(x.Entry.Annotations)
	if x.Entry.Home == specfile.InRancher {
		own = x.Entry.RancherAnnotations
	}
	doc := settingsIn(own.get(api.AnnotationSettings))
	doc, dropped := doc.WithoutResources(moves)
	own.set(api.AnnotationSettings, asYAML(doc))
	for _, name := range dropped {
		lose("the setting "+name, "it names a resource that the new cluster cannot use")
	}
	if x.left != nil {
		lose(text.List(x.left, 20),
			"aksflow does not know whether a new cluster takes that. You can add it to the settings")
	}
}

// leaveRegion takes out what belongs to the region's network.
func leaveRegion(spec *api.Spec, lose func(what, why string)) {
	const why = "it is in the other region"
	if spec.VirtualNetwork != "" {
		lose("the virtual network "+spec.VirtualNetwork, why)
		spec.VirtualNetwork, spec.VirtualNetworkResourceGroup, spec.Subnet = "", "", ""
	}
	for i := range spec.NodePools {
		spec.NodePools[i].VnetSubnetID = ""
	}
	if strings.HasPrefix(spec.OutboundType, "user") {
		lose("the outbound type "+spec.OutboundType, "it needs a subnet of your own")
		spec.OutboundType = ""
	}
	if strings.HasPrefix(spec.PrivateDNSZone, "/") {
		lose("the private DNS zone", "its name has the other region in it")
		spec.PrivateDNSZone = ""
	}
}

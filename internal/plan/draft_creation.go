package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/settings"
)

const maxNodeResourceGroup = 80

// planCreation sends the whole spec in one request.
func (d *draft) planCreation() {
	d.spec = underProperties(d.spec, d.Policy.Settings.Cluster())
	d.refuseAll(checkCreation(d.spec, d.label))
	if len(d.problems) > 0 {
		return
	}
	if d.azure.ReadRegion().Absent {
		d.refuse("subscription %s has no region %q: az account list-locations lists them",
			d.ID.Subscription, d.spec.ResourceLocation)
		return
	}
	if v := aks.VersionOf(d.spec.KubernetesVersion); v.Valid() {
		d.offered(v)
	}

	spec := *d.spec.DeepCopy()
	spec.NetworkPlugin = cmp.Or(spec.NetworkPlugin, aks.NetworkPlugins[0])
	spec.OutboundType = cmp.Or(spec.OutboundType, aks.OutboundTypes[0])
	spec.LoadBalancerSKU = cmp.Or(spec.LoadBalancerSKU, aks.BalancerSKUs[0])
	spec.NodeResourceGroup = cmp.Or(spec.NodeResourceGroup, nodeResourceGroup(spec))

	changes := []api.Change{
		{Field: "resourceLocation", To: spec.ResourceLocation},
		{Field: "kubernetesVersion", To: cmp.Or(spec.KubernetesVersion, "Azure's default")},
	}
	edit, firstPools := d.monitoringEdit(&aks.Cluster{}), map[string]settings.Set{}
	edit.Settings = d.firstProperties()
	for _, s := range edit.Settings {
		changes = append(changes, api.Change{Field: s.Name(), To: s.Text()})
		d.warn(settings.Cluster.Warning(s))
	}
	for i, pool := range spec.NodePools {
		d.checkZones(pool)
		properties, pool := d.fitTogether(d.poolProperties(pool, &aks.Pool{}), pool, &aks.Pool{})
		pool = withPoolDefaults(pool)
		pool.OrchestratorVersion = spec.KubernetesVersion // Azure takes no other at creation.
		pool.VnetSubnetID = cmp.Or(pool.VnetSubnetID, d.subnetID())
		spec.NodePools[i] = pool
		changes = append(changes, api.Change{
			Field: "node pool [" + pool.Name + "]", To: strconv.FormatInt(*pool.Count, 10) + " × " + pool.VMSize,
		})
		for _, s := range properties {
			firstPools[pool.Name], changes = properties, append(changes, api.Change{
				Field: s.Name() + " of node pool [" + pool.Name + "]", To: s.Text(),
			})
		}
	}
	// Azure takes the first pool for the primary one.
	system := func(pool api.NodePool) bool { return pool.Mode == api.ModeSystem }
	spec.NodePools = append(keep(spec.NodePools, system), slices.DeleteFunc(spec.NodePools, system)...)

	edit.ConnectLogs = isTrue(edit.Monitoring)
	routing := d.routingEdit()
	edit.AddOnRouting, edit.AppRouting = routing.AddOnRouting, routing.AppRouting
	d.add(onCluster, &Step{
		Kind: CreateCluster, Action: "be created", Risk: api.RiskHarmless, Create: &spec, Cluster: edit,
		FirstPools: firstPools, Changes: changes,
	})
	d.planMaintenance()
	d.Record.Subnet = d.spec.Subnet
	d.noteSubnetRights()
}

// nodeResourceGroup returns the name that Azure would choose. One that is too long
// ends in a hash, since what is cut off may be all that tells two clusters apart.
func nodeResourceGroup(spec api.Spec) string {
	name := fmt.Sprintf("MC_%s_%s_%s", spec.ResourceGroup, spec.ClusterName, spec.ResourceLocation)
	if letters := []rune(name); len(letters) > maxNodeResourceGroup {
		suffix := "_" + digest(strings.ToLower(name))[:8]
		return string(letters[:maxNodeResourceGroup-len(suffix)]) + suffix
	}
	return name
}

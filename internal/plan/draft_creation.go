package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/settings"
)

const maxNodeResourceGroup = 80

// planCreation sends the whole spec in one request.
func (d *draft) planCreation() {
	d.spec = underProperties(d.spec, d.Policy.Settings.Cluster())
	d.problems.checkCreation(d.spec, d.label)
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
	spec.NetworkPlugin = cmp.Or(spec.NetworkPlugin, kubenet)
	spec.OutboundType = cmp.Or(spec.OutboundType, aks.OutboundTypes[0])
	spec.LoadBalancerSKU = cmp.Or(spec.LoadBalancerSKU, aks.BalancerSKUs[0])
	spec.NodeResourceGroup = cmp.Or(spec.NodeResourceGroup, nodeResourceGroup(spec))

	step := d.add(onCluster, &Step{
		Kind: CreateCluster, Action: "be created", Risk: api.RiskHarmless, Create: &spec,
		Cluster: d.firstEdit(), FirstPools: map[string]settings.Set{},
		Changes: []api.Change{
			added("resourceLocation", spec.ResourceLocation),
			added("kubernetesVersion", cmp.Or(spec.KubernetesVersion, "Azure's default")),
		},
	})
	for _, s := range step.Cluster.Settings {
		step.Changes = append(step.Changes, added(s.Name(), s.Text()))
		d.warn(settings.Cluster.Warning(s))
	}
	for i, pool := range spec.NodePools {
		spec.NodePools[i] = d.firstPool(step, pool)
	}
	// Azure takes the first pool for the primary one.
	system := func(pool api.NodePool) bool { return pool.Mode == api.ModeSystem }
	spec.NodePools = append(keep(spec.NodePools, system), slices.DeleteFunc(spec.NodePools, system)...)

	d.planMaintenance()
	d.Record.Subnet = d.spec.Subnet
	d.noteSubnetRights()
}

// firstEdit returns the add-ons and the properties of a new cluster.
func (d *draft) firstEdit() aks.ClusterEdit {
	edit, routing := d.monitoringEdit(&aks.Cluster{}), d.routingEdit()
	edit.AddOnRouting, edit.AppRouting = routing.AddOnRouting, routing.AppRouting
	edit.ConnectLogs = isTrue(edit.Monitoring)
	edit.Settings = d.firstProperties()
	return edit
}

// firstPool returns a pool as the creation sends it, and gives that step its properties.
func (d *draft) firstPool(creation *Step, pool api.NodePool) api.NodePool {
	d.checkZones(pool)
	properties, pool := d.fitTogether(d.poolProperties(pool, &aks.Pool{}), pool, &aks.Pool{})
	pool = withPoolDefaults(pool)
	pool.OrchestratorVersion = d.spec.KubernetesVersion // Azure takes no other at creation.
	pool.VnetSubnetID = cmp.Or(pool.VnetSubnetID, d.subnetID())

	name := aks.ResourceName(pool.Name)
	creation.Changes = append(creation.Changes, added(name, fmt.Sprintf("%d × %s", *pool.Count, pool.VMSize)))
	for _, s := range properties {
		creation.FirstPools[pool.Name] = properties
		creation.Changes = append(creation.Changes, added(s.Name()+" of "+name, s.Text()))
	}
	return pool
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

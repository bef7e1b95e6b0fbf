package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/settings"
	"github.com/aksflow/aksflow/internal/text"
)

// What the settings annotation sets is called a property here, as Azure calls it.

// propertyGroup says which changes may share a request.
type propertyGroup struct {
	// depth counts the changes that must come before, and afterRisk says that one of those is not harmless.
	depth     int
	afterRisk bool
	risk      api.Risk
	// alone names a change that goes with no other.
	alone string
}

var mildestFirst = []api.Risk{api.RiskHarmless, api.RiskDisrupts, api.RiskRolls, api.RiskOneWay}

// planProperties plans the cluster's properties in as few steps as their order and their risks allow.
func (d *draft) planProperties() {
	wanted := d.askedOfCluster()
	differences := keep(wanted.Differences(settings.Cluster, d.Observed.Document),
		func(one settings.Difference) bool { return d.mayChange(wanted, one) })
	groups := map[propertyGroup]settings.Set{}
	for _, one := range differences {
		group := groupOf(one, differences)
		groups[group] = groups[group].With(d.withCompanions(one.Setting)...)
		d.warn(settings.Cluster.Warning(one.Setting))
	}
	for _, group := range slices.SortedFunc(maps.Keys(groups), compareGroups) {
		d.planGroup(group, groups[group])
	}
	// Upgrades come after these steps, and so meet the cluster as they leave it.
	if channel := wanted.Text("autoUpgradeProfile.upgradeChannel"); channel != "" {
		after := *d.Observed
		after.AutoUpgrade = channel != "none"
		d.Observed = &after
	}
}

func compareGroups(a, b propertyGroup) int {
	return cmp.Or(a.depth-b.depth, slices.Index(mildestFirst, a.risk)-slices.Index(mildestFirst, b.risk),
		cmp.Compare(a.alone, b.alone), cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)))
}

func (d *draft) planGroup(group propertyGroup, set settings.Set) {
	edit := aks.ClusterEdit{Settings: set}
	step := d.inheritRisk(&Step{
		Kind: UpdateSettings, Action: "set " + topNames(set), Risk: group.risk,
		Cluster: edit, Changes: edit.Changes(d.Observed),
	}, d.Observed.State)
	if group.alone != "" {
		step.Action = fmt.Sprintf("set %s, which replaces every node", group.alone)
	}
	d.add(onCluster, step, keep(d.steps, func(earlier *Step) bool {
		return slices.ContainsFunc(set, func(s settings.Setting) bool {
			return hasField(earlier.Changes, settings.Cluster.Know(s.Path).After)
		})
	})...)
}

// topNames names no key of a map, which would be the user's text.
func topNames(set settings.Set) string {
	names := collect.Map(set, func(s settings.Setting) string { return s.Path[0] })
	return text.List(slices.Compact(names), 5)
}

func groupOf(d settings.Difference, all []settings.Difference) propertyGroup {
	known, group := settings.Cluster.Know(d.Path), propertyGroup{risk: d.Risk}
	if known.Alone {
		group.alone = d.Name()
	}
	if i := slices.IndexFunc(all, func(other settings.Difference) bool { return other.Name() == known.After }); i >= 0 {
		before := groupOf(all[i], all)
		group.depth, group.afterRisk = before.depth+1, before.afterRisk || before.risk != api.RiskHarmless
	}
	return group
}

const (
	kubenet = "kubenet"
	cilium  = "cilium"
)

func wantsOverlay(cluster settings.Set) bool { return cluster.Text(settings.PluginMode) == "overlay" }

// withCompanions adds the fields of the spec that Azure changes only together with a property.
func (sit *situation) withCompanions(s settings.Setting) settings.Set {
	set := settings.Set{s}
	switch {
	case wantsOverlay(set):
		set = set.With(settings.Of("networkProfile.networkPlugin", "azure"))
		if sit.spec.PodCIDR != "" {
			set = set.With(settings.Of(settings.PodCIDR, sit.spec.PodCIDR))
		}
	case set.Text(settings.Dataplane) == cilium:
		set = set.With(settings.Of(settings.NetworkPolicy, cilium))
	}
	return set
}

// underProperties returns the spec with the network that the properties make of it, whatever Rancher's form has saved.
func underProperties(spec api.Spec, cluster settings.Set) api.Spec {
	if wantsOverlay(cluster) {
		spec.NetworkPlugin = "azure"
	}
	if cluster.Text(settings.Dataplane) == cilium {
		spec.NetworkPolicy = cilium
	}
	return spec
}

// firstProperties returns those of a new cluster, which all go in its one request.
func (sit *situation) firstProperties() (set settings.Set) {
	for _, s := range sit.Policy.Settings.Cluster() {
		set = set.With(sit.withCompanions(s)...)
	}
	if slices.ContainsFunc(sit.spec.NodePools, func(pool api.NodePool) bool { return pool.OSType == aks.Windows }) ||
		slices.ContainsFunc(set, func(s settings.Setting) bool { return s.Path[0] == "windowsProfile" }) {
		set = settings.Set{settings.Of(aks.WindowsAdministrator, "azureuser")}.With(set...)
	}
	return set
}

// noteProperties keeps in the record what tells a later edit of the annotation, and says what in it is idle or unknown.
func (d *draft) noteProperties() {
	doc := &d.Policy.Settings
	d.Record.SettingsDigests = nil
	note := func(pool string, set settings.Set) {
		if len(set) > 0 {
			d.Record.SettingsDigests = collect.Merge(d.Record.SettingsDigests,
				map[string]string{pool: digest(settingsInput(set))})
		}
	}
	note("", doc.Cluster())
	for _, pool := range d.spec.NodePools {
		note(pool.Name, doc.Pool(pool.Name, pool.OSType == aks.Windows))
	}
	for _, name := range doc.Names(settings.Pools) {
		if name != settings.EveryPool && !d.lists(name) {
			d.warn("the settings for node pool [" + name + "] have no effect, since the spec does not list it")
		}
	}
	for _, warning := range doc.Warnings {
		d.warn(warning)
	}
}

// mayChange refuses what Azure certainly would not change.
func (d *draft) mayChange(wanted settings.Set, one settings.Difference) bool {
	whyNot := d.unchangeable(settingField(settings.Cluster, "", one.Setting), string(one.Value))
	switch lacking := wanted.Lacks(one.Setting, d.Observed.Document); {
	case whyNot != "":
	case lacking != "":
		whyNot = "it needs the setting " + lacking
	case one.Name() == settings.Dataplane && one.Text() == cilium && d.Observed.NetworkPlugin == kubenet &&
		!wantsOverlay(wanted):
		whyNot = "with kubenet it needs the setting " + settings.PluginMode + ": overlay"
	default:
		return true
	}
	d.refuse("the setting cluster.%s cannot be changed from %q to %q: %s", one.Name(), one.From, one.Text(), whyNot)
	return false
}

func (d *draft) planMaintenance() {
	for _, name := range d.Policy.Settings.Names(settings.Maintenance) {
		edit := aks.MaintenanceEdit{Name: name, Settings: d.Policy.Settings.Maintenance(name)}
		edit.Settings = d.adapted(settings.Maintenance, name, edit.Settings)
		asked := d.askedSettings(settings.Maintenance, name, edit.Settings)
		switch {
		case len(asked) == 0 &&
			(len(edit.Settings) > 0 || !d.asks(settingField(settings.Maintenance, name, settings.Setting{}))):
			continue
		case d.maintenance[name] != nil: // A new one needs all of its settings.
			edit.Settings = asked
		}
		if changes := edit.Changes(d.maintenance[name]); len(changes) > 0 {
			d.add(onCluster, &Step{
				Kind: UpdateMaintenance, Action: "update the maintenance configuration " + name,
				Risk: api.RiskHarmless, Maintenance: edit, Changes: changes,
			})
		}
	}
}

package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/settings"
	"github.com/aksflow/aksflow/internal/text"
)

// What the settings annotation sets is called a property here, since settings.go has the spec's own.

// propertyGroup says which changes may share a request.
type propertyGroup struct {
	// depth counts the changes that must come before, and dependent says that one of those can be held.
	depth     int
	dependent bool
	risk      api.Risk
	// alone names a change that goes with no other.
	alone string
}

var mildestFirst = []api.Risk{api.RiskHarmless, api.RiskDisrupts, api.RiskRolls, api.RiskOneWay}

// planProperties plans the cluster's properties in as few steps as their order and their risks allow.
func (p *planner) planProperties() {
	wanted := p.askedOfCluster()
	differences := keep(wanted.Differences(settings.Cluster, p.Observed.Document),
		func(d settings.Difference) bool { return p.mayChange(wanted, d) })
	groups := map[propertyGroup]settings.Set{}
	for _, d := range differences {
		group := groupOf(d, differences)
		groups[group] = groups[group].With(p.withCompanions(d.Setting)...)
		p.warn(settings.Cluster.Warning(d.Setting))
	}
	for _, group := range slices.SortedFunc(maps.Keys(groups), func(a, b propertyGroup) int {
		return cmp.Or(a.depth-b.depth, slices.Index(mildestFirst, a.risk)-slices.Index(mildestFirst, b.risk),
			cmp.Compare(a.alone, b.alone), cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)))
	}) {
		edit := aks.ClusterEdit{Settings: groups[group]}
		step := p.inheritRisk(Step{
			Kind:   UpdateSettings,
			Action: "set " + topNames(edit.Settings),
			Risk:   group.risk, Cluster: edit, Changes: edit.Changes(p.Observed),
		}, p.Observed.State)
		if step.dependent = group.dependent; group.risk == api.RiskOneWay {
			step.Risk = group.risk
		}
		if group.alone != "" {
			step.Action = fmt.Sprintf("set %s, which replaces every node", group.alone)
		}
		p.add(step)
	}
	// Upgrades come after these steps, and so meet the cluster as they leave it.
	after := *p.Observed
	if channel := wanted.Text("autoUpgradeProfile.upgradeChannel"); channel != "" {
		after.AutoUpgrade = channel != "none"
	}
	p.Observed = &after
}

// topNames names no key of a map, which would be the user's text.
func topNames(set settings.Set) string {
	var names []string
	for _, s := range set {
		names = append(names, s.Path[0])
	}
	return text.List(slices.Compact(names), 5)
}

func groupOf(d settings.Difference, all []settings.Difference) propertyGroup {
	known, group := settings.Cluster.Know(d.Path), propertyGroup{risk: d.Risk}
	if known.Alone {
		group.alone = d.Name()
	}
	if i := slices.IndexFunc(all, func(other settings.Difference) bool { return other.Name() == known.After }); i >= 0 {
		before := groupOf(all[i], all)
		group.depth, group.dependent = before.depth+1, before.dependent || before.risk != api.RiskHarmless
	}
	return group
}

// mayChange refuses what Azure certainly would not change.
func (p *planner) mayChange(wanted settings.Set, d settings.Difference) bool {
	var whyNot string
	switch known := settings.Cluster.Know(d.Path); {
	case known.Fixed:
		whyNot = "Azure takes it only at creation"
	case known.Final != "" && strings.EqualFold(d.From, known.Final):
		whyNot = "Azure has no way back"
	case wanted.Lacks(d.Setting, p.Observed.Document) != "":
		whyNot = "it needs the setting " + wanted.Lacks(d.Setting, p.Observed.Document)
	case d.Name() == settings.Dataplane && d.Text() == cilium && p.Observed.NetworkPlugin == kubenet &&
		!wantsOverlay(wanted):
		whyNot = "with kubenet it needs the setting " + settings.PluginMode + ": overlay"
	default:
		return true
	}
	p.refuse("the setting cluster.%s cannot be changed from %q to %q: %s", d.Name(), d.From, d.Text(), whyNot)
	return false
}

const (
	kubenet = "kubenet"
	cilium  = "cilium"
)

func wantsOverlay(cluster settings.Set) bool { return cluster.Text(settings.PluginMode) == "overlay" }

// withCompanions adds the fields of the spec that Azure changes only together with a property.
func (p *planner) withCompanions(s settings.Setting) settings.Set {
	set := settings.Set{s}
	switch {
	case wantsOverlay(set):
		if set = set.With(settings.Of("networkProfile.networkPlugin", "azure")); p.spec.PodCIDR != "" {
			set = set.With(settings.Of("networkProfile.podCidr", p.spec.PodCIDR))
		}
	case set.Text(settings.Dataplane) == cilium:
		set = set.With(settings.Of("networkProfile.networkPolicy", cilium))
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
func (p *planner) firstProperties() (set settings.Set) {
	for _, s := range p.Policy.Settings.Cluster() {
		set = set.With(p.withCompanions(s)...)
	}
	if slices.ContainsFunc(p.spec.NodePools, func(pool api.NodePool) bool { return pool.OSType == windows }) ||
		slices.ContainsFunc(set, func(s settings.Setting) bool { return s.Path[0] == "windowsProfile" }) {
		set = settings.Set{settings.Of(aks.WindowsAdministrator, "azureuser")}.With(set...)
	}
	return set
}

func (p *planner) warn(warning string) {
	if warning != "" && !slices.Contains(p.report.Notes, warning) {
		p.report.Notes = append(p.report.Notes, warning)
	}
}

// noteProperties keeps in the record what tells a later edit of the annotation, and says what in it is idle or unknown.
func (p *planner) noteProperties() {
	doc := &p.Policy.Settings
	p.record.SettingsDigests = nil
	note := func(pool string, set settings.Set) {
		if len(set) > 0 {
			p.record.SettingsDigests = labels.Merge(p.record.SettingsDigests,
				map[string]string{pool: digest(settingsInput(set))})
		}
	}
	note("", doc.Cluster())
	for _, pool := range p.spec.NodePools {
		note(pool.Name, doc.Pool(pool.Name, pool.OSType == windows))
	}
	for _, name := range doc.Names(settings.Pools) {
		if name != settings.EveryPool && p.listed(name) == nil {
			p.warn("the settings for node pool [" + name + "] have no effect, since the spec does not list it")
		}
	}
	for _, warning := range doc.Warnings {
		p.warn(warning)
	}
}

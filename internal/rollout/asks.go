package rollout

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/settings"
)

// ask is what a change wants of one field.
type ask struct {
	// path names the field. A star in it stands for every pool, or for those of vmSize if that is set.
	path   []string
	vmSize string
	// value is empty for a removal.
	value string
}

// anyValue is that of a field which changes only add to or raise, so that two never work against each other.
const anyValue = "any"

func asksOf(c *v1alpha1.Change) (all []ask) {
	add := func(value string, path ...string) { all = append(all, ask{path: path, value: value}) }
	addUpgrades := func(version, image string) {
		if version != "" {
			add(anyValue, "kubernetesVersion")
		}
		if image != "" {
			add(anyValue, "nodeImage")
		}
	}
	addUpgrades(c.KubernetesVersion, c.NodeImage)
	if c.Held {
		add(anyValue, "the held steps")
	}
	for _, pool := range c.Pools {
		addUpgrades(pool.Set.KubernetesVersion, pool.Set.NodeImage)
		all = append(all, asksOfPool(pool)...)
	}
	for _, pool := range c.AddPools {
		add(anyValue, "nodePools", pool.Name)
	}
	for _, name := range c.RemovePools {
		add("", "nodePools", name)
	}
	for value, ranges := range map[string][]string{anyValue: c.IPRanges.Add, "": c.IPRanges.Remove} {
		for _, addresses := range aks.Normalize(api.Spec{AuthorizedIPRanges: ranges}).AuthorizedIPRanges {
			add(anyValue, "authorizedIpRanges") // The list is written whole.
			add(value, "authorizedIpRanges", addresses)
		}
	}
	all = slices.Concat(all, asksOfFields(c), asksOfAnnotations(c))
	slices.SortStableFunc(all, func(a, b ask) int { return slices.Compare(a.path, b.path) })
	return all
}

func asksOfPool(change v1alpha1.PoolChange) (all []ask) {
	add := func(name, value string) {
		path := []string{"nodePools", cmp.Or(change.Match.Name, settings.EveryPool), name}
		all = append(all, ask{path, strings.ToLower(change.Match.VMSize), value})
	}
	if change.Set.VMSize != "" {
		add("vmSize", "="+change.Set.VMSize)
	}
	if change.Set.Count != nil {
		add("count", "="+strconv.FormatInt(*change.Set.Count, 10))
	}
	return all
}

func asksOfFields(c *v1alpha1.Change) (all []ask) {
	add := func(field string, value *string) {
		path := strings.SplitN(field, ".", 4)
		if key, isTag := strings.CutPrefix(field, "tags."); isTag {
			path = []string{"tags", strings.ToLower(key)}
		}
		all = append(all, ask{path: path, value: written(value)})
	}
	for key, value := range c.AllTags() {
		add("tags."+key, value)
	}
	for field, value := range c.Fields {
		add(string(field), new(strings.TrimSpace(value)))
	}
	for _, field := range c.RemoveFields {
		add(string(field), nil)
	}
	return all
}

func asksOfAnnotations(c *v1alpha1.Change) (all []ask) {
	for name, value := range c.AllPolicies() {
		wanted := strings.ToLower(strings.TrimSpace(ptr.Deref(value, "")))
		if api.AnnotationPrefix+name == api.AnnotationFreeze && value != nil && wanted != policy.NoFreeze {
			wanted = anyValue
		}
		all = append(all, ask{path: []string{"policies", name}, value: wanted})
	}

	// What cannot be read keeps its rollout from starting.
	for _, name := range c.DropSettings {
		path, _ := settings.ParsePath(name)
		all = append(all, ask{path: append([]string{"settings"}, path...)})
	}
	if c.Settings != nil {
		doc, _ := settings.Parse(string(c.Settings.Raw))
		for _, s := range new(settings.Document).Difference(doc) {
			all = append(all, ask{path: append([]string{"settings"}, s.Path...), value: "=" + s.Text()})
		}
	}
	return all
}

// written tells an empty value from a removal.
func written(value *string) string {
	if value == nil {
		return ""
	}
	return "=" + *value
}

// overlaps reports whether two are about the same field, or one about a part of the other's.
func (a ask) overlaps(b ask) bool {
	for i := range min(len(a.path), len(b.path)) {
		if a.path[i] != b.path[i] && a.path[i] != settings.EveryPool && b.path[i] != settings.EveryPool {
			return false
		}
	}
	return true
}

// opposes reports whether no cluster can have both.
func (a ask) opposes(b ask) bool {
	switch forAll := slices.Contains(b.path, settings.EveryPool); {
	case !a.overlaps(b) || a.vmSize != b.vmSize:
		return false
	case len(a.path) < len(b.path):
		return a.value == "" && b.value != "" && !forAll
	case len(a.path) > len(b.path):
		return b.opposes(a)
	case a.path[0] == "tags":
		return a.value != b.value
	}
	return !strings.EqualFold(a.value, b.value)
}

func firstField(a, b *v1alpha1.Change, meet func(ask, ask) bool) string {
	others := asksOf(b)
	found := collect.Find(asksOf(a), func(own ask) bool {
		return slices.ContainsFunc(others, func(other ask) bool { return meet(own, other) })
	})
	if found == nil {
		return ""
	}
	return strings.Join(found.path, ".")
}

// SharedField names a field that both changes are about, or is empty.
func SharedField(a, b *v1alpha1.Change) string { return firstField(a, b, ask.overlaps) }

// OpposedField names a field of which two changes ask different values, or is empty.
func OpposedField(a, b *v1alpha1.Change) string { return firstField(a, b, ask.opposes) }

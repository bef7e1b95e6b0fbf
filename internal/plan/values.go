package plan

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/settings"
)

// values has the JSON of each field that is set.
type values map[api.Field]string

// listedPool is the value of a pool that is there.
const listedPool = `"listed"`

// specValues returns those of a normalised spec, but for the fields that only say which cluster it is about.
func specValues(spec api.Spec) values {
	all, pools := values{}, spec.NodePools
	spec.Imported, spec.ResourceGroup, spec.ClusterName, spec.AzureCredentialSecret, spec.NodePools = false,
		"", "", "", nil
	addLeaves(all, "", spec)
	for _, pool := range pools {
		name := pool.Name
		all[PoolField(name)] = listedPool
		for _, taint := range pool.NodeTaints {
			all[PoolField(name, taintsName, aks.TaintKey(taint))] = string(encode(taint))
		}
		if ptr.Deref(pool.OSDiskSizeGB, 0) == 0 {
			pool.OSDiskSizeGB = nil // It lets Azure choose.
		}
		pool.Name, pool.NodeTaints = "", nil
		addLeaves(all, PoolField(name)+".", pool)
	}
	return all
}

func addLeaves[T api.Spec | api.NodePool](all values, prefix api.Field, object T) {
	for leaf, value := range leaves(object) {
		if name, key, nested := strings.Cut(leaf, "["); nested {
			leaf = name + "." + strings.TrimSuffix(key, "]")
		}
		all[prefix+api.Field(leaf)] = value
	}
}

// settingsByField returns what the annotation sets for the cluster and for those pools.
// A maintenance configuration that is to be removed has one setting, with no path.
func settingsByField(doc *settings.Document, pools []api.NodePool) map[api.Field]settings.Setting {
	all := map[api.Field]settings.Setting{}
	add := func(scope settings.Scope, name string, set settings.Set) {
		for _, s := range set {
			all[settingField(scope, name, s)] = s
		}
	}
	add(settings.Cluster, "", doc.Cluster())
	for _, pool := range pools {
		add(settings.Pools, pool.Name, doc.Pool(pool.Name, pool.OSType == windows))
	}
	for _, name := range doc.Names(settings.Maintenance) {
		set := doc.Maintenance(name)
		if len(set) == 0 {
			set = settings.Set{{Value: json.RawMessage("null")}}
		}
		add(settings.Maintenance, name, set)
	}
	return all
}

// SettingFields returns the fields that a document sets for the cluster and for those pools.
func SettingFields(doc *settings.Document, pools []api.NodePool) []api.Field {
	return slices.Sorted(maps.Keys(settingsByField(doc, pools)))
}

func (v values) addSettings(all map[api.Field]settings.Setting) {
	for field, s := range all {
		v[field] = string(s.Value)
	}
}

// azureValues returns what Azure has, in the terms of a spec.
// A temporary pool speaks for the one that it replaces while that is gone.
func (p *planner) azureValues() values {
	live := p.Observed.Spec
	live.NodePools, live.NetworkPolicy = nil, cmp.Or(live.NetworkPolicy, "none")
	live.AuthorizedIPRanges = append([]string{}, live.AuthorizedIPRanges...)
	for _, flag := range []**bool{
		&live.PrivateCluster, &live.HTTPApplicationRouting, &live.Monitoring, &live.ManagedIdentity,
	} {
		*flag = new(isTrue(*flag))
	}
	for _, name := range p.Observed.PoolNames() {
		owner := p.replacedBy(name)
		if source := p.source(owner); source.Name == name && source.State != aks.Deleting {
			pool := source.NodePool
			pool.Name, pool.EnableAutoScaling = owner, new(isTrue(pool.EnableAutoScaling))
			pool.AvailabilityZones = append([]string{}, pool.AvailabilityZones...)
			live.NodePools = append(live.NodePools, pool)
		}
	}
	return specValues(live)
}

// changedFields returns the fields whose values differ, in order.
func changedFields(a, b values) []api.Field {
	changed := sets.New[api.Field]()
	for _, one := range []values{a, b} {
		for field := range one {
			if a[field] != b[field] {
				changed.Insert(field)
			}
		}
	}
	return sets.List(changed)
}

// pool builds a pool from its fields.
func (v values) pool(name string) *api.NodePool {
	spec := api.Spec{NodePools: []api.NodePool{{Name: name}}}
	for _, field := range slices.Sorted(maps.Keys(v)) {
		if path := pathOf(field); path.scope == "" && path.pool == name && !path.isPool() {
			setValue(&spec, field, v[field])
		}
	}
	return &spec.NodePools[0]
}

// setValue gives a field of the spec a value, or removes it for "". It adds no pool.
func setValue(spec *api.Spec, field api.Field, value string) {
	path := pathOf(field)
	leaf, pool := path.name, FindPool(spec.NodePools, path.pool)
	if path.key != "" {
		leaf += "[" + path.key + "]"
	}
	switch {
	case path.pool == "":
		setLeaf(spec, leaf, value)
	case pool == nil:
	case path.isPool() && value == "":
		spec.NodePools = withoutLast(spec.NodePools, path.pool)
	case path.isPool():
	case path.name == taintsName:
		pool.NodeTaints = keep(pool.NodeTaints, func(taint string) bool { return aks.TaintKey(taint) != path.key })
		if value != "" {
			pool.NodeTaints = append(pool.NodeTaints, show(value))
		}
	default:
		setLeaf(pool, leaf, value)
	}
}

// show returns a value for people.
func show(value string) string {
	var word string
	if json.Unmarshal([]byte(value), &word) == nil {
		return word
	}
	var list []string
	if json.Unmarshal([]byte(value), &list) == nil {
		return strings.Join(list, ", ")
	}
	return value
}

// leaves returns each field's JSON under the name that a [api.Change] has for it. A map has a leaf for each key.
func leaves[T api.Spec | api.NodePool](value T) map[string]string {
	var fields map[string]json.RawMessage
	data, _ := json.Marshal(value) // Plain data cannot fail.
	_ = json.Unmarshal(data, &fields)
	flat := map[string]string{}
	for name, raw := range fields {
		var entries map[string]json.RawMessage
		if json.Unmarshal(raw, &entries) != nil {
			flat[name] = string(raw)
		}
		for key, entry := range entries {
			flat[name+"["+key+"]"] = string(entry)
		}
	}
	return flat
}

// setLeaf gives a leaf that JSON, or removes it for "".
func setLeaf[T api.Spec | api.NodePool](target *T, leaf, value string) {
	if target == nil {
		return
	}
	patch := json.RawMessage("null")
	if value != "" {
		patch = json.RawMessage(value)
	}
	name, key, nested := strings.Cut(leaf, "[")
	if nested {
		patch, _ = json.Marshal(map[string]json.RawMessage{strings.TrimSuffix(key, "]"): patch})
	}
	data, _ := json.Marshal(target)
	data, _ = jsonpatch.MergePatch(data, encode(map[string]json.RawMessage{name: patch})) // Both were just encoded.
	var patched T
	_ = json.Unmarshal(data, &patched)
	*target = patched
}

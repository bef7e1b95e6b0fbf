package plan

import (
	"cmp"
	"encoding/json"
	"maps"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/settings"
)

// values has the JSON of each field that is set.
type values map[api.Field]string

// listedPool is the value of a pool that is there.
const listedPool = `"listed"`

// specValues returns those of a normalised spec, but for the fields that only say which cluster it is about.
func specValues(spec api.Spec) values {
	pools := spec.NodePools
	spec.Imported, spec.NodePools = false, nil
	spec.ResourceGroup, spec.ClusterName, spec.AzureCredentialSecret = "", "", ""
	all := leaves("", spec)
	for _, pool := range pools {
		name := pool.Name
		all[PoolField(name)] = listedPool
		for _, taint := range pool.NodeTaints {
			all[PoolField(name, TaintsName, aks.TaintKey(taint))] = string(encode(taint))
		}
		if ptr.Deref(pool.OSDiskSizeGB, 0) == 0 {
			pool.OSDiskSizeGB = nil // It lets Azure choose.
		}
		pool.Name, pool.NodeTaints = "", nil
		maps.Copy(all, leaves(PoolField(name)+".", pool))
	}
	return all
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
		add(settings.Pools, pool.Name, doc.Pool(pool.Name, pool.OSType == aks.Windows))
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
	return collect.Keys(settingsByField(doc, pools))
}

// allValues returns those of a normalised spec and of its settings.
func allValues(spec api.Spec, set map[api.Field]settings.Setting) values {
	all := specValues(spec)
	for field, s := range set {
		all[field] = string(s.Value)
	}
	return all
}

// azureValues returns what Azure has, in the terms of a spec.
// A temporary pool speaks for the one that it replaces while that is gone.
func (sit *situation) azureValues() values {
	live := sit.Observed.Spec
	live.NodePools, live.NetworkPolicy = nil, cmp.Or(live.NetworkPolicy, "none")
	live.AuthorizedIPRanges = append([]string{}, live.AuthorizedIPRanges...)
	for _, flag := range []**bool{
		&live.PrivateCluster, &live.HTTPApplicationRouting, &live.Monitoring, &live.ManagedIdentity,
	} {
		*flag = new(isTrue(*flag))
	}
	for _, name := range sit.Observed.PoolNames() {
		owner := sit.originalOf(name)
		if source := sit.source(owner); source.Name == name && source.State != aks.Deleting {
			pool := source.NodePool
			pool.Name, pool.EnableAutoScaling = owner, new(isTrue(pool.EnableAutoScaling))
			pool.AvailabilityZones = append([]string{}, pool.AvailabilityZones...)
			live.NodePools = append(live.NodePools, pool)
		}
	}
	return specValues(live)
}

// fieldsOf returns the fields that either has, in order.
func fieldsOf(a, b values) []api.Field { return collect.Union(collect.Keys(a), collect.Keys(b)) }

// changedFields returns the fields whose values differ, in order.
func changedFields(a, b values) []api.Field {
	return keep(fieldsOf(a, b), func(field api.Field) bool { return a[field] != b[field] })
}

// pool builds a pool from its fields.
func (v values) pool(name string) *api.NodePool {
	spec := api.Spec{NodePools: []api.NodePool{{Name: name}}}
	for _, field := range collect.Keys(v) {
		if path := pathOf(field); path.scope == "" && path.pool == name && !path.isPool() {
			SetValue(&spec, field, v[field])
		}
	}
	return &spec.NodePools[0]
}

// SetValue gives a field of the spec a value, or removes it for "". It adds no pool.
func SetValue(spec *api.Spec, field api.Field, value string) {
	path := pathOf(field)
	switch pool := FindPool(spec.NodePools, path.pool); {
	case path.pool == "":
		setLeaf(spec, path, value)
	case pool == nil:
	case path.isPool() && value == "":
		spec.NodePools = withoutLast(spec.NodePools, path.pool)
	case path.isPool():
	case path.name == TaintsName && path.key != "":
		pool.NodeTaints = keep(pool.NodeTaints, func(taint string) bool { return aks.TaintKey(taint) != path.key })
		if value != "" {
			pool.NodeTaints = append(pool.NodeTaints, Show(value))
		}
	default:
		setLeaf(pool, path, value)
	}
}

// Show returns a value for people.
func Show(value string) string {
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

// leaves returns the value of each field of a spec or a pool, after the prefix. A map has a field for each key.
func leaves[T api.Spec | api.NodePool](prefix api.Field, object T) values {
	all := values{}
	for name, raw := range members(object) {
		var entries map[string]json.RawMessage
		if raw[0] != '{' || json.Unmarshal(raw, &entries) != nil {
			all[prefix+api.Field(name)] = string(raw)
		}
		for key, value := range entries {
			all[prefix+fieldAt(name, key)] = string(value)
		}
	}
	return all
}

// setLeaf is SetValue within a spec or a pool.
func setLeaf[T api.Spec | api.NodePool](target *T, path fieldPath, value string) {
	patch := json.RawMessage(cmp.Or(value, "null"))
	if path.isTag() || path.name == LabelsName {
		patch = encode(map[string]json.RawMessage{path.key: patch})
	}
	data, _ := jsonpatch.MergePatch(encode(target), encode(map[string]json.RawMessage{path.name: patch}))
	var patched T
	_ = json.Unmarshal(data, &patched) // All of it was just encoded.
	*target = patched
}

func withValue(all map[api.Field]string, field api.Field, value string) map[api.Field]string {
	if all == nil {
		all = map[api.Field]string{}
	}
	all[field] = value
	return all
}

// members returns those of a spec or a pool, under their names in the CRD. One that is not set has no value.
func members[T api.Spec | api.NodePool](object T) (all map[string]json.RawMessage) {
	_ = json.Unmarshal(encode(object), &all) // It was just encoded.
	return all
}

package edit

import (
	"slices"
	"strconv"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
)

// The shapes of the fields that a change can alter. A star stands for a name. An undo takes back each IP range and
// each annotation by itself, so those are fields here too.
const (
	anyTag         = plan.TagsField + ".*"
	anyRange       = plan.IPRangesField + ".*"
	anyPool        = plan.PoolsField + ".*"
	anyPoolVersion = anyPool + "." + plan.VersionName
	anyPoolSize    = anyPool + "." + plan.SizeName
	anyPoolCount   = anyPool + "." + plan.CountName

	// anyOther has a field of the spec for its name, and that field's JSON for its value.
	anyOther     api.Field = "fields.*"
	anyOnConfig  api.Field = "annotations.*"
	anyOnRancher api.Field = "rancherAnnotations.*"
)

// nouns are what people are told for each shape. They are stored too, so they never change.
var nouns = map[api.Field]string{
	plan.VersionField: "kubernetesVersion",
	anyTag:            "tag",
	anyRange:          "authorized IP range",
	anyPool:           "node pool",
	anyPoolVersion:    "version of node pool",
	anyPoolSize:       "VM size of node pool",
	anyPoolCount:      "count of node pool",
	anyOther:          "field",
	anyOnConfig:       "annotation",
	anyOnRancher:      "annotation in Rancher",
}

func fieldOf(shape api.Field, name string) api.Field {
	return api.Field(strings.Replace(string(shape), "*", name, 1))
}

// shapeOf is the reverse of fieldOf.
func shapeOf(field api.Field) (shape api.Field, name string) {
	root, name, named := strings.Cut(string(field), ".")
	if !named {
		return field, ""
	}
	if pool, part, ofPool := strings.Cut(name, "."); ofPool && root == string(plan.PoolsField) {
		return anyPool + api.Field("."+part), pool
	}
	return api.Field(root + ".*"), name
}

// listed is the value of a range or a pool that is there.
const listed = "listed"

// values has the value of each field that a change can alter.
type values map[api.Field]string

func (s state) values() values {
	all := values{}
	put := func(shape api.Field, name, value string) {
		if value != "" || shape == anyTag {
			all[fieldOf(shape, name)] = value
		}
	}
	spec := aks.Normalize(s.Spec)
	put(plan.VersionField, "", spec.KubernetesVersion)
	for shape, entries := range map[api.Field]map[string]string{
		anyTag: spec.Tags, anyOnConfig: policy.Controls(s.onConfig), anyOnRancher: policy.Controls(s.onRancher),
	} {
		for name, value := range entries {
			put(shape, name, value)
		}
	}
	for _, addresses := range spec.AuthorizedIPRanges {
		put(anyRange, addresses, listed)
	}
	for _, pool := range spec.NodePools {
		put(anyPool, pool.Name, listed)
		put(anyPoolVersion, pool.Name, pool.OrchestratorVersion)
		put(anyPoolSize, pool.Name, pool.VMSize)
		if pool.Count != nil {
			put(anyPoolCount, pool.Name, strconv.FormatInt(*pool.Count, 10))
		}
	}
	for field, value := range plan.Values(s.Spec) {
		if shape, _ := shapeOf(field); nouns[shape] == "" && field != plan.IPRangesField {
			put(anyOther, string(field), value)
		}
	}
	return all
}

// sameField ignores the case, as Azure does for tags.
func sameField(a, b api.Field) bool { return strings.EqualFold(string(a), string(b)) }

// get returns nil if the field has no value.
func (v values) get(field api.Field) *string {
	for other, value := range v {
		if sameField(other, field) {
			return &value
		}
	}
	return nil
}

// has reports whether the field has that value. Rancher copies Azure's spelling into the spec, and its full versions.
func (v values) has(field api.Field, want *string) bool {
	have := v.get(field)
	switch {
	case have == nil || want == nil:
		return have == want
	case isVersion(field):
		return *have == *want || strings.HasPrefix(*have, *want+".")
	case hasShape(field, anyPoolSize):
		return strings.EqualFold(*have, *want)
	}
	return *have == *want
}

func hasShape(field api.Field, shapes ...api.Field) bool {
	shape, _ := shapeOf(field)
	return slices.Contains(shapes, shape)
}

func isVersion(field api.Field) bool { return hasShape(field, plan.VersionField, anyPoolVersion) }

package plan

import (
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/settings"
)

// The fields that the planner must know by name.
const (
	VersionField  api.Field = "kubernetesVersion"
	IPRangesField api.Field = "authorizedIpRanges"
	PoolsField    api.Field = "nodePools"
	TagsField     api.Field = "tags"

	addOnRoutingField   api.Field = "httpApplicationRouting"
	monitoringField     api.Field = "monitoring"
	workspaceGroupField api.Field = "logAnalyticsWorkspaceGroup"
	workspaceNameField  api.Field = "logAnalyticsWorkspaceName"
	// routingField is the routing policy, which says what httpApplicationRouting stands for.
	routingField api.Field = "routing"
)

// The fields of a pool that the planner must know by name.
const (
	CountName   = "count"
	SizeName    = "vmSize"
	VersionName = "orchestratorVersion"
	ImageName   = "nodeImageVersion"

	AutoscalingName = "enableAutoScaling"
	MinCountName    = "minCount"
	MaxCountName    = "maxCount"
	SurgeName       = "maxSurge"
	modeName        = "mode"
	zonesName       = "availabilityZones"
	LabelsName      = "nodeLabels"
	TaintsName      = "nodeTaints"
)

const settingsRoot = "settings"

func fieldAt(path ...string) api.Field { return api.Field(strings.Join(path, ".")) }

// TagField returns the field of one of the cluster's tags.
func TagField(key string) api.Field { return fieldAt(string(TagsField), key) }

// PoolField returns a field of a pool. Without a path, it is the one that says whether the pool is there.
func PoolField(pool string, path ...string) api.Field {
	return fieldAt(append([]string{string(PoolsField), pool}, path...)...)
}

// settingField takes the name of the pool or the maintenance configuration.
// The cluster's own settings have neither a scope nor a name.
func settingField(scope settings.Scope, name string, s settings.Setting) api.Field {
	if scope == settings.Cluster {
		return fieldAt(settingsRoot, s.Name())
	}
	return fieldAt(append([]string{settingsRoot, string(scope), name}, s.Path...)...)
}

// fieldPath is a field taken apart.
type fieldPath struct {
	// scope is empty for a field of the spec.
	scope settings.Scope
	// pool is the one that the field is about, or "". Of a maintenance configuration, key has the name.
	pool string
	// name is that in the spec or in a pool, and key that of a tag, a label or a taint.
	name, key string
}

func pathOf(field api.Field) (path fieldPath) {
	root, rest, _ := strings.Cut(string(field), ".")
	first, below, _ := strings.Cut(rest, ".")
	switch {
	case root == string(PoolsField):
		path.pool = first
		path.name, path.key, _ = strings.Cut(below, ".")
	case root != settingsRoot:
		path.name, path.key = root, rest
	case first == string(settings.Pools):
		path.scope = settings.Pools
		path.pool, path.name, _ = strings.Cut(below, ".")
	case first == string(settings.Maintenance):
		path.scope = settings.Maintenance
		path.key, path.name, _ = strings.Cut(below, ".")
	default:
		path.scope, path.name = settings.Cluster, rest
	}
	return path
}

// isPool reports whether the field is the one that says whether a pool is there.
func (path fieldPath) isPool() bool { return path.scope == "" && path.name == "" }

func (path fieldPath) isTag() bool {
	return path.scope == "" && path.pool == "" && path.name == string(TagsField)
}

// isEntry reports whether the field is a pool, a tag, a label or a taint.
// Dropping one of those removes it, where dropping any other field leaves it to Azure.
func (path fieldPath) isEntry() bool {
	return path.isPool() || path.isTag() || path.scope == "" && (path.name == LabelsName || path.name == TaintsName)
}

// inPool reports whether the field is that one of a pool's in the spec.
func (path fieldPath) inPool(names ...string) bool {
	return path.scope == "" && path.pool != "" && slices.Contains(names, path.name)
}

func (path fieldPath) isVersion() bool {
	return path.scope == "" && (path.name == VersionName || path.name == string(VersionField))
}

// label names the field within its resource, as an [api.Change] does.
func (path fieldPath) label() string {
	if path.key == "" {
		return path.name
	}
	return path.name + "[" + path.key + "]"
}

// String names the field in a sentence.
func (path fieldPath) String() string {
	name := path.label()
	switch {
	case path.isPool():
		return aks.ResourceName(path.pool)
	case path.scope == settings.Maintenance:
		return strings.TrimSpace(path.name+" of maintenance configuration") + " " + path.key
	case path.scope != "":
		name = "the setting " + name
	}
	if path.pool != "" {
		name += " of " + aks.ResourceName(path.pool)
	}
	return name
}

// companions returns the fields that mean something only together with this one. Whoever asks for it asks for them too.
func companions(field api.Field) []api.Field {
	path := pathOf(field)
	ofPool := func(name string) api.Field { return fieldAt(settingsRoot, string(settings.Pools), path.pool, name) }
	switch {
	case field == monitoringField, field == workspaceGroupField, field == workspaceNameField:
		return []api.Field{workspaceGroupField, workspaceNameField}
	case path.inPool(AutoscalingName):
		return []api.Field{PoolField(path.pool, MinCountName), PoolField(path.pool, MaxCountName)}
	case path.scope == settings.Pools && path.name == settings.Priority:
		return []api.Field{
			PoolField(path.pool, SurgeName), ofPool("spotMaxPrice"), ofPool("scaleSetEvictionPolicy"),
			ofPool("upgradeSettings.maxUnavailable"),
		}
	}
	return nil
}

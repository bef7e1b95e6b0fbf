package aks

import (
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/settings"
)

// PoolFields describes every setting of a node pool. Comparing a pool
// with a spec, writing it and judging the risk all follow from this table. Changes
// are listed in its order.
var PoolFields = FieldTable{
	{name: "osType", change: Never, value: word{func(p *api.NodePool) *string { return &p.OSType }}},
	{name: "vnetSubnetID", change: Never, value: word{func(p *api.NodePool) *string { return &p.VnetSubnetID }}},

	{name: "vmSize", change: ByRotation, value: word{func(p *api.NodePool) *string { return &p.VMSize }}},
	{
		name: "osDiskSizeGB", change: ByRotation,
		value: diskSize{number{func(p *api.NodePool) **int64 { return &p.OSDiskSizeGB }}},
	},
	{name: "osDiskType", change: ByRotation, value: word{func(p *api.NodePool) *string { return &p.OSDiskType }}},
	{name: "maxPods", change: ByRotation, value: number{func(p *api.NodePool) **int64 { return &p.MaxPods }}},
	{
		name: "availabilityZones", change: ByRotation,
		value: set{func(p *api.NodePool) *[]string { return &p.AvailabilityZones }},
	},

	{name: "mode", change: InPlace, value: word{func(p *api.NodePool) *string { return &p.Mode }}},
	{
		name: "enableAutoScaling", change: InPlace,
		value: flag{func(p *api.NodePool) **bool { return &p.EnableAutoScaling }},
	},
	{name: "minCount", change: InPlace, value: bound{number{func(p *api.NodePool) **int64 { return &p.MinCount }}}},
	{
		name: "maxCount", change: InPlace, disrupts: RemovesNodes,
		value: bound{number{func(p *api.NodePool) **int64 { return &p.MaxCount }}},
	},
	{
		name: "count", change: InPlace, disrupts: RemovesNodes,
		value: nodeCount{number{func(p *api.NodePool) **int64 { return &p.Count }}},
	},
	{
		name: "maxSurge", under: "upgradeSettings.", change: InPlace, notOnSpot: true,
		value: word{func(p *api.NodePool) *string { return &p.MaxSurge }},
	},
	{
		name: "nodeLabels", change: InPlace,
		value: nodeLabels{func(p *api.NodePool) *map[string]string { return &p.NodeLabels }},
	},
	{
		name: "nodeTaints", change: InPlace, disrupts: evicts,
		value: nodeTaints{set{func(p *api.NodePool) *[]string { return &p.NodeTaints }}},
	},

	{
		name: "orchestratorVersion", change: ByUpgrade,
		value: poolVersion{word{func(p *api.NodePool) *string { return &p.OrchestratorVersion }}},
	},
}

// poolField is one setting of a node pool.
type poolField struct {
	// name is the field in a spec. Azure's properties of a pool have the same one, some of them under an object.
	name, under string
	change      Mutability
	// notOnSpot says that Azure refuses the field on a Spot pool. Rancher's form fills it in all the same.
	notOnSpot bool
	// disrupts, if set, says whether a change in place evicts pods.
	disrupts func(edit *PoolEdit, live *Pool) bool
	value    fieldValue
}

// Mutability says how a field of an existing pool is changed.
type Mutability int

// The ways to change a field.
const (
	// InPlace is an update of the pool that replaces no node.
	InPlace Mutability = iota
	// ByUpgrade is a step of its own, in order with the control plane's.
	ByUpgrade
	// ByRotation needs the pool to be replaced.
	ByRotation
	// Never needs a pool of another name.
	Never
)

// FieldTable is some of the fields of a pool.
type FieldTable []poolField

// Changed returns the fields that are changed in one of those ways.
func (t FieldTable) Changed(ways ...Mutability) FieldTable {
	return collect.Filter(t, func(f poolField) bool { return slices.Contains(ways, f.change) })
}

// Where returns the fields whose names pass.
func (t FieldTable) Where(pass func(name string) bool) FieldTable {
	return collect.Filter(t, func(f poolField) bool { return pass(f.name) })
}

// Has reports whether one of the fields has that name.
func (t FieldTable) Has(name string) bool { return len(t.Named(name)) > 0 }

// Named returns the fields of those names.
func (t FieldTable) Named(names ...string) FieldTable {
	return t.Where(func(name string) bool { return slices.Contains(names, name) })
}

// Copy gives a pool these fields of another.
func (t FieldTable) Copy(to *api.NodePool, from api.NodePool) {
	for _, f := range t {
		f.value.copy(to, &from)
	}
}

// Pick returns a pool that has only these fields of another.
func (t FieldTable) Pick(from api.NodePool) (picked api.NodePool) {
	t.Copy(&picked, from)
	return picked
}

// Overlay is Copy for the fields that the other pool sets. A disk size of 0 sets none.
func (t FieldTable) Overlay(to *api.NodePool, from api.NodePool) {
	if ptr.Deref(from.OSDiskSizeGB, 0) == 0 {
		from.OSDiskSizeGB = nil
	}
	for _, f := range t {
		if f.value.send(&PoolEdit{NodePool: from}, &Pool{}) != nil {
			f.value.copy(to, &from)
		}
	}
}

// ClearForSpot unsets the fields that a Spot pool may not have.
func (t FieldTable) ClearForSpot(pool *api.NodePool) {
	slices.DeleteFunc(slices.Clone(t), func(f poolField) bool { return !f.notOnSpot }).Copy(pool, api.NodePool{})
}

// changes lists what the edit would still change in these fields.
func (t FieldTable) changes(edit *PoolEdit, live *Pool) (changes []api.Change) {
	for _, f := range t {
		changes = append(changes, f.value.compare(f.name, edit, live)...)
	}
	return changes
}

// Differences is changes for two plain pools.
func (t FieldTable) Differences(want, live api.NodePool) []api.Change {
	return t.changes(&PoolEdit{NodePool: want}, &Pool{NodePool: live})
}

// Risk returns that of updating the pool in place.
func (t FieldTable) Risk(edit *PoolEdit, live *Pool) api.Risk {
	for _, f := range t {
		if f.disrupts != nil && len(FieldTable{f}.changes(edit, live)) > 0 && f.disrupts(edit, live) {
			return api.RiskDisrupts
		}
	}
	return api.RiskHarmless
}

// Patch is a series of JSON merge patches to Azure's properties of a pool.
type Patch []json.RawMessage

// patch returns what sets these fields as the edit wants them.
func (t FieldTable) patch(edit *PoolEdit, live *Pool) (patch Patch) {
	for _, f := range t {
		if value := f.value.send(edit, live); value != nil {
			patch = append(patch, patchAt(f.under+f.name, value))
		}
	}
	return patch
}

// patchAt returns the patch that sets a value at a path with dots.
func patchAt[T any](path string, value T) json.RawMessage {
	data, _ := json.Marshal(value) // Plain data cannot fail.
	return settings.PatchAt(strings.Split(path, "."), data)
}

// ReadPool returns the settings in Azure's properties of a pool. Any of them may be missing.
func ReadPool(properties json.RawMessage) (api.NodePool, error) {
	// Azure has the spec's name for every field but those that it nests.
	var pool struct {
		api.NodePool
		UpgradeSettings struct{ MaxSurge string }
	}
	err := json.Unmarshal(properties, &pool)
	pool.MaxSurge = pool.UpgradeSettings.MaxSurge
	for _, list := range []*[]string{&pool.AvailabilityZones, &pool.NodeTaints} {
		if len(*list) == 0 {
			*list = nil // Azure shows an empty list or none.
		}
	}
	return pool.NodePool, err
}

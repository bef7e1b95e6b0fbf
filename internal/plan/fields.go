package plan

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
)

// poolFields describes every setting of a node pool. Reading a pool from Azure, comparing
// it with a spec, writing it and judging the risk all follow from this table. Changes
// are listed in its order.
var poolFields = fieldTable{
	{name: "osType", path: "osType", change: never, value: word{func(p *api.NodePool) *string { return &p.OSType }}},
	{
		name: "vnetSubnetID", path: "vnetSubnetID", change: never,
		value: word{func(p *api.NodePool) *string { return &p.VnetSubnetID }},
	},

	{name: "vmSize", path: "vmSize", change: byRotation, value: word{func(p *api.NodePool) *string { return &p.VMSize }}},
	{
		name: "osDiskSizeGB", path: "osDiskSizeGB", change: byRotation,
		value: diskSize{number{func(p *api.NodePool) **int64 { return &p.OSDiskSizeGB }}},
	},
	{
		name: "osDiskType", path: "osDiskType", change: byRotation,
		value: word{func(p *api.NodePool) *string { return &p.OSDiskType }},
	},
	{
		name: "maxPods", path: "maxPods", change: byRotation,
		value: number{func(p *api.NodePool) **int64 { return &p.MaxPods }},
	},
	{
		name: "availabilityZones", path: "availabilityZones", change: byRotation,
		value: set{func(p *api.NodePool) *[]string { return &p.AvailabilityZones }},
	},

	{name: "mode", path: "mode", change: inPlace, value: word{func(p *api.NodePool) *string { return &p.Mode }}},
	{
		name: "enableAutoScaling", path: "enableAutoScaling", change: inPlace,
		value: flag{func(p *api.NodePool) **bool { return &p.EnableAutoScaling }},
	},
	{
		name: "minCount", path: "minCount", change: inPlace,
		value: bound{number{func(p *api.NodePool) **int64 { return &p.MinCount }}},
	},
	{
		name: "maxCount", path: "maxCount", change: inPlace, disrupts: removesNodes,
		value: bound{number{func(p *api.NodePool) **int64 { return &p.MaxCount }}},
	},
	{
		name: "count", path: "count", change: inPlace, disrupts: removesNodes,
		value: nodeCount{number{func(p *api.NodePool) **int64 { return &p.Count }}},
	},
	{
		name: "maxSurge", path: "upgradeSettings.maxSurge", change: inPlace, notOnSpot: true,
		value: word{func(p *api.NodePool) *string { return &p.MaxSurge }},
	},
	{
		name: "nodeLabels", path: "nodeLabels", change: inPlace,
		value: nodeLabels{func(p *api.NodePool) *map[string]string { return &p.NodeLabels }},
	},
	{
		name: "nodeTaints", path: "nodeTaints", change: inPlace, disrupts: evicts,
		value: nodeTaints{set{func(p *api.NodePool) *[]string { return &p.NodeTaints }}},
	},

	{
		name: "orchestratorVersion", path: "orchestratorVersion", change: byUpgrade,
		value: poolVersion{word{func(p *api.NodePool) *string { return &p.OrchestratorVersion }}},
	},
}

// poolField is one setting of a node pool.
type poolField struct {
	// name is the field in a spec, and path the one in Azure's properties of a pool.
	name, path string
	change     mutability
	// notOnSpot says that Azure refuses the field on a Spot pool. Rancher's form fills it in all the same.
	notOnSpot bool
	// disrupts, if set, says whether a change in place evicts pods.
	disrupts func(edit *PoolEdit, live *aks.Pool) bool
	value    fieldValue
}

// mutability says how a field of an existing pool is changed.
type mutability int

const (
	// inPlace is a harmless update of the pool.
	inPlace mutability = iota
	// byRolling is an update for which Azure replaces every node, so approvals and windows hold it.
	byRolling
	// byUpgrade is a step of its own, in order with the control plane's.
	byUpgrade
	// byRotation needs the pool to be replaced.
	byRotation
	// never needs a pool of another name.
	never
)

type fieldTable []poolField

// changed returns the fields that are changed in one of those ways.
func (t fieldTable) changed(ways ...mutability) fieldTable {
	return keep(t, func(f poolField) bool { return slices.Contains(ways, f.change) })
}

// pick returns a pool that has only these fields of another.
func (t fieldTable) pick(from api.NodePool) (picked api.NodePool) {
	for _, f := range t {
		f.value.copy(&picked, &from)
	}
	return picked
}

// clearForSpot unsets the fields that a Spot pool may not have.
func (t fieldTable) clearForSpot(pool *api.NodePool) {
	for _, f := range t {
		if f.notOnSpot {
			f.value.copy(pool, &api.NodePool{})
		}
	}
}

// changes lists what the edit would still change in these fields.
func (t fieldTable) changes(edit *PoolEdit, live *aks.Pool) []Change {
	var d diff
	for _, f := range t {
		f.value.compare(&d, f.name, edit, live)
	}
	return d
}

// differences is changes for two plain pools.
func (t fieldTable) differences(want, live api.NodePool) []Change {
	return t.changes(&PoolEdit{NodePool: want}, &aks.Pool{NodePool: live})
}

// risk returns that of updating the pool in place.
func (t fieldTable) risk(edit *PoolEdit, live *aks.Pool) api.Risk {
	if len(t.changed(byRolling).changes(edit, live)) > 0 {
		return api.RiskRolls
	}
	for _, f := range t {
		if f.disrupts != nil && len(fieldTable{f}.changes(edit, live)) > 0 && f.disrupts(edit, live) {
			return api.RiskDisrupts
		}
	}
	return api.RiskHarmless
}

// Patch is a series of JSON merge patches to Azure's properties of a pool.
type Patch []json.RawMessage

// patch returns what sets these fields as the edit wants them.
func (t fieldTable) patch(edit *PoolEdit, live *aks.Pool) (patch Patch) {
	for _, f := range t {
		if value := f.value.send(edit, live); value != nil {
			patch = append(patch, patchAt(f.path, value))
		}
	}
	return patch
}

func patchAt(path string, value json.RawMessage) json.RawMessage {
	for _, key := range slices.Backward(strings.Split(path, ".")) {
		value = fmt.Appendf(nil, "{%q:%s}", key, value)
	}
	return value
}

// ReadPool returns the settings in Azure's properties of a pool. Any of them may be missing.
func ReadPool(properties json.RawMessage) (pool api.NodePool, err error) {
	var top map[string]json.RawMessage
	if err := json.Unmarshal(properties, &top); err != nil {
		return pool, err
	}
	for _, f := range poolFields {
		value, err := valueAt(top, f.path)
		if err == nil && value != nil {
			err = f.value.read(&pool, value)
		}
		if err != nil {
			return pool, fmt.Errorf("%s: %w", f.path, err)
		}
	}
	return pool, nil
}

func valueAt(object map[string]json.RawMessage, path string) (json.RawMessage, error) {
	key, rest, nested := strings.Cut(path, ".")
	if !nested || object[key] == nil {
		return object[key], nil
	}
	var inner map[string]json.RawMessage
	if err := json.Unmarshal(object[key], &inner); err != nil {
		return nil, err
	}
	return valueAt(inner, rest)
}

package azure

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/plan"
)

func poolMet(edit *plan.PoolEdit) func(*view) bool {
	return func(v *view) bool {
		pool := v.pool(edit.Name)
		return pool != nil && len(edit.Changes(pool)) == 0
	}
}

// updatePool sends the live pool with the edit laid over it.
func (c *Client) updatePool(id plan.ID, edit *plan.PoolEdit) *write {
	return &write{
		pool: edit.Name, met: poolMet(edit),
		send: func(ctx context.Context, v *view) (operation, error) {
			live := v.pool(edit.Name)
			if live == nil {
				return nil, plan.Superseded("node pool [" + edit.Name + "] is gone")
			}
			if rest := withoutVersion(edit); live.Stopped && !v.cluster.Stopped && len(rest.Changes(live)) > 0 {
				return nil, plan.Superseded("node pool [" + edit.Name + "] has been stopped")
			}
			doc := v.rawPools[edit.Name]
			return c.putPool(ctx, id, edit.Name, doc.body, poolPatch(edit, live),
				&armcontainerservice.AgentPoolsClientBeginCreateOrUpdateOptions{IfMatch: doc.eTag})
		},
	}
}

func withoutVersion(edit *plan.PoolEdit) plan.PoolEdit {
	rest := *edit
	rest.OrchestratorVersion = ""
	return rest
}

// addPool creates a pool from nothing or as a copy. If it is there but failed,
// it is sent again.
func (c *Client) addPool(id plan.ID, edit *plan.PoolEdit) *write {
	w := c.updatePool(id, edit)
	update := w.send
	if edit.CopyOf != "" {
		w.reads = []string{edit.CopyOf}
	}
	w.send = func(ctx context.Context, v *view) (operation, error) {
		if v.pool(edit.Name) != nil {
			return update(ctx, v)
		}
		body, from := []byte("{}"), &plan.Pool{}
		if edit.CopyOf != "" {
			if from = v.pool(edit.CopyOf); from == nil || from.Stopped {
				return nil, plan.Superseded("node pool [" + edit.CopyOf + "] is gone or stopped")
			}
			var err error
			if body, err = patched(v.rawPools[edit.CopyOf].body, json.RawMessage(withoutIdentity)); err != nil {
				return nil, err
			}
		}
		return c.putPool(ctx, id, edit.Name, body, newPoolPatch(edit, from),
			&armcontainerservice.AgentPoolsClientBeginCreateOrUpdateOptions{IfNoneMatch: new("*")})
	}
	return w
}

// withoutIdentity is a merge patch that takes from a pool what a copy must not have.
const withoutIdentity = `{"id":null, "name":null, "properties":{"eTag":null, "provisioningState":null,
	"powerState":null, "status":null, "currentOrchestratorVersion":null, "virtualMachineNodesStatus":null}}`

// noNodeImage keeps a pool's image out of a write. Azure takes one that is sent as a request to roll back to it.
func noNodeImage() *string { return azcore.NullValue[*string]() }

func (c *Client) putPool(ctx context.Context, id plan.ID, name string, body []byte,
	patch *armcontainerservice.ManagedClusterAgentPoolProfileProperties, options *armcontainerservice.AgentPoolsClientBeginCreateOrUpdateOptions,
) (operation, error) {
	body, err := patched(body, armcontainerservice.AgentPool{Properties: patch})
	if err != nil {
		return nil, err
	}
	return c.pools.BeginCreateOrUpdate(withRawBody(ctx, body), id.Group, id.Name, name, armcontainerservice.AgentPool{}, options)
}

// poolPatch returns what the edit changes in a pool that exists.
func poolPatch(edit *plan.PoolEdit, live *plan.Pool) *armcontainerservice.ManagedClusterAgentPoolProfileProperties {
	p := &armcontainerservice.ManagedClusterAgentPoolProfileProperties{
		Mode: optional[armcontainerservice.AgentPoolMode](edit.Mode), EnableAutoScaling: edit.EnableAutoScaling,
		NodeImageVersion: noNodeImage(),
	}
	version := plan.PoolEdit{NodePool: api.NodePool{OrchestratorVersion: edit.OrchestratorVersion}}
	if len(version.Changes(live)) > 0 { // One that Azure has passed would be a downgrade.
		p.OrchestratorVersion = &edit.OrchestratorVersion
	}
	if edit.MaxSurge != "" {
		p.UpgradeSettings = &armcontainerservice.AgentPoolUpgradeSettings{MaxSurge: &edit.MaxSurge}
	}

	switch {
	case !edit.Autoscales(live):
		p.Count = convert[int32](edit.Count)
		p.MinCount, p.MaxCount = azcore.NullValue[*int32](), azcore.NullValue[*int32]()
	case edit.MinCount != nil || edit.MaxCount != nil:
		p.MinCount, p.MaxCount = convert[int32](edit.MinCount), convert[int32](edit.MaxCount)
		// The count is the autoscaler's. It moves only as far as new bounds demand.
		low, high := value(cmp.Or(edit.MinCount, live.MinCount)), value(cmp.Or(edit.MaxCount, live.MaxCount))
		if live.Count == nil || low != value(live.MinCount) || high != value(live.MaxCount) {
			p.Count = new(int32(min(max(value(cmp.Or(live.Count, edit.Count)), low), high)))
		}
	}

	if labels := edit.MergeLabels(live.NodeLabels); !maps.Equal(labels, live.NodeLabels) {
		p.NodeLabels = pointerMap(labels)
		for key := range live.NodeLabels {
			if _, kept := labels[key]; !kept {
				p.NodeLabels[key] = nil // In a merge patch, null removes.
			}
		}
	}
	if taints := edit.MergeTaints(live.NodeTaints); !slices.Equal(slices.Sorted(slices.Values(taints)), live.NodeTaints) {
		p.NodeTaints = pointers(taints)
	}
	return p
}

// newPoolPatch adds to [poolPatch] what can be set only when a pool is created.
func newPoolPatch(edit *plan.PoolEdit, from *plan.Pool) *armcontainerservice.ManagedClusterAgentPoolProfileProperties {
	p := poolPatch(edit, from)
	p.OrchestratorVersion = optional[string](edit.OrchestratorVersion)
	p.VMSize, p.MaxPods, p.OSDiskSizeGB = optional[string](edit.VMSize), convert[int32](edit.MaxPods), convert[int32](edit.OSDiskSizeGB)
	p.OSDiskType, p.OSType = optional[armcontainerservice.OSDiskType](edit.OSDiskType), optional[armcontainerservice.OSType](edit.OSType)
	p.VnetSubnetID, p.PodSubnetID = optional[string](edit.VnetSubnetID), optional[string](edit.PodSubnetID)
	p.AvailabilityZones = pointers(edit.AvailabilityZones)
	if edit.Spot {
		p.ScaleSetPriority = new(armcontainerservice.ScaleSetPrioritySpot)
	}
	if edit.CopyOf == "" {
		p.Type = new(armcontainerservice.AgentPoolTypeVirtualMachineScaleSets)
	}
	return p
}

// upgradePool takes the longest strides that the pool's upgrade profile offers.
// Azure does not document whether a pool may skip minor versions, so it is asked.
func (c *Client) upgradePool(ctx context.Context, id plan.ID, step *plan.Step, s Supervisor) error {
	target, stride := step.Pool.OrchestratorVersion, step.Pool
	for at := step.Changes[0].From; at != target; at = stride.OrchestratorVersion {
		stride.OrchestratorVersion = target
		if plan.SkipsMinor(at, target) {
			var offered []string
			err := retry(ctx, c.tick, s.Waiting, func() (err error) {
				offered, err = c.poolUpgrades(ctx, id, stride.Name)
				return err
			})
			if err != nil && plan.AsFailure(err) == nil {
				return err
			}
			// If Azure will not say what it offers, it gets to judge the whole way.
			stride.OrchestratorVersion = plan.NextVersion(offered, at, target)
		}
		if err := c.run(ctx, id, c.updatePool(id, &stride), s); err != nil {
			return err
		}
	}
	return nil
}

func (c *Client) poolUpgrades(ctx context.Context, id plan.ID, pool string) ([]string, error) {
	profile, err := c.pools.GetUpgradeProfile(ctx, id.Group, id.Name, pool, nil)
	var offered []string
	for _, upgrade := range value(profile.Properties).Upgrades {
		offered = append(offered, value(value(upgrade).KubernetesVersion))
	}
	return offered, c.classify(err)
}

// deletePool leaves it to Azure to drain the pool, within its disruption budgets.
func (c *Client) deletePool(id plan.ID, name string) *write {
	return &write{
		pool: name, removes: true,
		met: func(v *view) bool { return v.cluster != nil && v.pool(name) == nil },
		send: func(ctx context.Context, v *view) (operation, error) {
			return c.pools.BeginDelete(ctx, id.Group, id.Name, name,
				&armcontainerservice.AgentPoolsClientBeginDeleteOptions{IfMatch: v.rawPools[name].eTag})
		},
	}
}

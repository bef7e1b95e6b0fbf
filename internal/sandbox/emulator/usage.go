package emulator

import (
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
)

const (
	defaultVCPUQuota       = 100_000
	defaultSubnetAddresses = 65_531
)

// usage counts vCPUs by the name of their quota, and addresses by the lower-case ID of their subnet.
type usage struct{ vCPUs, addresses map[string]int }

func newUsage() usage { return usage{map[string]int{}, map[string]int{}} }

func (u usage) add(cl *clusterConfig, pool *poolConfig, nodes int) {
	size := sizeOf(pool.spec.VMSize)
	if pool.spec.isSpot() {
		u.vCPUs["lowPriorityCores"] += nodes * size.vCPUs
	} else {
		u.vCPUs["cores"] += nodes * size.vCPUs
		u.vCPUs[size.family] += nodes * size.vCPUs
	}
	each, network := 1, cl.spec.Properties.NetworkProfile
	if strings.EqualFold(network.NetworkPlugin, "azure") && network.NetworkPluginMode == "" &&
		text(pool.properties, "podSubnetID") == "" {
		each += pool.spec.MaxPods
	}
	if pool.spec.VnetSubnetID != "" {
		u.addresses[strings.ToLower(pool.spec.VnetSubnetID)] += nodes * each
	}
}

// inUse counts the nodes in a region, or in all for "". What is stopped has none.
func (c *call) inUse(location string) usage {
	for _, cl := range c.sub.clusters {
		cl.settle(c.now)
	}
	used := newUsage()
	for _, cl := range c.sub.clusters {
		for _, p := range cl.pools {
			if !cl.stopped && !p.spec.isStopped() &&
				(location == "" || regionName(cl.spec.Location) == regionName(location)) {
				used.add(&cl.clusterConfig, &p.poolConfig, p.nodesInUse())
			}
		}
	}
	return used
}

func limitOf(limits map[string]int, name string, otherwise int) int {
	if key, limit := findFold(limits, name); key != "" {
		return limit
	}
	return otherwise
}

// checkUsage returns why the wanted nodes do not fit: as the refusal of a request, and as the failure of an operation.
func (c *call) checkUsage(location string, wanted usage) (refused, failure *refusal) {
	if len(c.sub.settings.VCPUQuota)+len(c.sub.settings.SubnetAddresses) == 0 {
		return nil, nil
	}
	used := c.inUse(location)
	for _, name := range slices.Sorted(maps.Keys(wanted.vCPUs)) {
		if need, left := wanted.vCPUs[name],
			limitOf(c.sub.settings.VCPUQuota, name, defaultVCPUQuota)-used.vCPUs[name]; need > max(left, 0) {
			return badRequest("ErrCode_InsufficientVCPUQuota",
					"Insufficient vcpu quota requested %d, remaining %d for family %s for region %s.",
					need, left, name, location),
				badRequest("QuotaExceeded", "Operation could not be completed as it results in exceeding approved %s Cores "+
					"quota. Additional Required: %d.", name, need)
		}
	}
	for _, subnet := range slices.Sorted(maps.Keys(wanted.addresses)) {
		if need, left := wanted.addresses[subnet], limitOf(c.sub.settings.SubnetAddresses, path.Base(subnet),
			defaultSubnetAddresses)-used.addresses[subnet]; need > max(left, 0) {
			return badRequest("InsufficientSubnetSize", "Pre-allocated IPs %d exceeds IPs available %d in Subnet %s.",
					need, left, path.Base(subnet)),
				badRequest("SubnetIsFull", "Subnet %s does not have enough capacity for %d IP addresses.",
					path.Base(subnet), need)
		}
	}
	return nil, nil
}

func (c *call) listUsages() *reply {
	names := []string{"cores", "lowPriorityCores"}
	for _, size := range vmSizes {
		names = append(names, size.family)
	}
	used, usages := c.inUse(c.location), []object{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		usages = append(usages, object{
			"name": object{"value": name, "localizedValue": name + " vCPUs"}, "unit": "Count",
			"currentValue": used.vCPUs[name], "limit": limitOf(c.sub.settings.VCPUQuota, name, defaultVCPUQuota),
		})
	}
	return jsonReply(http.StatusOK, object{"value": usages})
}

// listSubnetUsages has the subnets that are in use or have a size, since the emulator keeps no virtual networks.
func (c *call) listSubnetUsages() *reply {
	network, used := strings.ToLower(path.Dir(c.path)), c.inUse("").addresses
	for name := range c.sub.settings.SubnetAddresses {
		used[network+"/subnets/"+strings.ToLower(name)] += 0
	}
	usages := []object{}
	for _, subnet := range slices.Sorted(maps.Keys(used)) {
		if within(subnet, network) {
			usages = append(usages, object{
				"id": subnet, "name": object{"value": "SubnetSpace"}, "unit": "Count",
				"currentValue": float64(used[subnet]),
				"limit":        float64(limitOf(c.sub.settings.SubnetAddresses, path.Base(subnet), defaultSubnetAddresses)),
			})
		}
	}
	return jsonReply(http.StatusOK, object{"value": usages})
}

package plan

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/text"
)

// checkLoad makes each check that the steps call for.
func (k *checker) checkLoad(l load) []api.Check {
	return slices.Compact(slices.Concat(collect.Map(l.newPools, k.checkSize), k.checkQuotas(l), k.checkSubnets(l),
		k.checkRights(l), k.checkLocks(l)))
}

// checkRoom compares what the steps need with what is free.
func checkRoom(name, what string, needed, free int64, remedy string) api.Check {
	const format = "the update needs %d more %s; %d are free"
	if needed > max(free, 0) {
		return failedCheck(name, remedy, format, needed, what, max(free, 0))
	}
	return passedCheck(name, format, needed, what, free)
}

func (k *checker) checkQuotas(l load) (checks []api.Check) {
	cores := l.peaks(k.addCores)
	for _, name := range collect.Keys(cores) {
		if quota, known := k.facts.Quotas[name]; known && cores[name] > 0 {
			checks = append(checks, checkRoom("quota", fmt.Sprintf("vCPUs of %s in %s", quota.Name, k.location()),
				cores[name], quota.Free, "Raise that quota, or ask for fewer nodes or a lower maxSurge"))
		}
	}
	if more := l.peaks(func(sums map[string]int64, n nodes) { sums[""] += n.count }); checks == nil && more[""] > 0 {
		return []api.Check{k.notMade("quota")}
	}
	return checks
}

func (k *checker) checkSubnets(l load) (checks []api.Check) {
	addresses := l.peaks(func(sums map[string]int64, n nodes) {
		sums[strings.ToLower(n.subnet)] += n.count * n.addresses
	})
	for _, subnet := range collect.Keys(addresses) {
		switch free, known := k.facts.FreeAddresses[subnet]; {
		case subnet == "" || addresses[subnet] == 0:
		case !known:
			checks = append(checks, k.notMade("subnet"))
		default:
			checks = append(checks, checkRoom("subnet", "addresses in subnet "+path.Base(subnet), addresses[subnet], free,
				"Free some, or ask for fewer nodes, a lower maxSurge or another subnet"))
		}
	}
	return checks
}

func (k *checker) quotaNeeds(l load) (needs []QuotaNeed) {
	cores := l.peaks(k.addCores)
	for _, name := range collect.Keys(cores) {
		if quota, known := k.facts.Quotas[name]; known && cores[name] > 0 {
			needs = append(needs, QuotaNeed{
				Quota: fmt.Sprintf("%s in %s of subscription %s", quota.Name, k.location(), k.ID.Subscription),
				VCPUs: cores[name], Free: max(quota.Free, 0),
			})
		}
	}
	return needs
}

// The region's totals. Spot nodes count towards their own and towards no other quota.
const (
	regularCores = "cores"
	spotCores    = "lowprioritycores"
)

// addCores counts the nodes towards each of their quotas.
func (k *checker) addCores(sums map[string]int64, n nodes) {
	size := k.facts.Sizes[strings.ToLower(n.size)]
	if n.spot {
		sums[spotCores] += n.count * size.VCPUs
	} else {
		sums[regularCores] += n.count * size.VCPUs
		sums[strings.ToLower(size.Family)] += n.count * size.VCPUs
	}
}

func (k *checker) location() string { return k.clusterOrSpec().ResourceLocation }

func (k *checker) checkSize(pool nodes) api.Check {
	const name = "VM size"
	size, offered := k.facts.Sizes[strings.ToLower(pool.size)]
	missing := keep(pool.zones, func(zone string) bool { return !slices.Contains(size.Zones, zone) })
	switch {
	case k.facts.Sizes == nil || pool.size == "":
		return k.notMade(name)
	case !offered:
		return failedCheck(name, "Choose one from az vm list-skus --location "+k.location(),
			"region %s has no VM size %s", k.location(), pool.size)
	case size.Restricted:
		return failedCheck(name, "Choose another, or ask Azure support for it",
			"the subscription may not use the VM size %s in %s", pool.size, k.location())
	case size.NoLocalDisk && pool.ephemeral:
		return failedCheck(name, "Set osDiskType to Managed, or choose another size",
			"the VM size %s has no local disk for an ephemeral OS disk", pool.size)
	case len(missing) > 0:
		return failedCheck(name, "Choose other zones or another size",
			"the subscription has the VM size %s in %s of %s, and not in %s",
			pool.size, zoneList(size.Zones), k.location(), zoneList(missing))
	}
	return passedCheck(name, "the subscription may use %s in %s", pool.size, k.location())
}

func zoneList(zones []string) string {
	if len(zones) == 0 {
		return "no zone"
	}
	return "zone " + text.List(collect.Union(zones), len(zones))
}

func (k *checker) checkRights(l load) []api.Check {
	const name = "permissions"
	switch lacking := k.facts.Rights.Lacks(ActionsOf(collect.Map(l.steps, func(s *Step) Kind { return s.Kind })...)...); {
	case len(lacking) > 0:
		return []api.Check{failedCheck(name, "Grant that", "the principal of cloud credential %s lacks %s on the cluster",
			k.spec.AzureCredentialSecret, text.List(lacking, len(lacking)))}
	case !l.need.Rights:
		return nil
	case len(k.facts.Rights) == 0:
		return []api.Check{k.notMade(name)}
	}
	return []api.Check{passedCheck(name, "the credential may take every step")}
}

func (k *checker) checkLocks(l load) (checks []api.Check) {
	const name = "locks"
	for _, lock := range k.facts.Locks {
		inTheWay := func(s *Step) bool {
			resource := strings.ToLower(k.ID.String() + "/agentPools/" + s.Pool.Name + "/")
			if strings.HasSuffix(lock.Scope, strings.ToLower("/resourceGroups/"+k.clusterOrSpec().NodeResourceGroup)) {
				return s.Kind == UpgradePool || s.Cluster.WithPools // Azure checks that group before it upgrades nodes.
			}
			return strings.HasPrefix(resource, strings.ToLower(lock.Scope)+"/") && (lock.ReadOnly || s.Kind == DeletePool)
		}
		if slices.ContainsFunc(l.steps, inTheWay) {
			checks = append(checks,
				failedCheck(name, "Remove it for the update", "the lock %q on %s forbids a step", lock.Name, lock.Scope))
		}
	}
	switch {
	case checks != nil || !l.need.Locks:
		return checks
	case k.facts.Locks == nil:
		return []api.Check{k.notMade(name)}
	}
	return []api.Check{passedCheck(name, "none forbids a step")}
}

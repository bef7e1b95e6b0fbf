package plan

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/text"
)

// The checks find what Azure would certainly refuse further on in a plan, before its first step has changed anything.

// QuotaNeed is the most that a plan takes of one quota.
type QuotaNeed struct {
	// Quota names it for people, in the same words for every cluster that shares it.
	Quota       string
	VCPUs, Free int64
}

// checker holds steps against the facts.
type checker struct {
	*situation
	facts aks.Facts
}

// check finishes the plan: it keeps back what must not start while a check fails, and adds its notes to the report.
// If all of that is held anyway, the failure is only a note.
func check(sit *situation, all stages, allowed schedule, report api.Report) Plan {
	k := checker{situation: sit}
	awake, _ := all.split(func(s *Step) bool { return s.awaitedStart() == nil && !s.Kind.SwitchesPower() })
	var failed []string
	var quotas []QuotaNeed
	if switches := len(allowed.going) > 0 && allowed.going[0][0].Kind.SwitchesPower(); !k.Policy.NoChecks && !switches {
		load := k.loadOf(awake)
		k.facts = k.azure.ReadFacts(load.need)
		failed, quotas = k.failedChecks(load), k.quotaNeeds(load)
	}
	if len(failed) > 0 && !k.keepBack(&allowed, failed) {
		for _, one := range failed {
			report.Notes = append(report.Notes, "a check would stop the held steps now: "+one)
		}
	}
	report.Notes = slices.Concat(report.Notes, k.budgetNotes(slices.Concat(awake...)), k.Policy.Ignored)
	report.Notes = appendNew(report.Notes, k.Policy.WindowWarning())
	plan := allowed.plan()
	plan.Needs, plan.Report = quotas, report
	return plan
}

// keepBack holds steps for the failed checks, and reports whether there were any to hold.
// Harmless steps go ahead, as many as pass the checks together. So does scaling down, which may be the cure.
func (k *checker) keepBack(allowed *schedule, failed []string) bool {
	var passing stages
	going, kept := allowed.going.split(func(s *Step) bool {
		mild := s.Risk == api.RiskHarmless || s.Risk == api.RiskDisrupts && s.Kind == UpdatePool
		with := append(slices.Clip(passing), []*Step{s})
		if !mild || s.prepares != nil || len(k.failedChecks(k.loadOf(with))) > 0 {
			return false
		}
		passing = with
		return true
	})
	if len(kept) == 0 {
		return false
	}
	allowed.going, allowed.held = going, append(kept, allowed.held...)
	allowed.why.Outcome = api.OutcomeBlocked
	allowed.why.Failure = fmt.Sprintf("a check before the first write failed: %s. aksflow checks again by itself. "+
		"If the check is wrong, set the annotation %s to off on the config",
		strings.Join(failed, "; "), api.AnnotationPreflight)
	return true
}

// failedChecks returns a sentence with the numbers and the remedy for each check that the steps fail.
func (k *checker) failedChecks(l load) (failed []string) {
	for _, pool := range l.newPools {
		failed = append(failed, k.checkSize(pool)...)
	}
	cores := l.peaks(k.addCores)
	for _, name := range collect.Keys(cores) {
		if quota, known := k.facts.Quotas[name]; known && cores[name] > max(quota.Free, 0) {
			failed = append(failed, fmt.Sprintf("the update needs %d more vCPUs of %s in %s; %d are free. "+
				"Raise that quota, or ask for fewer nodes or a lower maxSurge",
				cores[name], quota.Name, k.location(), max(quota.Free, 0)))
		}
	}
	addresses := l.peaks(func(sums map[string]int64, n nodes) {
		sums[strings.ToLower(n.subnet)] += n.count * n.addresses
	})
	for _, subnet := range collect.Keys(addresses) {
		if free, known := k.facts.FreeAddresses[subnet]; known && addresses[subnet] > max(free, 0) {
			failed = append(failed, fmt.Sprintf("the update needs %d more addresses in subnet %s; %d are free. "+
				"Free some, or ask for fewer nodes, a lower maxSurge or another subnet",
				addresses[subnet], path.Base(subnet), max(free, 0)))
		}
	}
	return slices.Compact(append(failed, k.checkAccess(l.steps)...))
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

func (k *checker) checkSize(pool nodes) []string {
	size, offered := k.facts.Sizes[strings.ToLower(pool.size)]
	missing := keep(pool.zones, func(zone string) bool { return !slices.Contains(size.Zones, zone) })
	switch {
	case k.facts.Sizes == nil || pool.size == "":
	case !offered:
		return []string{
			fmt.Sprintf("region %s has no VM size %s. Choose one from az vm list-skus --location %[1]s",
				k.location(), pool.size),
		}
	case size.Restricted:
		return []string{
			fmt.Sprintf("the subscription may not use the VM size %s in %s. Choose another, or ask Azure support for it",
				pool.size, k.location()),
		}
	case size.NoLocalDisk && pool.ephemeral:
		return []string{fmt.Sprintf(
			"the VM size %s has no local disk for an ephemeral OS disk. Set osDiskType to Managed, or choose another size",
			pool.size)}
	case len(missing) > 0:
		return []string{fmt.Sprintf(
			"the subscription has the VM size %s in %s of %s, and not in %s. Choose other zones or another size",
			pool.size, zoneList(size.Zones), k.location(), zoneList(missing))}
	}
	return nil
}

func zoneList(zones []string) string {
	if len(zones) == 0 {
		return "no zone"
	}
	return "zone " + text.List(collect.Union(zones), len(zones))
}

// checkAccess finds the locks and the missing permissions in the steps' way.
func (k *checker) checkAccess(steps []*Step) (failed []string) {
	kinds := collect.Map(steps, func(s *Step) Kind { return s.Kind })
	if lacking := k.facts.Rights.Lacks(ActionsOf(kinds...)...); len(lacking) > 0 {
		failed = append(failed, fmt.Sprintf("the principal of cloud credential %s lacks %s on the cluster. Grant that",
			k.spec.AzureCredentialSecret, text.List(lacking, len(lacking))))
	}
	for _, lock := range k.facts.Locks {
		inTheWay := func(s *Step) bool {
			resource := strings.ToLower(k.ID.String() + "/agentPools/" + s.Pool.Name + "/")
			if strings.HasSuffix(lock.Scope, strings.ToLower("/resourceGroups/"+k.clusterOrSpec().NodeResourceGroup)) {
				return s.Kind == UpgradePool || s.Cluster.WithPools // Azure checks that group before it upgrades nodes.
			}
			return strings.HasPrefix(resource, strings.ToLower(lock.Scope)+"/") && (lock.ReadOnly || s.Kind == DeletePool)
		}
		if slices.ContainsFunc(steps, inTheWay) {
			failed = append(failed, fmt.Sprintf("the lock %q on %s forbids a step. Remove it for the update",
				lock.Name, lock.Scope))
		}
	}
	return failed
}

package plan

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/text"
)

// The checks find what Azure would certainly refuse further on in a plan, before its first step has changed anything.

// QuotaNeed is the most that a plan takes of one quota.
type QuotaNeed struct {
	// Quota names it for people, in the same words for every cluster that shares it.
	Quota       string
	VCPUs, Free int64
}

// check keeps back what must not start while a check fails. If all of that is held anyway, the failure is only a note.
func (p *planner) check(plan *Plan) {
	if p.Policy.NoChecks || slices.ContainsFunc(plan.Steps(), func(s Step) bool { return s.Kind.SwitchesPower() }) {
		return
	}
	stages, _ := split(p.stages, func(s Step) bool { return !s.asleep })
	failures := p.failedChecks(stages)
	if plan.Needs = p.needs; len(failures) == 0 {
		return
	}
	// Harmless steps go ahead, as many as pass the checks together. So does scaling down, which may be the cure.
	var passing [][]Step
	going, kept := split(plan.Stages, func(s Step) bool {
		mild := s.Risk == api.RiskHarmless || s.Risk == api.RiskDisrupts && s.Kind == UpdatePool
		passes := mild && !s.dependent && len(p.failedChecks(append(slices.Clip(passing), []Step{s}))) == 0
		if passes {
			passing = append(passing, []Step{s})
		}
		return passes
	})
	if len(kept) == 0 {
		for _, failure := range failures {
			p.report.Notes = append(p.report.Notes, "a check would stop the held steps now: "+failure)
		}
		return
	}
	plan.Stages, plan.Hold = going, cmp.Or(plan.Hold, &Hold{})
	plan.Hold.Steps, plan.Hold.Outcome = append(kept, plan.Hold.Steps...), api.OutcomeBlocked
	plan.Hold.Failure = fmt.Sprintf(
		"a check before the first write failed: %s. aksflow checks again by itself. If the check is wrong, %s",
		strings.Join(failures, "; "), "set the annotation "+api.AnnotationPreflight+" to off on the config")
}

// failedChecks returns a sentence with the numbers and the remedy for each check that the steps fail.
func (p *planner) failedChecks(stages [][]Step) (failures []string) {
	f := p.footprint()
	var lasting []nodes
	var touchesNodes bool
	quotas, addresses := map[string]int64{}, map[string]int64{}
	for _, stage := range stages {
		var meanwhile []nodes
		for _, step := range stage {
			d := f.apply(step)
			lasting, meanwhile = append(lasting, d.lasting...), append(meanwhile, d.meanwhile...)
			for _, pool := range d.newPools {
				failures = append(failures, p.checkSize(pool)...)
			}
			adds := slices.ContainsFunc(slices.Concat(d.lasting, d.meanwhile, d.newPools),
				func(n nodes) bool { return n.count > 0 })
			p.need.Facts.Nodes = p.need.Facts.Nodes || adds || d.newPools != nil
			touchesNodes = touchesNodes || adds || d.meanwhile != nil
		}
		p.notePeaks(slices.Concat(lasting, meanwhile), quotas, addresses)
	}
	p.needs = nil
	for _, name := range keys(quotas) {
		quota, known := p.Facts.Quotas[name]
		if known && quotas[name] > 0 {
			p.needs = append(p.needs, QuotaNeed{
				Quota: fmt.Sprintf("%s in %s of subscription %s", quota.Name, p.location(), p.ID.Subscription),
				VCPUs: quotas[name], Free: max(quota.Free, 0),
			})
		}
		if known && quotas[name] > max(quota.Free, 0) {
			failures = append(failures, fmt.Sprintf("the update needs %d more vCPUs of %s in %s; %d are free. "+
				"Raise that quota, or ask for fewer nodes or a lower maxSurge",
				quotas[name], quota.Name, p.location(), max(quota.Free, 0)))
		}
	}
	for _, subnet := range keys(addresses) {
		if free, known := p.Facts.FreeAddresses[subnet]; known && addresses[subnet] > max(free, 0) {
			failures = append(failures, fmt.Sprintf("the update needs %d more addresses in subnet %s; %d are free. "+
				"Free some, or ask for fewer nodes, a lower maxSurge or another subnet",
				addresses[subnet], path.Base(subnet), max(free, 0)))
		}
	}
	p.need.Facts.Locks, p.need.Facts.Rights = p.need.Facts.Locks || touchesNodes, p.need.Facts.Rights || touchesNodes
	return slices.Compact(slices.Concat(failures, p.checkAccess(slices.Concat(stages...))))
}

// The region's totals. Spot nodes count towards their own and towards no other quota.
const (
	regularCores = "cores"
	spotCores    = "lowprioritycores"
)

// notePeaks raises the highest need for each quota and each subnet to that of these changes together.
func (p *planner) notePeaks(changes []nodes, quotas, addresses map[string]int64) {
	cores, taken := map[string]int64{}, map[string]int64{}
	for _, n := range changes {
		size := p.Facts.Sizes[strings.ToLower(n.size)]
		if n.spot {
			cores[spotCores] += n.count * size.VCPUs
		} else {
			cores[regularCores] += n.count * size.VCPUs
			cores[strings.ToLower(size.Family)] += n.count * size.VCPUs
		}
		if taken[strings.ToLower(n.subnet)] += n.count * n.addresses; n.subnet != "" && n.count > 0 {
			p.need.Facts.Networks = union(p.need.Facts.Networks, []string{path.Dir(path.Dir(n.subnet))})
		}
	}
	for name, n := range cores {
		quotas[name] = max(quotas[name], n)
	}
	for subnet, n := range taken {
		addresses[subnet] = max(addresses[subnet], n)
	}
}

func (p *planner) location() string {
	if p.Observed != nil {
		return p.Observed.ResourceLocation
	}
	return p.spec.ResourceLocation
}

func (p *planner) checkSize(pool nodes) []string {
	size, offered := p.Facts.Sizes[strings.ToLower(pool.size)]
	missing := keep(pool.zones, func(zone string) bool { return !slices.Contains(size.Zones, zone) })
	switch {
	case p.Facts.Sizes == nil || pool.size == "":
	case !offered:
		return []string{
			fmt.Sprintf("region %s has no VM size %s. Choose one from az vm list-skus --location %[1]s",
				p.location(), pool.size),
		}
	case size.Restricted:
		return []string{
			fmt.Sprintf("the subscription may not use the VM size %s in %s. Choose another, or ask Azure support for it",
				pool.size, p.location()),
		}
	case len(missing) > 0:
		return []string{fmt.Sprintf(
			"the subscription has the VM size %s in %s of %s, and not in %s. Choose other zones or another size",
			pool.size, zoneList(size.Zones), p.location(), zoneList(missing))}
	}
	return nil
}

func zoneList(zones []string) string {
	if len(zones) == 0 {
		return "no zone"
	}
	return "zone " + text.List(sortedSet(zones), len(zones))
}

// checkAccess finds the locks and the missing permissions in the steps' way.
func (p *planner) checkAccess(steps []Step) (failures []string) {
	var kinds []Kind
	for _, step := range steps {
		kinds = append(kinds, step.Kind)
	}
	if lacking := p.Facts.Rights.Lacks(ActionsOf(kinds...)...); len(lacking) > 0 {
		failures = append(failures, fmt.Sprintf("the principal of cloud credential %s lacks %s on the cluster. Grant that",
			p.spec.AzureCredentialSecret, text.List(lacking, len(lacking))))
	}
	for _, lock := range p.Facts.Locks {
		inTheWay := func(s Step) bool {
			resource := strings.ToLower(p.ID.String() + "/agentPools/" + s.Pool.Name + "/")
			return strings.HasPrefix(resource, strings.ToLower(lock.Scope)+"/") && (lock.ReadOnly || s.Kind == DeletePool)
		}
		if slices.ContainsFunc(steps, inTheWay) {
			failures = append(failures, fmt.Sprintf("the lock %q on %s forbids a step. Remove it for the update",
				lock.Name, lock.Scope))
		}
	}
	return failures
}

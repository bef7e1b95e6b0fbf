package plan

import (
	"fmt"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/text"
)

// maxSkew is how many minor versions Azure lets a pool lag the control plane.
const maxSkew = 3

// versions is where the control plane and each pool stand after the steps planned so far.
type versions struct {
	controlPlane aks.Version
	pools        map[string]aks.Version
	// together says that a hop takes the pools along.
	together bool
}

// hop is one upgrade of the control plane.
type hop struct {
	to aks.Version
	// withPools is set where Azure only upgrades the cluster as a whole.
	withPools bool
	// unsupported says that it starts from a version that is out of support.
	unsupported bool
}

// planControlPlane plans each hop, and upgrades a pool on the way only when the
// next hop would leave it too far behind. That rolls its nodes the fewest times.
func (p *planner) planControlPlane() versions {
	at := versions{controlPlane: aks.VersionOf(p.Observed.KubernetesVersion), pools: map[string]aks.Version{}}
	for _, pool := range p.Observed.Pools {
		at.pools[pool.Name] = aks.VersionOf(pool.OrchestratorVersion)
	}
	want := aks.VersionOf(p.spec.KubernetesVersion)
	if !p.asks(VersionField) ||
		!p.rises("kubernetesVersion of cluster "+p.label, "", at.controlPlane, want, p.base.KubernetesVersion) {
		return at
	}
	hops := p.hops(at.controlPlane, want)
	if hops == nil {
		at.controlPlane = want // Judge the pools by what was asked for, to report only real problems.
		return at
	}
	for _, h := range hops {
		p.planHop(&at, h)
	}
	return at
}

// rises reports whether want is an upgrade of a pool, or of the cluster for "". A lower version is
// refused, unless it only undoes the update: Azure then stays where it has come to. Taking back
// an upgrade that has failed is refused too: it would undo nothing, and drain again.
func (p *planner) rises(what, pool string, live, want aks.Version, base string) bool {
	write, _ := p.pending(pool)
	halfDone := write.Risk == api.RiskRolls && !write.New && p.Observed.StateOf(pool).Broken()
	switch {
	case !want.Valid() || !want.Below(live):
		return want.Valid() && live.Below(want)
	case want.String() != base, halfDone && write.Version != "":
		p.refuseLowering(what, pool, live, want)
	default:
		p.drift("%s is %s in Azure and %s in the spec", what, live, want)
	}
	return false
}

func (p *planner) planHop(at *versions, h hop) {
	// Microsoft asks for a full upgrade from an unsupported version, and does not say that it refuses less.
	h.withPools = h.withPools || h.unsupported && p.everyPoolRisesTo(h.to)
	step := Step{
		Kind: UpgradeControlPlane, Action: "upgrade the control plane to " + h.to.String(), Risk: api.RiskRolls,
		Cluster:     aks.ClusterEdit{Version: h.to.String(), WithPools: h.withPools},
		Changes:     []api.Change{changed("kubernetesVersion", at.controlPlane.String(), h.to.String())},
		Unsupported: h.unsupported && !h.withPools,
	}
	if h.withPools {
		step.Action = "upgrade the control plane and its node pools to " + h.to.String()
	}
	var catchUp []Step
	for _, pool := range p.Observed.Pools {
		from := at.pools[pool.Name]
		var want aks.Version
		if listed := p.listed(p.replacedBy(pool.Name)); listed != nil {
			want = aks.VersionOf(listed.OrchestratorVersion)
		}
		switch {
		case h.withPools && !pool.Spot:
			if want.Valid() && want.Below(h.to) {
				p.refuse("Azure upgrades cluster %s only together with its node pools, because it is on an auto-upgrade "+
					"channel or out of support. Raise orchestratorVersion of node pool [%s] to %s too",
					p.label, p.replacedBy(pool.Name), p.spec.KubernetesVersion)
			}
			step.Changes = append(step.Changes, changed("node pool ["+pool.Name+"]", from.String(), h.to.String()))
			at.pools[pool.Name] = h.to
		case from.MinorsBehind(h.to) <= maxSkew:
		case !want.Valid() || want.MinorsBehind(h.to) > maxSkew || at.controlPlane.MinorsBehind(h.to) > maxSkew:
			p.refuse("node pool [%s] would be more than %d minor versions behind Kubernetes %s. "+
				"List it with a newer orchestratorVersion, or upgrade or delete it first",
				pool.Name, maxSkew, p.spec.KubernetesVersion)
		default:
			to := at.controlPlane
			if want.Below(to) {
				to = p.poolVersion(pool.Name, want, to)
			}
			catchUp = append(catchUp, upgradePool(pool.Name, from, to))
			at.pools[pool.Name] = to
		}
	}
	p.addUpgrades(catchUp)
	p.add(step)
	at.controlPlane, at.together = h.to, at.together || h.withPools
}

// everyPoolRisesTo reports whether the spec takes all pools to that version anyway.
func (p *planner) everyPoolRisesTo(v aks.Version) bool {
	return !slices.ContainsFunc(p.Observed.Pools, func(pool aks.Pool) bool {
		want := p.listed(pool.Name)
		return pool.Spot || want == nil || aks.VersionOf(want.OrchestratorVersion).Below(v)
	})
}

func upgradePool(name string, from, to aks.Version) Step {
	edit := aks.PoolEdit{NodePool: api.NodePool{Name: name, OrchestratorVersion: to.String()}}
	return poolStep(UpgradePool, "upgrade", api.RiskRolls, edit,
		[]api.Change{changed("orchestratorVersion", from.String(), to.String())})
}

func (p *planner) addUpgrades(steps []Step) {
	if p.Policy.ParallelUpgrades {
		p.add(steps...)
		return
	}
	for _, step := range steps {
		p.add(step)
	}
}

// poolVersion returns the exact version to send for a pool. Azure would take an
// alias as the newest patch, which may be above the control plane's.
func (p *planner) poolVersion(pool string, want, controlPlane aks.Version) aks.Version {
	switch {
	case controlPlane.Below(want):
		p.refuse("%s", incompatible(pool, want, controlPlane))
		if spec := aks.VersionOf(p.spec.KubernetesVersion); spec.Valid() && !spec.Below(want) {
			p.refuse("the spec has kubernetesVersion %s, but that is drift. To ask for it, run aksflow upgrade %s --to %[1]s",
				spec, p.Name)
		}
	case want.MinorsBehind(controlPlane) > maxSkew:
		p.refuse("node pool [%s] at %s would be more than %d minor versions behind the control plane at %s",
			pool, want, maxSkew, controlPlane)
	case want == controlPlane, want.Patch == aks.AnyPatch && want.Compare(controlPlane) == 0:
		return controlPlane
	default:
		if exact, ok := p.offered(want); ok {
			return exact
		}
	}
	return want
}

func incompatible(pool string, want, controlPlane aks.Version) string {
	return fmt.Sprintf("node pool [%s]: Node pool version %s and control plane version %s are incompatible. "+
		"Raise kubernetesVersion too", pool, want, controlPlane)
}

// releases returns the versions that this cluster's support plan covers, oldest first.
func (p *planner) releases() []aks.Release {
	longTerm := p.Observed != nil && p.Observed.LongTermSupport
	if plan := p.askedOfCluster().Text("supportPlan"); plan != "" {
		longTerm = plan == "AKSLongTermSupport"
	}
	usable := keep(p.region().Releases, func(r aks.Release) bool { return r.Standard || r.LongTerm && longTerm })
	slices.SortFunc(usable, func(a, b aks.Release) int {
		return aks.VersionOf(a.Version).Compare(aks.VersionOf(b.Version))
	})
	return usable
}

// supports reports whether Azure offers any patch of that minor version.
func (p *planner) supports(v aks.Version) bool {
	return slices.ContainsFunc(p.releases(), func(r aks.Release) bool {
		return aks.VersionOf(r.Version).Compare(aks.Version{Major: v.Major, Minor: v.Minor, Patch: aks.AnyPatch}) == 0
	})
}

// offered resolves a version to one on offer, and refuses it if there is none.
func (p *planner) offered(want aks.Version) (aks.Version, bool) {
	if p.region().Releases == nil {
		return want, true // Azure will judge.
	}
	var names []string
	var found aks.Version
	for _, r := range p.releases() {
		v := aks.VersionOf(r.Version)
		if v == want || v.Compare(want) == 0 && (!r.Preview || !found.Valid()) {
			found = v
		}
		names = append(names, r.Version)
	}
	if !found.Valid() {
		slices.Reverse(names)
		p.refuse("Kubernetes %s is not offered for cluster %s in region %s. Azure offers %s",
			want, p.label, p.spec.ResourceLocation, text.List(names, 20))
	}
	return found, found.Valid()
}

// hops returns the shortest way to a version, or nil if there is none.
func (p *planner) hops(from, want aks.Version) []hop {
	target, ok := p.offered(want)
	if !ok {
		return nil
	}
	if p.region().Releases == nil {
		switch {
		case from.MinorsBehind(target) <= 1:
			return []hop{{to: target, withPools: p.Observed.AutoUpgrade}}
		case p.Region.ReleasesError != "":
			p.obstruct("upgrading from %s to %s takes several hops, and the region's versions could not be listed: %s",
				from, target, p.Region.ReleasesError)
			p.onlyHarmless = true
		default:
			p.refuse("upgrading from %s to %s takes several hops, and the credential may not list the region's versions. "+
				"Grant it Microsoft.ContainerService/locations/kubernetesVersions/read on the subscription, "+
				"or raise one minor version at a time", from, target)
		}
		return nil
	}
	var path []hop
	for at := from; at.Below(target); {
		next, ok := p.nextHop(at, target)
		if !ok {
			p.refuse("Azure offers no upgrade from Kubernetes %s towards %s in region %s",
				at, target, p.spec.ResourceLocation)
			return nil
		}
		next.withPools = next.withPools || p.Observed.AutoUpgrade
		path, at = append(path, next), next.to
	}
	return path
}

// nextHop returns the longest single upgrade from one version towards the target.
func (p *planner) nextHop(from, target aks.Version) (hop, bool) {
	var listed []string
	if i := slices.IndexFunc(p.region().Releases, func(r aks.Release) bool {
		return r.Version == from.String()
	}); i >= 0 {
		listed = p.region().Releases[i].Upgrades
	}
	var best, oldest aks.Version
	for _, r := range p.releases() {
		v := aks.VersionOf(r.Version)
		if !from.Below(v) || target.Below(v) || r.Preview && v != target {
			continue
		}
		if !oldest.Valid() || v.Minor == oldest.Minor {
			oldest = v
		}
		gap := from.MinorsBehind(v)
		skips := p.Observed.LongTermSupport && gap <= maxSkew
		// A patch that is no longer offered has no list of upgrades of its own.
		if slices.Contains(listed, r.Version) && (gap <= 1 || skips) || listed == nil && gap <= 1 {
			best = v
		}
	}
	supported := p.supports(from)
	if best.Valid() {
		return hop{to: best, unsupported: !supported}, true
	}
	// With nothing in reach, Azure lets a cluster that is out of support jump to
	// the oldest supported version, as a whole.
	return hop{to: oldest, withPools: true}, oldest.Valid() && !supported
}

package plan

import (
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/text"
)

// versions is where the control plane and each pool stand after the steps planned so far.
type versions struct {
	controlPlane aks.Version
	pools        map[string]aks.Version
	// lastHop is the control plane's last upgrade, or nil.
	lastHop *Step
	// together says that a hop takes the pools along.
	together bool
}

// planControlPlane plans each hop, and upgrades a pool on the way only when the
// next hop would leave it too far behind. That rolls its nodes the fewest times.
func (d *draft) planControlPlane() {
	from, want := d.Observed.Version(), aks.VersionOf(d.spec.KubernetesVersion)
	d.at = versions{controlPlane: from, pools: map[string]aks.Version{}}
	for _, pool := range d.Observed.Pools {
		d.at.pools[pool.Name] = pool.Version()
	}
	if !d.asks(VersionField) ||
		!d.rises("kubernetesVersion of cluster "+d.label, "", from, want, d.base.KubernetesVersion) {
		return
	}
	hops := d.hops(from, want)
	if hops == nil { // Judge the pools by what was asked for, to report only real problems.
		d.at.controlPlane, d.at.lastHop = want, &Step{Kind: UpgradeControlPlane, Risk: api.RiskRolls}
	}
	for _, hop := range hops {
		d.planHop(hop)
	}
}

// hopFor returns the upgrade that a pool needs before it can run that version, or nil.
func (d *draft) hopFor(v aks.Version) *Step {
	if d.at.together || d.Observed.Version().Below(v) {
		return d.at.lastHop
	}
	return nil
}

// rises reports whether want is an upgrade of a pool, or of the cluster for "". A lower version is
// refused, unless it only undoes the update: Azure then stays where it has come to. Taking back
// an upgrade that has failed is refused too: it would undo nothing, and drain again.
func (d *draft) rises(what, pool string, live, want aks.Version, base string) bool {
	write := d.unfinished(pool)
	halfDone := write.Risk == api.RiskRolls && !write.New && d.Observed.StateOf(pool).Broken()
	switch {
	case !want.Valid() || !want.Below(live):
		return want.Valid() && live.Below(want)
	case want.String() != base, halfDone && write.Version != "":
		d.refuseLowering(what, pool, live, want)
	default:
		d.drift("%s is %s in Azure and %s in the spec", what, live, want)
	}
	return false
}

func (d *draft) planHop(h aks.Hop) {
	at := &d.at
	// Microsoft asks for a full upgrade from an unsupported version, and does not say that it refuses less.
	h.WithPools = h.WithPools || d.Observed.AutoUpgrade || h.Unsupported && d.everyPoolRisesTo(h.To)
	step := &Step{
		Kind: UpgradeControlPlane, Action: "upgrade the control plane to " + h.To.String(), Risk: api.RiskRolls,
		Cluster:     aks.ClusterEdit{Version: h.To.String(), WithPools: h.WithPools},
		Changes:     []api.Change{changed("kubernetesVersion", at.controlPlane.String(), h.To.String())},
		Unsupported: h.Unsupported && !h.WithPools,
	}
	if h.WithPools {
		step.Action = "upgrade the control plane and its node pools to " + h.To.String()
	}
	needs := []*Step{at.lastHop}
	for _, pool := range d.Observed.Pools {
		from := at.pools[pool.Name]
		var want aks.Version
		if listed := d.listed(d.originalOf(pool.Name)); listed != nil {
			want = aks.VersionOf(listed.OrchestratorVersion)
		}
		switch {
		case h.WithPools && !pool.Spot:
			if want.Valid() && want.Below(h.To) {
				d.refuse("Azure upgrades cluster %s only together with its node pools, because it is on an auto-upgrade "+
					"channel or out of support", d.label).
					advise("Raise orchestratorVersion of node pool [%s] to %s too",
						d.originalOf(pool.Name), d.spec.KubernetesVersion)
			}
			step.Changes = append(step.Changes, changed("node pool ["+pool.Name+"]", from.String(), h.To.String()))
			at.pools[pool.Name] = h.To
		case from.MinorsBehind(h.To) <= aks.MaxSkew:
		case !want.Valid() || want.MinorsBehind(h.To) > aks.MaxSkew || at.controlPlane.MinorsBehind(h.To) > aks.MaxSkew:
			d.refuse("node pool [%s] would be more than %d minor versions behind Kubernetes %s",
				pool.Name, aks.MaxSkew, d.spec.KubernetesVersion).
				advise("List it with a newer orchestratorVersion, or upgrade or delete it first")
		default:
			to := at.controlPlane
			if want.Below(to) {
				to = d.poolVersion(pool.Name, want)
			}
			needs = append(needs, d.planPoolUpgrade(pool.Name, to))
		}
	}
	at.lastHop = d.add(onCluster, step, needs...)
	at.controlPlane, at.together = h.To, at.together || h.WithPools
}

// everyPoolRisesTo reports whether the spec takes all pools to that version anyway.
func (sit *situation) everyPoolRisesTo(v aks.Version) bool {
	return !slices.ContainsFunc(sit.Observed.Pools, func(pool aks.Pool) bool {
		want := sit.listed(pool.Name)
		return pool.Spot || want == nil || aks.VersionOf(want.OrchestratorVersion).Below(v)
	})
}

func (d *draft) planPoolUpgrade(name string, to aks.Version) *Step {
	edit := aks.PoolEdit{NodePool: api.NodePool{Name: name, OrchestratorVersion: to.String()}}
	change := changed(VersionName, d.at.pools[name].String(), to.String())
	d.at.pools[name] = to
	return d.add(upgrading, poolStep(UpgradePool, "upgrade", api.RiskRolls, edit, change), d.hopFor(to))
}

// poolVersion returns the exact version to send for a pool. Azure would take an
// alias as the newest patch, which may be above the control plane's.
func (d *draft) poolVersion(pool string, want aks.Version) aks.Version {
	switch controlPlane := d.at.controlPlane; {
	case controlPlane.Below(want):
		d.problems.add(incompatible(pool, want, controlPlane))
		if spec := aks.VersionOf(d.spec.KubernetesVersion); spec.Valid() && !spec.Below(want) {
			d.refuse("the spec has kubernetesVersion %s, but that is drift", spec).
				advise("To ask for it, run aksflow upgrade %s --to %s", d.Name, spec)
		}
	case want.MinorsBehind(controlPlane) > aks.MaxSkew:
		d.refuse("node pool [%s] at %s would be more than %d minor versions behind the control plane at %s",
			pool, want, aks.MaxSkew, controlPlane)
	case want == controlPlane, want.Patch == aks.AnyPatch && want.Compare(controlPlane) == 0:
		return controlPlane
	default:
		if exact, ok := d.offered(want); ok {
			return exact
		}
	}
	return want
}

func incompatible(pool string, want, controlPlane aks.Version) *failure.Failure {
	return failure.Refused("node pool [%s]: Node pool version %s and control plane version %s are incompatible",
		pool, want, controlPlane).Advise("Raise kubernetesVersion too")
}

// catalog has the versions of the support plan that the cluster is to have.
func (c *classification) catalog() aks.Catalog {
	longTerm := c.Observed != nil && c.Observed.LongTermSupport
	if plan := c.askedOfCluster().Text("supportPlan"); plan != "" {
		longTerm = plan == "AKSLongTermSupport"
	}
	return aks.CatalogOf(c.azure.ReadRegion(), c.Observed, longTerm)
}

// offered resolves a version to one on offer, and refuses it if there is none.
func (d *draft) offered(want aks.Version) (aks.Version, bool) {
	catalog := d.catalog()
	if !catalog.Known() {
		return want, true // Azure will judge.
	}
	found := catalog.Resolve(want)
	if !found.Valid() {
		d.refuse("Kubernetes %s is not offered for cluster %s in region %s. Azure offers %s",
			want, d.label, d.spec.ResourceLocation, text.List(catalog.Names(), 20))
	}
	return found, found.Valid()
}

// hops returns the shortest way to a version, or nil if there is none.
func (d *draft) hops(from, want aks.Version) (path []aks.Hop) {
	target, ok := d.offered(want)
	catalog, unlisted := d.catalog(), d.azure.ReadRegion().ReleasesError
	switch {
	case !ok:
	case catalog.Known():
		for at := from; at.Below(target); at = path[len(path)-1].To {
			next, ok := catalog.NextHop(at, target)
			if !ok {
				d.refuse("Azure offers no upgrade from Kubernetes %s towards %s in region %s",
					at, target, d.spec.ResourceLocation)
				return nil
			}
			path = append(path, next)
		}
	case from.MinorsBehind(target) <= 1:
		return []aks.Hop{{To: target}}
	case unlisted != "":
		d.obstruct("upgrading from %s to %s takes several hops, and the region's versions could not be listed: %s",
			from, target, unlisted)
		d.onlyHarmless = true
	default:
		d.refuse("upgrading from %s to %s takes several hops, and the credential may not list the region's versions",
			from, target).
			advise("Grant it Microsoft.ContainerService/locations/kubernetesVersions/read on the subscription, " +
				"or raise one minor version at a time")
	}
	return path
}

// refuseLowering says what to do instead.
func (d *draft) refuseLowering(what, pool string, live, want aks.Version) {
	refusal := d.refuse("%s cannot be lowered from %s to %s: Azure does not downgrade", what, live, want)
	if d.Observed.StateOf(pool).Broken() {
		refusal.Reason += ", and the failed upgrade has already begun"
	}
	if pool != "" {
		refusal.advise("For a pool's last version, Azure may offer a rollback: see aksflow rollback %s --pool %s",
			d.Name, d.originalOf(pool))
	}
}

package edit

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/status"
)

func (s Set) changeVersions(ctx context.Context, p *Proposal) error {
	if err := s.followChannels(ctx, p); err != nil {
		return err
	}
	if s.KubernetesVersion != "" && !s.floats(s.KubernetesVersion) {
		version, err := p.exactVersion(ctx, s.KubernetesVersion, s.tried)
		if err != nil {
			return err
		}
		s.raise(p, plan.VersionField, &p.after.KubernetesVersion, p.live.KubernetesVersion, version)
		s.raisePools(p, version, func(*api.NodePool) bool { return !s.ControlPlaneOnly })
	}
	for _, change := range s.Pools {
		if version := change.Set.KubernetesVersion; version != "" && !s.floats(version) {
			s.raisePools(p, p.poolVersion(version), change.Match.Matches)
		}
	}
	return nil
}

// floats reports whether what is asked for stands for another version in each cluster.
func (s Set) floats(asked string) bool { return aks.IsChannel(asked) || s.standing && asked != "" }

// followChannels raises what is asked to follow a channel, or to have at least some version.
func (s Set) followChannels(ctx context.Context, p *Proposal) error {
	floats := func(change v1alpha1.PoolChange) bool { return s.floats(change.Set.KubernetesVersion) }
	if !s.floats(s.KubernetesVersion) && !slices.ContainsFunc(s.Pools, floats) {
		return nil
	} else if p.live.KubernetesVersion == "" {
		return failure.Refused("the cluster does not exist in Azure, so there is no version to raise")
	}
	catalog, err := p.catalog(ctx)
	if err != nil {
		return err
	}
	controlPlane := p.live.KubernetesVersion
	if s.floats(s.KubernetesVersion) {
		controlPlane, err = catalog.Aim(s.KubernetesVersion, controlPlane, s.tried)
		if err != nil {
			p.lack("the version stays, because %v", err)
			return nil
		}
		s.raise(p, plan.VersionField, &p.after.KubernetesVersion, p.live.KubernetesVersion, controlPlane)
	}
	for _, pool := range p.live.Pools {
		if asked := s.VersionFor(&pool.NodePool); s.floats(asked) {
			s.raisePools(p, catalog.AimPool(asked, pool.OrchestratorVersion, controlPlane, s.tried),
				func(listed *api.NodePool) bool { return listed.Name == pool.Name })
		}
	}
	return nil
}

func (p *Proposal) catalog(ctx context.Context) (aks.Catalog, error) {
	az, _, err := p.editor.Connect(ctx, p.withCredential())
	if err != nil {
		return aks.Catalog{}, err
	}
	return aks.CatalogOf(az.Region(ctx, p.live.ResourceLocation, time.Minute), p.live, p.live.LongTermSupport), nil
}

// poolVersion reads the control plane's minor version as its patch, since no pool may have a later one.
func (p *Proposal) poolVersion(written string) string {
	for _, version := range []string{p.after.KubernetesVersion, p.live.KubernetesVersion} {
		if strings.HasPrefix(version, written+".") && !aks.Rises(version, p.live.KubernetesVersion) {
			return version
		}
	}
	return written
}

// exactVersion returns the patch that an alias such as 1.33 stands for: the newest that an earlier stage of a rollout
// runs, or else the newest on offer. It leaves the alias alone where a run would get that patch by itself.
// In a spec, an alias is met by any of its patches.
func (p *Proposal) exactVersion(ctx context.Context, written string, tried []string) (string, error) {
	alias := aks.VersionOf(written)
	isPatch := func(version string) bool { return aks.VersionOf(version).Compare(alias) == 0 }
	running := collect.Filter(append(p.live.Seen().NodeVersions, p.live.KubernetesVersion), isPatch)
	if asked := p.before.KubernetesVersion; isPatch(asked) && aks.VersionOf(asked).Patch != aks.AnyPatch {
		running = append(running, asked) // It may be on its way to Azure.
	}
	if alias.Patch != aks.AnyPatch || p.live.KubernetesVersion == "" || len(running)+len(tried) == 0 {
		return written, nil
	}
	catalog, err := p.catalog(ctx)
	if err != nil {
		return "", err
	}
	patches := collect.Filter(tried, func(version string) bool {
		return isPatch(version) && (!catalog.Known() || catalog.Resolve(aks.VersionOf(version)).Valid())
	})
	switch newest := catalog.Resolve(alias); {
	case patches != nil:
	case newest.Valid():
		patches = []string{newest.String()}
	case !catalog.Known() && running != nil:
		return "", failure.Refused("the newest patch of %s is not known, since Azure has not listed the region's versions",
			written).Advise("Name the patch, such as %s", slices.MaxFunc(running, aks.OrderVersions))
	default:
		return written, nil
	}
	if isPatch(p.live.KubernetesVersion) { // The pools are to catch up with a control plane that is ahead.
		patches = append(patches, p.live.KubernetesVersion)
	}
	return slices.MaxFunc(patches, aks.OrderVersions), nil
}

// raise brings the version of the control plane or of one pool up to another.
func (s Set) raise(p *Proposal, field api.Field, version *string, running, to string) {
	// Azure shows a version from the start of its upgrade, whose end must be awaited, whoever began it.
	underWay := running == to && p.live.StateOf(plan.PoolOf(field)) == aks.Upgrading
	if !aks.Rises(running, to) && !underWay {
		return
	}
	p.named = append(p.named, field)
	// A later version in the spec stays if it is on its way, but not if it is drift, which nobody has asked for.
	sameMinor := aks.VersionOf(*version).Compare(aks.VersionOf(to)) == 0 // One of them may name no patch.
	if *version == "" || sameMinor || aks.Rises(*version, to) || slices.Contains(s.drifted, field) {
		*version = to
	}
	p.gets = collect.Union(p.gets, []string{to})
}

func (s Set) raisePools(p *Proposal, to string, chosen func(*api.NodePool) bool) {
	p.listPools(func(pool *aks.Pool) bool { return chosen(&pool.NodePool) && aks.Rises(pool.OrchestratorVersion, to) })
	for i := range p.after.NodePools {
		want := &p.after.NodePools[i]
		if !chosen(want) || p.vanished(want.Name) {
			continue
		}
		running := p.live.VersionOf(want.Name)
		if p.goesBack(want, running) && aks.Rises(want.OrchestratorVersion, to) {
			want.OrchestratorVersion = running
			p.note("the rollback of node pool [%s] is called off", want.Name)
		}
		s.raise(p, plan.PoolField(want.Name, plan.VersionName), &want.OrchestratorVersion, running, to)
	}
}

// goesBack reports whether a pool is waiting to be rolled back from the version that it runs.
func (p *Proposal) goesBack(want *api.NodePool, running string) bool {
	return aks.Rises(want.OrchestratorVersion, running) &&
		slices.ContainsFunc(p.config.Policy().Rollbacks, func(r policy.Rollback) bool {
			return r.Pool == want.Name && !record.UsedUp(&p.config.Record, r)
		})
}

// newImages returns the latest image of each pool that the change asks one for, and that lacks it.
// It goes beyond the plan, in which a pool has no step of its own if it is stopped, or is to be upgraded.
func (p *Proposal) newImages(ctx context.Context, c *v1alpha1.Change) (images []string) {
	if !p.Ready() || !c.AsksForImages() {
		return nil
	}
	az, id, err := p.editor.Connect(ctx, p.withCredential())
	for _, pool := range p.live.Pools {
		step := collect.Find(p.Steps, func(s status.Step) bool {
			return s.Kind == plan.UpgradeNodeImage && s.Pool == pool.Name
		})
		switch {
		case !c.AsksForImage(&pool.NodePool):
		case step != nil:
			images = append(images, step.Changes[0].To)
		case err == nil && (len(p.Steps) > 0 || pool.Stopped || pool.State != aks.Succeeded):
			var offer aks.PoolOffer
			err = p.editor.Azure.OutwaitThrottling(ctx, func() (err error) {
				offer, err = az.PoolOffer(ctx, id, pool.Name)
				return err
			})
			if err == nil && !strings.EqualFold(offer.LatestImage, pool.NodeImage) {
				images = append(images, cmp.Or(offer.LatestImage, "the latest"))
			}
		}
	}
	if err != nil {
		p.fail(err)
	}
	return images
}

package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/record"
)

// rollbackTime is how long after an upgrade Azure takes a pool back.
const rollbackTime = 7 * 24 * time.Hour

// RollbackTarget returns the version to which Azure would take the pool back, or why there is none.
func RollbackTarget(in Input, pool string) (aks.EarlierVersion, error) {
	c := classify(survey(in, in.Readings))
	live := c.Observed.Pool(pool)
	if live == nil {
		return aks.EarlierVersion{}, failure.Refused("node pool [%s] does not exist in Azure", pool)
	}
	earlier, whyNot := c.earlierVersion(live, aks.Version{}, c.Observed.Version())
	if whyNot != "" {
		return earlier, failure.Refused("node pool [%s] cannot be rolled back: %s", pool, whyNot)
	}
	return earlier, nil
}

// earlierVersion finds the wanted version among those that the pool has run, or the last of them if none is wanted.
func (c *classification) earlierVersion(
	live *aks.Pool, want, controlPlane aks.Version,
) (_ aks.EarlierVersion, whyNot string) {
	lower := keep(c.azure.ReadEarlier(live.Name), func(e aks.EarlierVersion) bool {
		olderImage := aks.VersionOf(e.Version) == live.Version() && e.NodeImage != "" && e.NodeImage != live.NodeImage
		return aks.VersionOf(e.Version).Below(live.Version()) || olderImage
	})
	slices.SortStableFunc(lower, func(a, b aks.EarlierVersion) int { return b.Until.Compare(a.Until) })
	i := slices.IndexFunc(lower, func(e aks.EarlierVersion) bool {
		return !want.Valid() || aks.VersionOf(e.Version).Compare(want) == 0
	})
	switch catalog := c.catalog(); {
	case c.Observed.AutoUpgrade:
		whyNot = "Azure rolls no pool back while the cluster is on an auto-upgrade channel. Turn the channel off first"
	case len(lower) == 0 && live.State.Broken():
		whyNot = "Azure offers no earlier version for it. It may offer one only after the upgrade has finished, " +
			"which a retry does"
	case len(lower) == 0:
		whyNot = "Azure offers no earlier version for it. It offers the last one for 7 days after an upgrade"
	case i < 0:
		whyNot = fmt.Sprintf("Azure offers only %s, not %s", lower[0].Version, want)
	case !lower[i].Until.IsZero() && c.Now.Sub(lower[i].Until) > rollbackTime:
		whyNot = fmt.Sprintf("it left %s on %s, and Azure goes back only within 7 days",
			lower[i].Version, lower[i].Until.Format("2 Jan 2006"))
	case aks.VersionOf(lower[i].Version).MinorsBehind(controlPlane) > aks.MaxSkew:
		whyNot = fmt.Sprintf("%s is more than %d minor versions behind the control plane at %s, which cannot go back",
			lower[i].Version, aks.MaxSkew, controlPlane)
	case catalog.Known() && !catalog.Supports(aks.VersionOf(lower[i].Version)):
		whyNot = fmt.Sprintf("Azure no longer supports Kubernetes %s", lower[i].Version)
	default:
		return lower[i], ""
	}
	return aks.EarlierVersion{}, whyNot
}

// planRollback plans the lowering of the pool's version, if the rollback annotation
// allows it. The rest of the draft then sees the pool as it will be afterwards.
func (p *poolDraft) planRollback() {
	live, to := p.live, aks.VersionOf(p.want.OrchestratorVersion)
	// After an upgrade from elsewhere, the spec has the earlier version with no edit.
	listed := aks.VersionOf(cmp.Or(p.listed(p.name), &p.want).OrchestratorVersion)
	entry := collect.Find(p.Policy.Rollbacks, func(r policy.Rollback) bool {
		lowers := r.Image == "" && aks.VersionOf(r.Version) == listed && listed.Below(live.Version())
		reimages := r.Image != "" && r.Image != live.NodeImage && aks.VersionOf(r.Version) == live.Version() &&
			!live.Version().Below(to)
		return r.Pool == p.name && (lowers || reimages) && !record.UsedUp(&p.Record, r)
	})
	if live.Name != p.name || entry == nil {
		return
	}
	to = aks.VersionOf(entry.Version)
	p.live = new(*live)
	p.live.OrchestratorVersion, p.at.pools[p.name] = to.String(), to
	if live.State.Busy() {
		p.obstruct("node pool [%s] is %s in Azure, and is rolled back when that has ended", p.name, live.State).
			advise("If it is stuck, run aksflow abort %s", p.Name)
		p.onlyHarmless = true
		return
	}
	earlier, whyNot := p.earlierVersion(live, to, p.at.controlPlane)
	if whyNot == "" && entry.Image != "" && entry.Image != earlier.NodeImage {
		whyNot = fmt.Sprintf("Azure offers only the image %s, not %s", earlier.NodeImage, entry.Image)
	}
	if whyNot != "" {
		p.refuse("node pool [%s] cannot be rolled back: %s", p.name, whyNot)
	}
	edit := aks.PoolEdit{
		NodePool: api.NodePool{Name: p.name, OrchestratorVersion: earlier.Version}, NodeImage: earlier.NodeImage,
	}
	p.rollback = p.add(rollingBack, poolStep(RollBackPool, "roll back", api.RiskRolls, edit,
		changed(VersionName, live.OrchestratorVersion, earlier.Version)))
	p.live.State = aks.Succeeded
	if entry.Image != "" {
		p.rollback.Changes = []api.Change{changed(ImageName, live.NodeImage, entry.Image)}
	} else if earlier.NodeImage != "" {
		p.rollback.Changes = append(p.rollback.Changes, added(ImageName, earlier.NodeImage))
	}
	if p.Observed.NodeOSUpgrade {
		p.warn(fmt.Sprintf("the cluster is on a node OS upgrade channel, so the image of node pool [%s] may not go back",
			p.name))
	}
	// Whoever takes one pool back does not want the same upgrade to start on the next.
	if p.pending(p.name) && p.Policy.Holds(p.unfinished(p.name).Risk) || p.raisesAnother(p.name) {
		record.Halt(&p.Record, api.HaltRolledBack)
		record.Grant(&p.Record, p.name)
	}
}

// raisesAnother reports whether the update has yet to upgrade the control plane or another pool.
func (c *classification) raisesAnother(pool string) bool {
	return slices.ContainsFunc(c.edits.UnsortedList(), func(field api.Field) bool {
		path := pathOf(field)
		return path.isVersion() && path.pool != pool && c.live[field] != "" &&
			aks.Rises(Show(c.live[field]), Show(c.values[field]))
	})
}

package plan

import (
	"fmt"
	"slices"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/record"
)

// rollbackTime is how long after an upgrade Azure takes a pool back.
const rollbackTime = 7 * 24 * time.Hour

// RollbackTarget returns the version to which Azure would take the pool back, or why there is none.
func RollbackTarget(in Input, pool string) (aks.EarlierVersion, error) {
	p := newPlanner(in)
	live := p.Observed.Pool(pool)
	if live == nil {
		return aks.EarlierVersion{}, failure.Refused("node pool [%s] does not exist in Azure", pool)
	}
	earlier, whyNot := p.earlierVersion(live, aks.Version{}, aks.VersionOf(p.Observed.KubernetesVersion))
	if whyNot != "" {
		return earlier, failure.Refused("node pool [%s] cannot be rolled back: %s", pool, whyNot)
	}
	return earlier, nil
}

// earlierVersion finds the wanted version among those that the pool has run, or the last of them if none is wanted.
func (p *planner) earlierVersion(live *aks.Pool, want, controlPlane aks.Version) (_ aks.EarlierVersion, whyNot string) {
	p.need.Earlier = append(p.need.Earlier, live.Name)
	lower := keep(p.Earlier[live.Name], func(e aks.EarlierVersion) bool {
		return aks.VersionOf(e.Version).Below(aks.VersionOf(live.OrchestratorVersion))
	})
	slices.SortStableFunc(lower, func(a, b aks.EarlierVersion) int { return b.Until.Compare(a.Until) })
	i := slices.IndexFunc(lower, func(e aks.EarlierVersion) bool {
		return !want.Valid() || aks.VersionOf(e.Version).Compare(want) == 0
	})
	supported := p.region().Releases == nil || i >= 0 && p.supports(aks.VersionOf(lower[i].Version))
	switch {
	case p.Observed.AutoUpgrade:
		whyNot = "Azure rolls no pool back while the cluster is on an auto-upgrade channel. Turn the channel off first"
	case len(lower) == 0 && live.State.Broken():
		whyNot = "Azure offers no earlier version for it. It may offer one only after the upgrade has finished, " +
			"which a retry does"
	case len(lower) == 0:
		whyNot = "Azure offers no earlier version for it. It offers the last one for 7 days after an upgrade"
	case i < 0:
		whyNot = fmt.Sprintf("Azure offers only %s, not %s", lower[0].Version, want)
	case !lower[i].Until.IsZero() && p.Now.Sub(lower[i].Until) > rollbackTime:
		whyNot = fmt.Sprintf("it left %s on %s, and Azure goes back only within 7 days",
			lower[i].Version, lower[i].Until.Format("2 Jan 2006"))
	case aks.VersionOf(lower[i].Version).MinorsBehind(controlPlane) > maxSkew:
		whyNot = fmt.Sprintf("%s is more than %d minor versions behind the control plane at %s, which cannot go back",
			lower[i].Version, maxSkew, controlPlane)
	case !supported:
		whyNot = fmt.Sprintf("Azure no longer supports Kubernetes %s", lower[i].Version)
	default:
		return lower[i], ""
	}
	return aks.EarlierVersion{}, whyNot
}

// planRollback plans the lowering of a pool's version, if the rollback annotation
// allows it. It returns the pool as it will be afterwards.
func (p *planner) planRollback(s *poolStages, want api.NodePool, live *aks.Pool, at versions) *aks.Pool {
	to := aks.VersionOf(want.OrchestratorVersion)
	allows := func(r policy.Rollback) bool {
		return r.Pool == want.Name && aks.VersionOf(r.Version) == to && !slices.Contains(p.Record.RolledBack, r.String())
	}
	if live.Name != want.Name || !to.Below(aks.VersionOf(live.OrchestratorVersion)) ||
		!slices.ContainsFunc(p.Policy.Rollbacks, allows) {
		return live
	}
	after := *live
	after.OrchestratorVersion, at.pools[live.Name] = to.String(), to
	if live.State.Busy() {
		p.obstruct(
			"node pool [%s] is %s in Azure, and is rolled back when that has ended. If it is stuck, run aksflow abort %s",
			live.Name, live.State, p.Name)
		p.onlyHarmless = true
		return &after
	}
	earlier, whyNot := p.earlierVersion(live, to, at.controlPlane)
	if whyNot != "" {
		p.refuse("node pool [%s] cannot be rolled back: %s", live.Name, whyNot)
	}
	edit := aks.PoolEdit{
		NodePool: api.NodePool{Name: live.Name, OrchestratorVersion: earlier.Version}, NodeImage: earlier.NodeImage,
	}
	step := poolStep(RollBackPool, "roll back", api.RiskRolls, edit, []api.Change{
		changed("orchestratorVersion", live.OrchestratorVersion, earlier.Version),
	})
	if earlier.NodeImage != "" {
		step.Changes = append(step.Changes, api.Change{Field: "nodeImageVersion", To: earlier.NodeImage})
	}
	if p.Observed.NodeOSUpgrade {
		p.report.Notes = append(p.report.Notes,
			fmt.Sprintf("the cluster is on a node OS upgrade channel, so the image of node pool [%s] may not go back with "+
				"its version", live.Name))
	}
	// Whoever takes one pool back does not want the same upgrade to start on the next.
	if w, unfinished := p.pending(live.Name); unfinished && p.Policy.Holds(w.Risk) || p.raisesAnother(live.Name) {
		record.Halt(&p.record, api.HaltRolledBack)
		record.Grant(&p.record, live.Name)
	}
	step.rollsBack, after.State = true, aks.Succeeded
	s.back = append(s.back, step)
	return &after
}

// raisesAnother reports whether the update has yet to upgrade the control plane or another pool.
func (p *planner) raisesAnother(pool string) bool {
	return slices.ContainsFunc(p.edits.UnsortedList(), func(field api.Field) bool {
		path := pathOf(field)
		return path.isVersion() && path.pool != pool && p.live[field] != "" &&
			aks.Rises(show(p.live[field]), show(p.values[field]))
	})
}

// followRollbacks makes a pool's harmless changes wait for its rollback, since they would resume a failed upgrade.
func (s *poolStages) followRollbacks() {
	for _, steps := range [][]Step{s.grow, s.change, s.shrink} {
		for i := range steps {
			if slices.ContainsFunc(s.back, func(back Step) bool { return back.Pool.Name == steps[i].Pool.Name }) {
				steps[i].dependent, steps[i].rollsBack = true, true
			}
		}
	}
}

// useUpRollbacks notes the entries of the annotation that have done their work,
// so that a stale form cannot roll the pool back again after its next upgrade.
func (in *Input) useUpRollbacks() {
	var used []string
	for _, entry := range in.Policy.Rollbacks {
		live, want := in.Observed.Pool(entry.Pool), FindPool(in.Spec.NodePools, entry.Pool)
		at := func(v string) bool { return aks.VersionOf(v).Compare(aks.VersionOf(entry.Version)) == 0 }
		done := live != nil && want != nil && live.State == aks.Succeeded && at(live.OrchestratorVersion) &&
			at(want.OrchestratorVersion)
		if done || slices.Contains(in.Record.RolledBack, entry.String()) {
			used = append(used, entry.String())
		}
	}
	if in.Mistake == "" { // Otherwise entries may be missing.
		in.Record.RolledBack = sortedSet(used)
	}
}

// refuseLowering says what to do instead.
func (p *planner) refuseLowering(what, pool string, live, want aks.Version) {
	refusal := fmt.Sprintf("%s cannot be lowered from %s to %s: Azure does not downgrade", what, live, want)
	if p.Observed.StateOf(pool).Broken() {
		refusal += ", and the failed upgrade has already begun"
	}
	if pool != "" {
		refusal += fmt.Sprintf(". For a pool's last version, Azure may offer a rollback: see aksflow rollback %s --pool %s",
			p.Name, pool)
	}
	p.refuse("%s", refusal)
}

package edit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/record"
)

// Rollback lowers each pool's version in the spec to the one that Azure offers as its way back.
// If a pool's last upgrade was only of its node image, that image goes back.
type Rollback struct{ Pools []string }

func (r Rollback) draft(ctx context.Context, p *Proposal) error {
	if err := p.checkEditable(ctx); err != nil {
		return err
	}
	problems, err := p.rollBack(ctx, r.Pools, true)
	if err != nil {
		return err
	} else if problems != nil {
		return failure.Refused("%s", strings.Join(problems, "; "))
	}
	p.endUpgrade()
	p.note("the control plane stays at %s, since Azure cannot take it back", p.live.KubernetesVersion)
	return nil
}

// rollBack lowers the pools that can go back, and says why each other cannot.
func (p *Proposal) rollBack(ctx context.Context, pools []string, orImages bool) (problems []string, _ error) {
	in, err := p.editor.ForRollback(ctx, p.config, slices.Clone(pools)...)
	if err != nil {
		return nil, err
	} else if in.Observed == nil {
		return nil, failure.Refused("the cluster does not exist in Azure")
	}
	p.live = in.Observed
	entries := slices.DeleteFunc(record.OpenRollbacks(&in.Record, in.Policy.Rollbacks), func(r policy.Rollback) bool {
		return slices.Contains(pools, r.Pool)
	})
	for _, pool := range pools {
		entry, err := p.lower(in, pool, orImages)
		if err != nil {
			problems = append(problems, err.Error())
		} else if entry != nil {
			entries = append(entries, *entry)
		}
	}
	if len(entries) > 0 {
		p.besideSpec()[api.AnnotationRollback] = policy.JoinRollbacks(entries)
	}
	return problems, nil
}

// lower edits one pool of the spec.
// It returns the entry for the rollback annotation, or nil if the pool's upgrade had not begun.
func (p *Proposal) lower(in plan.Input, pool string, orImage bool) (*policy.Rollback, error) {
	live := in.Observed.Pool(pool)
	want := plan.FindPool(p.after.NodePools, pool)
	switch {
	case live == nil:
		return nil, fmt.Errorf("the cluster has no node pool [%s] in Azure; it has %s",
			pool, strings.Join(in.Observed.PoolNames(), ", "))
	case want == nil:
		return nil, fmt.Errorf("the spec does not list node pool [%s]. Run aksflow adopt %s %[1]s first", pool, p.Name)
	case live.State.Busy():
		return nil, fmt.Errorf("node pool [%s] is %s in Azure. Wait for that to end, or run aksflow abort %s first",
			pool, live.State, p.Name)
	}
	if live.State == aks.Succeeded && aks.Rises(live.OrchestratorVersion, want.OrchestratorVersion) {
		want.OrchestratorVersion = live.OrchestratorVersion
		p.note("node pool [%s] still runs %s, so only the spec goes back",
			pool, cmp.Or(live.Running, live.OrchestratorVersion))
		return nil, nil
	}
	earlier, err := plan.RollbackTarget(in, pool)
	if err != nil {
		return nil, err
	}
	entry := &policy.Rollback{Pool: pool, Version: earlier.Version}
	switch {
	case aks.Rises(earlier.Version, live.OrchestratorVersion):
		want.OrchestratorVersion = earlier.Version
	case orImage:
		entry.Image = earlier.NodeImage
	default:
		return nil, fmt.Errorf("node pool [%s] has got a newer image since, and Azure offers no earlier version for it",
			pool)
	}
	for n := 2; record.UsedUp(&in.Record, *entry); n++ {
		entry.Mark = strconv.Itoa(n)
	}
	return entry, nil
}

// endUpgrade takes the versions that Azure has yet to get out of the spec, so that going back raises none.
// A failed pool's stays, since an edit of that pool would drain it again.
func (p *Proposal) endUpgrade() {
	if aks.Rises(p.live.KubernetesVersion, p.after.KubernetesVersion) {
		p.after.KubernetesVersion = p.live.KubernetesVersion
	}
	for i := range p.after.NodePools {
		want := &p.after.NodePools[i]
		if live := p.live.Pool(want.Name); live != nil && !live.State.Broken() &&
			aks.Rises(live.OrchestratorVersion, want.OrchestratorVersion) {
			want.OrchestratorVersion = live.OrchestratorVersion
			p.note("node pool [%s] stays at %s, and the rest of its upgrade is called off",
				want.Name, live.OrchestratorVersion)
		}
	}
}

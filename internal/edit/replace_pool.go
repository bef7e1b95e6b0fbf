package edit

import (
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/settings"
)

// ReplacePool lists a changed copy of a pool in its place, and asks that the old one be kept for a while.
type ReplacePool struct {
	Pool, With string
	// KubernetesVersion, VMSize and Count are the old pool's unless they are set.
	KubernetesVersion, VMSize string
	Count                     *int64
	// Soak is how long the old pool is kept. If it is nil, that is until an approval.
	Soak *time.Duration
}

func (r ReplacePool) draft(ctx context.Context, p *Proposal) error {
	if err := p.startEdit(ctx); err != nil {
		return err
	}
	if entry := record.ReplacementOf(&p.config.Record, r.Pool); entry != nil && entry.With == r.With && p.lists(r.With) {
		copied := plan.FindPool(p.after.NodePools, r.With)
		if !ptr.Equal(entry.SoakSeconds, r.soakSeconds()) || r.VMSize != "" &&
			!strings.EqualFold(r.VMSize, copied.VMSize) ||
			!strings.HasPrefix(copied.OrchestratorVersion, r.KubernetesVersion) {
			return failure.Refused("node pool [%s] is being replaced by [%s] already, with another soak, size or version. "+
				"To change that, run aksflow undo first", r.Pool, r.With)
		}
		p.Needless = "that has been asked for already"
		return nil
	}
	p.listPools(func(*aks.Pool) bool { return p.after.NodePools == nil })
	if err := r.check(p); err != nil {
		return err
	}
	*plan.FindPool(p.after.NodePools, r.Pool) = *r.copyOf(p, p.live.Pool(r.Pool))
	pol := p.config.Policy()
	p.makeChanges(pol.Settings.Difference(pol.Settings.Renamed(r.Pool, r.With)))
	p.askToReplace(api.Replacement{Pool: r.Pool, With: r.With, SoakSeconds: r.soakSeconds()})
	p.note("pods that choose node pool [%s] by its name will not run on [%s]", r.Pool, r.With)
	if _, scheduled := pol.Power[r.Pool]; scheduled || slices.Contains(pol.PoolOrder.Named(), r.Pool) {
		p.note("%s or %s names node pool [%s], so give it the new name", api.AnnotationPower, api.AnnotationPoolOrder,
			r.Pool)
	}
	return nil
}

func (r ReplacePool) soakSeconds() *int64 {
	if r.Soak == nil {
		return nil
	}
	return new(int64(r.Soak.Seconds()))
}

func (r ReplacePool) check(p *Proposal) error {
	rec, old := &p.config.Record, p.live.Pool(r.Pool)
	involved := func(entry api.Replacement) bool { return entry.With == r.Pool || entry.Pool == r.Pool }
	switch {
	case old == nil || !p.lists(r.Pool):
		return p.unlisted(r.Pool)
	case p.lists(r.With) || p.live.Pool(r.With) != nil:
		return failure.Refused("the cluster has a node pool [%s] already", r.With)
	case record.Rotating(rec, r.Pool) || slices.ContainsFunc(rec.Replacements, involved):
		return failure.Refused("node pool [%s] is part of a rotation or a replacement that has not ended", r.Pool)
	case record.DeletionFailed(rec, r.Pool):
		return failure.Refused(
			"node pool [%s] cannot be kept for a soak, since its deletion has begun. Add another pool instead", r.Pool)
	case old.State.Busy() || old.Stopped:
		return failure.Refused("node pool [%s] is stopped or busy in Azure. Try again when it runs and is idle", r.Pool)
	case r.Count != nil && ptr.Deref(old.EnableAutoScaling, false):
		return failure.Refused("node pool [%s] autoscales, so a count has no effect", r.Pool)
	}
	return nil
}

// copyOf has no count unless one is asked for, so that the new pool gets the size that the old one has by then.
func (r ReplacePool) copyOf(p *Proposal, old *aks.Pool) *api.NodePool {
	pool := plan.WithoutAzureNames(old.NodePool)
	pool.Name, pool.Count = r.With, r.Count
	if r.KubernetesVersion != "" {
		pool.OrchestratorVersion = p.poolVersion(r.KubernetesVersion)
	}
	if r.VMSize != "" && !strings.EqualFold(r.VMSize, old.VMSize) {
		pool.VMSize = r.VMSize
		if pool.OSDiskType == aks.Ephemeral { // The new size may have no room for it.
			pool.OSDiskType, pool.OSDiskSizeGB = "", nil
		}
	}
	return pool
}

// askToReplace goes with the edit that lists the new pool and drops the old one.
func (p *Proposal) askToReplace(entry api.Replacement) {
	p.request.Replace = append(p.request.Replace, entry)
	plan.Ask(&p.request, plan.PoolField(entry.Pool), p.after.Spec, &settings.Document{})
	plan.Ask(&p.request, plan.PoolField(entry.With), p.after.Spec, &settings.Document{})
}

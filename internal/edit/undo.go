package edit

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
)

// proposeUndo brings back the values from before an edit, which is nil if there was none or it is forgotten.
func (f *Editor) proposeUndo(ctx context.Context, object *api.AKSClusterConfig, e *edit) *Proposal {
	return f.propose(ctx, object, func(ctx context.Context, p *Proposal) error {
		if err := f.editLive(ctx, p); err != nil {
			return err
		} else if e == nil {
			p.Needless = "the rollout did not edit it, or later rollouts have displaced what it kept of that"
			return nil
		}
		now := valuesOf(p.before, p.config.Annotations, p.config.Record.Inherited)
		live := valuesOf(p.azureSpec(), nil, nil)
		var ours []field
		for _, altered := range e.Fields {
			switch {
			case altered.Key == api.AnnotationNodeImage:
				p.cannotUndo("the node images", "Azure offers no earlier one by itself")
			case altered.isRequest(), altered.is(now, altered.Before):
			case altered.is(now, altered.After) &&
				(!altered.drifts(live) || altered.is(live, altered.After) || altered.is(live, altered.earlier())):
				ours = append(ours, altered)
			default:
				p.Notes = append(p.Notes, altered.String()+" has been changed since, and is left as it is")
			}
		}
		for _, name := range e.Lost {
			p.cannotUndo("the setting "+name, "Azure has no way back, or its earlier value is not known")
		}
		if err := cmp.Or(p.restore(ours), f.lowerPools(ctx, p, ours)); err != nil {
			return err
		}
		if slices.ContainsFunc(ours, func(f field) bool { return f.Kind == versionField || f.Kind == poolVersionField }) {
			p.endUpgrade()
		}
		if !p.editsSpec() && len(p.onConfig)+len(p.onRancher) == 0 && p.request.Empty() {
			p.Needless = "there is nothing that can go back"
		}
		return nil
	})
}

func (p *Proposal) cannotUndo(what, why string) {
	p.Notes = append(p.Notes, what+" cannot go back: "+why)
}

func (p *Proposal) restore(fields []field) error {
	change := v1alpha1.Change{Tags: map[string]*string{}}
	rotates := slices.ContainsFunc(fields, func(f field) bool {
		return f.Kind == sizeField || f.Key == api.AnnotationSettings
	})
	for _, f := range fields {
		before, pool := ptr.Deref(f.earlier(), ""), plan.FindPool(p.after.NodePools, f.Key)
		switch {
		case f.Kind == tagField:
			change.Tags[f.Key] = f.earlier()
		case f.Kind == versionField && aks.Rises(before, p.live.KubernetesVersion):
			p.cannotUndo("the control plane", "it stays at "+p.live.KubernetesVersion)
		case f.Kind == versionField:
			p.after.KubernetesVersion = before
		case f.Kind == rangeField && f.Before != nil:
			change.IPRanges.Add = append(change.IPRanges.Add, f.Key)
		case f.Kind == rangeField:
			change.IPRanges.Remove = append(change.IPRanges.Remove, f.Key)
		case f.Kind == poolField && f.Pool != nil:
			p.after.NodePools = append(p.after.NodePools, *f.Pool)
		case f.Kind == poolField:
			p.after.NodePools = slices.DeleteFunc(p.after.NodePools,
				func(pool api.NodePool) bool { return pool.Name == f.Key })
		case f.Kind == sizeField && pool != nil:
			pool.VMSize = before
		case f.Kind == countField && pool != nil:
			count, err := strconv.ParseInt(before, 10, 64)
			if err != nil {
				return failure.Refused("the annotation %s has no earlier count for node pool [%s]", AnnotationEdits, f.Key)
			}
			pool.Count = &count
		case f.Key == api.AnnotationRotation && rotates:
			p.Notes = append(p.Notes, f.String()+" is left as it is, since the way back may need it")
		case f.Kind == annotationField:
			p.onConfig[f.Key] = f.earlier()
		case f.Kind == inheritedField:
			p.onRancher[f.Key] = f.earlier()
		}
	}
	p.changeTags(change.Tags, p.live)
	p.changeIPRanges(change.IPRanges, p.live)
	return nil
}

// lowerPools rolls pools back where Azure offers that, and notes the others.
func (f *Editor) lowerPools(ctx context.Context, p *Proposal, fields []field) error {
	var pools []string
	for _, altered := range fields {
		if altered.Kind == poolVersionField {
			pools = append(pools, altered.Key)
		}
	}
	if pools == nil {
		return nil
	}
	problems, err := f.rollBack(ctx, p, pools)
	p.Notes = append(p.Notes, problems...)
	return err
}

package edit

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/rollout"
)

// rolloutUndo brings back the values from before a rollout's edit.
type rolloutUndo struct{ source rollout.Ref }

func (u rolloutUndo) draft(ctx context.Context, p *Proposal) error {
	if err := p.startEdit(ctx); err != nil {
		return err
	}
	made := editBy(p.config.AKSClusterConfig, u.source.UID)
	if made == nil {
		return u.withoutEarlierValues(ctx, p)
	}
	ours := p.stillStanding(made.Fields)
	for _, name := range made.Lost {
		p.cannotUndo("the setting "+name, "Azure has no way back, or its earlier value is not known")
	}
	if err := cmp.Or(p.restore(ours), p.lowerPools(ctx, ours)); err != nil {
		return err
	}
	if slices.ContainsFunc(ours, func(a alteration) bool { return isVersion(a.field) }) {
		p.endUpgrade()
	}
	if p.after.equal(p.before) && p.request.Empty() {
		p.Needless = "there is nothing that can go back"
	}
	return nil
}

// withoutEarlierValues is for a member that was skipped before its turn, or that has lost what was kept of its edit.
func (u rolloutUndo) withoutEarlierValues(ctx context.Context, p *Proposal) error {
	var source v1alpha1.Rollout
	err := p.editor.Kube.Get(ctx, client.ObjectKey{Namespace: u.source.Namespace, Name: u.source.Name}, &source)
	done := func(s v1alpha1.StageStatus) bool { return slices.Contains(slices.Concat(s.Done, s.Partial), p.Name) }
	p.Needless = "the rollout did not edit it"
	if apierrors.IsNotFound(err) || slices.ContainsFunc(source.Status.Stages, done) {
		p.Needless = "there is nothing that can go back"
		p.lack("its earlier values are no longer in the annotation %s", AnnotationEdits)
	}
	return client.IgnoreNotFound(err)
}

// stillStanding returns the alterations that nobody has changed since, in the spec or in Azure, and notes the others.
func (p *Proposal) stillStanding(all []alteration) (standing []alteration) {
	now, live := p.before.values(), p.azureState().values()
	for _, a := range all {
		changedInAzure := a.drifts(live) && !live.has(a.field, a.After) && !live.has(a.field, a.earlier())
		switch {
		case a.annotation() == api.AnnotationNodeImage:
			p.cannotUndo("the node images", "Azure offers no earlier one by itself")
		case a.isRequest(), now.has(a.field, a.Before):
		case now.has(a.field, a.After) && !changedInAzure, a.annotation() == api.AnnotationSettings:
			standing = append(standing, a)
		default:
			p.lack(changedSince, &a)
		}
	}
	return standing
}

func (p *Proposal) cannotUndo(what, why string) { p.lack("%s cannot go back: %s", what, why) }

const changedSince = "%s has been changed since, and is left as it is"

// restoreSettings takes back each setting of the edit that nobody has changed since.
func (p *Proposal) restoreSettings(a *alteration) {
	on := p.after.onConfig
	if hasShape(a.field, anyOnRancher) {
		on = p.after.onRancher
	}
	if ptr.Equal(on.get(api.AnnotationSettings), a.After) {
		on.set(api.AnnotationSettings, a.earlier()) // With its comments.
		return
	}
	now := settingsIn(on.get(api.AnnotationSettings))
	back, conflicts := now.Rebased(settingsIn(a.After), settingsIn(a.earlier()))
	for _, name := range conflicts {
		p.lack(changedSince, "the setting "+name)
	}
	if now.Difference(back) != nil {
		on.set(api.AnnotationSettings, asYAML(back))
	}
}

func (p *Proposal) restore(all []alteration) error {
	change := v1alpha1.Change{Tags: map[string]*string{}}
	rotates := slices.ContainsFunc(all, func(a alteration) bool {
		return hasShape(a.field, anyPoolSize, anyOther) || a.annotation() == api.AnnotationSettings
	})
	for _, a := range all {
		shape, name := shapeOf(a.field)
		before := ptr.Deref(a.earlier(), "")
		pool := plan.FindPool(p.after.NodePools, name)
		switch {
		case shape == anyTag:
			change.Tags[name] = a.earlier()
		case shape == plan.VersionField && aks.Rises(before, p.live.KubernetesVersion):
			p.cannotUndo("the control plane", "it stays at "+p.live.KubernetesVersion)
		case shape == plan.VersionField:
			p.after.KubernetesVersion = before
		case shape == anyRange && a.Before != nil:
			change.IPRanges.Add = append(change.IPRanges.Add, name)
		case shape == anyRange:
			change.IPRanges.Remove = append(change.IPRanges.Remove, name)
		case shape == anyPool && a.Pool != nil:
			p.after.NodePools = append(p.after.NodePools, *a.Pool)
		case shape == anyPool:
			p.dropPool(name)
		case shape == anyOther:
			plan.SetValue(&p.after.Spec, api.Field(name), before)
		case shape == anyPoolSize && pool != nil:
			pool.VMSize = before
		case shape == anyPoolCount && pool != nil:
			count, err := strconv.ParseInt(before, 10, 64)
			if err != nil {
				return failure.Refused("the annotation %s has no earlier count for node pool [%s]", AnnotationEdits, name)
			}
			pool.Count = &count
		case a.annotation() == api.AnnotationRotation && rotates:
			p.note("%s is left as it is, since the way back may need it", &a)
		case a.annotation() == api.AnnotationSettings:
			p.restoreSettings(&a)
		case shape == anyOnConfig:
			p.after.onConfig.set(name, a.earlier())
		case shape == anyOnRancher:
			p.after.onRancher.set(name, a.earlier())
		}
	}
	p.changeTags(change.Tags)
	p.changeIPRanges(change.IPRanges)
	return nil
}

// lowerPools rolls pools back where Azure offers that, and notes the others.
func (p *Proposal) lowerPools(ctx context.Context, all []alteration) error {
	var pools []string
	for _, a := range all {
		shape, name := shapeOf(a.field)
		switch live := p.live.Pool(name); {
		case shape != anyPoolVersion:
		case live != nil && aks.Rises(ptr.Deref(a.After, ""), live.OrchestratorVersion): // That upgrade is somebody else's.
			p.lack(changedSince, &a)
		default:
			pools = append(pools, name)
		}
	}
	if pools == nil {
		return nil
	}
	problems, err := p.rollBack(ctx, pools, false)
	for _, problem := range problems {
		p.lack("%s", problem)
	}
	return err
}

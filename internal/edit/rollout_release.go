package edit

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/text"
)

// release is the [Change] of a rollout of held steps. Its proposal has the edit that somebody else has made, from the
// spec that last settled, so that the rollout sees if that is taken back. It needs neither Azure nor its credential.
type release struct{ rollout *v1alpha1.Rollout }

func (x release) draft(_ context.Context, p *Proposal) error {
	p.live = &aks.Cluster{}
	now := p.config.Describe()
	hold := now.Held
	switch {
	case hold == nil && now.State.Failed():
		return failure.Refused("%s", now.Problem)
	case hold == nil && !p.config.Settled(): // A run or a pause hides what it holds.
		return errors.New(cmp.Or(now.Reason(), "it is busy with another update"))
	case hold == nil || !hold.NeedsApproval:
		p.Needless = "it no longer holds steps for an approval"
		p.lack("it held no steps any more at its turn, so the rollout has approved none")
		return nil
	}
	p.Steps, p.Size, p.Checks = status.HeldSteps(&hold.Held), hold.Size, hold.Checks
	for _, why := range hold.Why {
		p.note("its steps wait because %s", why)
	}
	if hold.Opens != "" {
		p.note("its steps also wait for its maintenance window or a freeze, until %s", hold.Opens)
	}
	p.rewind()
	approver := x.rollout.Status.Approver
	switch otherPerson := p.config.Policy().OtherPerson; {
	case !rollout.MayApprove(x.rollout, hold.Hash):
		return failure.Refused("its held steps have changed since the rollout began, so they are not approved").
			Advise("Look at them with aksflow approve %s, and skip it in the rollout", p.Name)
	case hold.Unapprovable != "":
		return failure.Refused("%s", hold.Unapprovable)
	case otherPerson && approver == "":
		return failure.Refused("another person must approve its steps, and the rollout does not name one author")
	case otherPerson && slices.Contains(hold.NotBy, approver):
		return failure.Refused("the rollout's author, %s, made an edit of this update, so another person must approve it",
			approver)
	}
	return nil
}

// rewind makes the proposal's earlier state the one that last settled, but for what others may change at any time.
func (p *Proposal) rewind() {
	before := cmp.Or(p.config.Record.Settled, &p.after.Spec).DeepCopy()
	now := plan.Values(p.after.Spec)
	for field := range plan.Values(*before) {
		if now[field] == "" && !plan.IsEntry(field) { // It is left to Azure, and Rancher may fill it in again.
			plan.SetValue(before, field, "")
		}
	}
	for _, pool := range p.after.NodePools {
		if old := plan.FindPool(before.NodePools, pool.Name); old != nil && ptr.Deref(pool.EnableAutoScaling, false) {
			old.Count = pool.Count
		}
	}
	p.before.Spec = *before
	_, digests := plan.Digests(p.config.AKSClusterConfig, p.config.Record.Inherited)
	for prefix, on := range map[string]annotations{"": p.before.onConfig, plan.InheritedPrefix: p.before.onRancher} {
		if name := prefix + api.AnnotationSettings; digests[name] != record.SettledControls(&p.config.Record)[name] {
			delete(on, api.AnnotationSettings) // Only a digest is kept of the earlier settings, so all count as new.
		}
	}
}

func (e *Editor) proposeRelease(ctx context.Context, r *v1alpha1.Rollout, config *api.AKSClusterConfig) *Proposal {
	return e.draft(ctx, config, release{r})
}

// release approves a member's steps in the name of the rollout's author. Changes has the mark that goes with that.
func (e *Editor) release(ctx context.Context, r *v1alpha1.Rollout, m Member, changes patch, allow func() error) error {
	p := e.proposeRelease(ctx, r, m.AKSClusterConfig)
	switch {
	case p.Failure != "":
		return failure.Refused("%s", p.Failure)
	case p.Error != "":
		return p.problem()
	case !p.config.Current() || plan.SpecDigest(p.after.Spec) != plan.SpecDigest(m.Spec):
		return ErrChanged
	}
	if err := cmp.Or(rollout.CheckTried(r, m.Name, versionsIn(p.alterations())), allow()); err != nil {
		return err
	}
	p.remember(r)
	changes[AnnotationEdits] = p.after.onConfig.get(AnnotationEdits)
	if p.Needless == "" {
		reason := "rollout " + r.Name
		if given := r.Annotations[AnnotationReason]; given != "" {
			reason = text.Clip(given, maxReason)
		}
		maps.Copy(changes, approvalBy(r.Status.Approver, m.AKSClusterConfig, p.config.Describe().Held.Hash, reason))
		changes[api.AnnotationRollout] = &r.Name
	}
	err := e.patchConfig(ctx, m.AKSClusterConfig, m.ResourceVersion, changes)
	if apierrors.IsConflict(err) {
		return ErrChanged
	} else if apierrors.IsForbidden(err) {
		return failure.Refused("Kubernetes refuses the approval: %v", err)
	}
	return err
}

// versionsIn returns those that an edit asks for.
func versionsIn(all []alteration) (versions []string) {
	for _, a := range all {
		if isVersion(a.field) && a.After != nil {
			versions = collect.Union(versions, []string{*a.After})
		}
	}
	return versions
}

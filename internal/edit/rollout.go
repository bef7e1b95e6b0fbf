package edit

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/rancher"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/status"
)

// These have a prefix of their own, so that writing them starts no run.
const (
	// AnnotationEdits holds the last rollouts' edits. It is on the config, where a cluster's owner cannot forge it.
	AnnotationEdits = "rollout.aksflow.io/edits"
	// AnnotationMark is written together with the last part of an edit, and so shows that it was made.
	AnnotationMark = "rollout.aksflow.io/mark"

	// AnnotationReason is on a Rollout, and says why its author has started it.
	AnnotationReason = "rollout.aksflow.io/reason"
	// AnnotationConfirmed is on a Rollout, and has the time at which a person confirmed its preview.
	AnnotationConfirmed = "rollout.aksflow.io/confirmed"
)

func markOf(r *v1alpha1.Rollout, retry string) string { return string(r.UID) + "@" + retry }

// ProposeFor plans a rollout's edit of one cluster.
func (e *Editor) ProposeFor(ctx context.Context, r *v1alpha1.Rollout, config *api.AKSClusterConfig) *Proposal {
	if r.Spec.Releases() {
		return e.proposeRelease(ctx, r, config)
	} else if r.Spec.Change != nil {
		return e.Propose(ctx, config, Set{
			Change: r.Spec.Change, Attended: attended(r), standing: r.Spec.Standard != nil,
			tried: rollout.Tried(r, config.Name), allowed: rollout.Allowed(r, config.Name),
		})
	}
	return e.Propose(ctx, config, rolloutUndo{rollout.Ref{
		Namespace: r.Namespace, Name: r.Spec.Undo,
		UID: r.Status.Undoes,
	}})
}

// Attended returns the rollout as one whose preview a person has just confirmed.
func Attended(r *v1alpha1.Rollout) *v1alpha1.Rollout {
	r = r.DeepCopy()
	metav1.SetMetaDataAnnotation(&r.ObjectMeta, AnnotationConfirmed, time.Now().UTC().Format(time.RFC3339))
	return r
}

// clockSkew is how far a person's clock may be from the API server's.
const clockSkew = 5 * time.Minute

// attended compares the time with the creation, so that a saved copy brings no confirmation along.
func attended(r *v1alpha1.Rollout) bool {
	at, err := time.Parse(time.RFC3339, r.Annotations[AnnotationConfirmed])
	return err == nil && (r.CreationTimestamp.IsZero() || r.CreationTimestamp.Sub(at).Abs() < clockSkew)
}

// Member is a config, and the object with its spec, which was read after it.
type Member struct {
	*api.AKSClusterConfig
	Owned *rancher.Owned
}

// ReadMember reads twice if another driver's edit may have come between the two objects.
func (e *Editor) ReadMember(ctx context.Context, key client.ObjectKey) (Member, error) {
	m, err := e.readMember(ctx, key)
	if err != nil {
		return m, err
	}
	id, _, marked := strings.Cut(m.Owned.Annotations()[AnnotationMark], "@")
	if marked && editBy(m.AKSClusterConfig, types.UID(id)) == nil {
		return e.readMember(ctx, key)
	}
	return m, nil
}

func (e *Editor) readMember(ctx context.Context, key client.ObjectKey) (Member, error) {
	m := Member{AKSClusterConfig: &api.AKSClusterConfig{}}
	err := e.Kube.Get(ctx, key, m.AKSClusterConfig)
	if apierrors.IsNotFound(err) || m.DeletionTimestamp != nil {
		return m, failure.Refused("its config has been deleted")
	} else if err == nil {
		m.Owned, err = e.Rancher.Owned(ctx, m.AKSClusterConfig)
	}
	return m, err
}

// Marked reports whether the rollout's edit was made for that retry.
func (m Member) Marked(r *v1alpha1.Rollout, retry string) bool {
	mark := markOf(r, retry)
	return m.Annotations[AnnotationMark] == mark || m.Owned.Annotations()[AnnotationMark] == mark
}

// Check reports whether the rollout has edited the member, how the spec no longer has that edit, and whether it is
// as it was before.
func (m Member) Check(r *v1alpha1.Rollout) (edited bool, overwritten string, reverted bool) {
	made := editBy(m.AKSClusterConfig, r.UID)
	if made == nil {
		return false, "the config no longer has the annotation " + AnnotationEdits +
			", so it may have been replaced by an older copy", false
	}
	now := state{m.Owned.Spec, m.Annotations, m.Owned.Annotations()}.values()
	for _, a := range made.Fields {
		how, back := a.check(now)
		if back {
			return true, how, true
		}
		overwritten = cmp.Or(overwritten, how, a.checkList(&m.Owned.Spec))
	}
	return true, overwritten, false
}

// EditMember makes the rollout's edit, unless it has been made. Allow is asked last. A refusal means that the edit
// cannot be made. After [ErrChanged] the caller reads the member again, since a second driver may have made it.
func (e *Editor) EditMember(
	ctx context.Context, r *v1alpha1.Rollout, m Member, which *v1alpha1.Member, allow func() error,
) error {
	if m.Marked(r, which.Retry) {
		return nil
	}
	if err := e.Rancher.CheckOldOperator(ctx); err != nil { // It would apply the edit, and heed no policy.
		return errors.New(err.Error())
	}
	mark := markOf(r, which.Retry)
	again := patch{AnnotationMark: &mark}
	if now := configs.StatusOf(m.AKSClusterConfig); which.Retry != "" && now.Group() == status.GroupFailed {
		again[api.AnnotationRetry] = &mark
	}
	if which.Failed && e.HasEdit(ctx, r, m) {
		if err := allow(); err != nil {
			return err
		}
		return e.annotate(ctx, m.AKSClusterConfig, again)
	}
	if r.Spec.Releases() {
		return e.release(ctx, r, m, again, allow)
	}
	p := e.ProposeFor(ctx, r, m.AKSClusterConfig)
	switch {
	case p.Needless != "":
		p.after = p.before.clone()
	case p.Failure != "":
		return failure.Refused("nothing was changed, since %s", p.Failure)
	case p.Error != "":
		return p.problem()
	default:
		p.rollout = r.Name
		if err := rollout.CheckTried(r, m.Name, p.gets); err != nil {
			return err
		}
	}
	p.seal = patch{AnnotationMark: &mark}
	p.author = cmp.Or(r.Annotations[api.AnnotationEditedBy], record.UnknownEditor)
	p.remember(r)
	if again[api.AnnotationRetry] != nil {
		p.after.onConfig[api.AnnotationRetry] = mark
	}
	if err := allow(); err != nil {
		return err
	}
	err := withTitle(p.Names, e.write(ctx, p))
	if apierrors.IsForbidden(err) {
		return failure.Refused("Kubernetes refuses the edit: %v", err)
	}
	return err
}

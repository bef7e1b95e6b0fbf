package edit

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/rancher"
	"github.com/aksflow/aksflow/internal/record"
)

// These have a prefix of their own, so that writing them starts no run.
const (
	// AnnotationEdits holds the last rollouts' edits. It is on the config, where a cluster's owner cannot forge it.
	AnnotationEdits = "rollout.aksflow.io/edits"
	// AnnotationMark is written together with the last part of an edit, and so shows that it was made.
	AnnotationMark = "rollout.aksflow.io/mark"

	// AnnotationConfirmed is on a Rollout, and has the time at which a person confirmed its preview.
	AnnotationConfirmed = "rollout.aksflow.io/confirmed"

	// Older edits are dropped beyond either of these, since all annotations share 256 KiB.
	maxEdits, maxEditBytes = 5, 32 << 10
)

// rolloutEdit is what one rollout did to one cluster.
type rolloutEdit struct {
	Rollout types.UID    `json:"rollout"`
	Fields  []alteration `json:"fields,omitempty"`
	// Lost lists the settings that cannot go back.
	Lost []string `json:"lost,omitempty"`
}

// editsOf returns the newest first. Any that cannot be read count as gone, which fails their members.
func editsOf(config *api.AKSClusterConfig) (edits []rolloutEdit) {
	if json.Unmarshal([]byte(config.Annotations[AnnotationEdits]), &edits) != nil {
		return nil
	}
	return edits
}

func editBy(config *api.AKSClusterConfig, id types.UID) *rolloutEdit {
	edits := editsOf(config)
	if i := slices.IndexFunc(edits, func(e rolloutEdit) bool { return e.Rollout == id }); i >= 0 {
		return &edits[i]
	}
	return nil
}

func (e *rolloutEdit) check(now values) (overwritten string, reverted bool) {
	for _, f := range e.Fields {
		how, back := f.check(now)
		if back {
			return how, true
		}
		overwritten = cmp.Or(overwritten, how)
	}
	return overwritten, false
}

func (m Member) values() values {
	return state{m.Owned.Spec, m.Annotations, m.Owned.Annotations()}.values()
}

func markOf(r *v1alpha1.Rollout, retry string) string { return string(r.UID) + "@" + retry }

func (m Member) marked(mark string) bool {
	return m.Annotations[AnnotationMark] == mark || m.Owned.Annotations()[AnnotationMark] == mark
}

// ProposeFor plans a rollout's edit of one cluster.
func (e *Editor) ProposeFor(ctx context.Context, r *v1alpha1.Rollout, config *api.AKSClusterConfig) *Proposal {
	if r.Spec.Change != nil {
		return e.Propose(ctx, config, Set{Change: r.Spec.Change, Attended: attended(r)})
	}
	return e.Propose(ctx, config, undo{r.Status.Undoes})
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
func (m Member) Marked(r *v1alpha1.Rollout, retry string) bool { return m.marked(markOf(r, retry)) }

// Check reports whether the rollout has edited the member, how the spec no longer has that edit, and whether it is
// as it was before.
func (m Member) Check(r *v1alpha1.Rollout) (edited bool, overwritten string, reverted bool) {
	e := editBy(m.AKSClusterConfig, r.UID)
	if e == nil {
		return false, "the config no longer has the annotation " + AnnotationEdits +
			", so it may have been replaced by an older copy", false
	}
	overwritten, reverted = e.check(m.values())
	return true, overwritten, reverted
}

// EditMember makes the rollout's edit, unless it has been made. A refusal means that it cannot be made.
// Allow is asked last.
func (e *Editor) EditMember(
	ctx context.Context, r *v1alpha1.Rollout, m Member, which *v1alpha1.Member, allow func() error,
) error {
	mark := markOf(r, which.Retry)
	if m.marked(mark) {
		return nil
	}
	if err := e.Rancher.CheckOldOperator(ctx); err != nil { // It would apply the edit, and heed no policy.
		return errors.New(err.Error())
	}
	c, err := configs.Open(m.AKSClusterConfig)
	if err != nil {
		return err
	}
	retry := patch{}
	if c.Describe().Failure != "" && which.Retry != "" {
		retry[api.AnnotationRetry] = &mark
	}
	earlier := editBy(m.AKSClusterConfig, r.UID)
	if earlier != nil && which.Failed {
		if overwritten, _ := earlier.check(m.values()); overwritten == "" {
			retry[AnnotationMark] = &mark
			if err := allow(); err != nil {
				return err
			}
			return e.annotate(ctx, m.AKSClusterConfig, retry)
		}
	}
	p := e.ProposeFor(ctx, r, m.AKSClusterConfig)
	if p.Failure != "" && p.Needless == "" {
		return failure.Refused("nothing was changed, since %s", p.Failure)
	} else if p.Error != "" {
		return errors.New(p.Error)
	}
	p.seal = patch{AnnotationMark: &mark}
	if p.Needless == "" {
		p.rollout = r.Name
		p.seal[api.AnnotationRollout] = &r.Name
	} else {
		p.after = p.before.clone()
	}
	p.author, _, _ = strings.Cut(cmp.Or(r.Annotations[api.AnnotationEditedBy], record.UnknownEditor), "\n")
	p.remember(r, earlier)
	if retry[api.AnnotationRetry] != nil {
		p.after.onConfig[api.AnnotationRetry] = mark
	}
	if err := allow(); err != nil {
		return err
	}
	// After ErrChanged the caller begins again, since it may be a second driver that has made the edit.
	err = about(p.Names, e.write(ctx, p))
	if apierrors.IsForbidden(err) {
		return failure.Refused("Kubernetes refuses the edit: %v", err)
	}
	return err
}

// remember adds the edit to what is written on the config.
// An earlier try may have made a part of it, and knows the values before that.
func (p *Proposal) remember(r *v1alpha1.Rollout, earlier *rolloutEdit) {
	made := rolloutEdit{Rollout: r.UID, Fields: p.alterations(), Lost: p.lost}
	if earlier != nil {
		made.Lost = sets.List(sets.New(made.Lost...).Insert(earlier.Lost...))
		for _, old := range earlier.Fields {
			if !alters(made.Fields, old.field) {
				made.Fields = append(made.Fields, old)
			}
		}
	}
	edits := []rolloutEdit{made}
	var size int
	for _, e := range editsOf(p.config.AKSClusterConfig) {
		data, _ := json.Marshal(e) // Plain data cannot fail.
		size += len(data)
		if e.Rollout != r.UID && (e.Rollout == r.Status.Undoes || len(edits) < maxEdits && size < maxEditBytes) {
			edits = append(edits, e)
		}
	}
	data, _ := json.Marshal(edits)
	p.after.onConfig[AnnotationEdits] = string(data)
}

package edit

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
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

// edit is what one rollout did to one cluster.
type edit struct {
	Rollout types.UID `json:"rollout"`
	Fields  []field   `json:"fields,omitempty"`
	// Lost lists the settings that cannot go back.
	Lost []string `json:"lost,omitempty"`
}

// editsOf returns the newest first. Any that cannot be read count as gone, which fails their members.
func editsOf(config *api.AKSClusterConfig) (edits []edit) {
	if json.Unmarshal([]byte(config.Annotations[AnnotationEdits]), &edits) != nil {
		return nil
	}
	return edits
}

func editBy(config *api.AKSClusterConfig, id types.UID) *edit {
	edits := editsOf(config)
	if i := slices.IndexFunc(edits, func(e edit) bool { return e.Rollout == id }); i >= 0 {
		return &edits[i]
	}
	return nil
}

func (e *edit) check(now values) (overwritten string, reverted bool) {
	for _, f := range e.Fields {
		how, back := f.check(now)
		if overwritten = cmp.Or(overwritten, how); back {
			return how, true
		}
	}
	return overwritten, false
}

func (m Member) values() values { return valuesOf(m.Owned.Spec, m.Annotations, m.Owned.Annotations()) }

func markOf(r *v1alpha1.Rollout, retry string) string { return string(r.UID) + "@" + retry }

func (m Member) marked(mark string) bool {
	return m.Annotations[AnnotationMark] == mark || m.Owned.Annotations()[AnnotationMark] == mark
}

// ProposeFor plans a rollout's edit of one cluster.
func (f *Editor) ProposeFor(ctx context.Context, r *v1alpha1.Rollout, config *api.AKSClusterConfig) *Proposal {
	if r.Spec.Change != nil {
		return f.ProposeChange(ctx, config, r.Spec.Change, attended(r))
	}
	return f.proposeUndo(ctx, config, editBy(config, r.Status.Undoes))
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
func (f *Editor) ReadMember(ctx context.Context, key client.ObjectKey) (Member, error) {
	m, err := f.readMember(ctx, key)
	if err != nil {
		return m, err
	}
	id, _, marked := strings.Cut(m.Owned.Annotations()[AnnotationMark], "@")
	if marked && editBy(m.AKSClusterConfig, types.UID(id)) == nil {
		return f.readMember(ctx, key)
	}
	return m, nil
}

func (f *Editor) readMember(ctx context.Context, key client.ObjectKey) (Member, error) {
	m := Member{AKSClusterConfig: &api.AKSClusterConfig{}}
	err := f.Kube.Get(ctx, key, m.AKSClusterConfig)
	if apierrors.IsNotFound(err) || m.DeletionTimestamp != nil {
		return m, failure.Refused("its config has been deleted")
	} else if err == nil {
		m.Owned, err = f.Rancher.Owned(ctx, m.AKSClusterConfig)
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
func (f *Editor) EditMember(
	ctx context.Context, r *v1alpha1.Rollout, m Member, which *v1alpha1.Member, allow func() error,
) error {
	mark := markOf(r, which.Retry)
	if m.marked(mark) {
		return nil
	}
	if err := f.Rancher.CheckOldOperator(ctx); err != nil { // It would apply the edit, and heed no policy.
		return errors.New(err.Error())
	}
	c, err := configs.Open(m.AKSClusterConfig)
	if err != nil {
		return err
	}
	retry := map[string]*string{}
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
			return f.annotateAll(ctx, m.AKSClusterConfig, retry)
		}
	}
	p := f.ProposeFor(ctx, r, m.AKSClusterConfig)
	if p.Failure != "" && p.Needless == "" {
		return failure.Refused("nothing was changed, since %s", p.Failure)
	} else if p.Error != "" {
		return errors.New(p.Error)
	}
	if err := cmp.Or(p.remember(r, earlier), allow()); err != nil {
		return err
	}
	last := p.onConfig
	if maps.Copy(p.onConfig, retry); p.owned.InRancher() && (p.editsSpec() || len(p.onRancher) > 0) {
		last = p.onRancher
	}
	if last[AnnotationMark] = &mark; p.Needless == "" {
		last[api.AnnotationRollout] = &r.Name
	}
	p.author, _, _ = strings.Cut(cmp.Or(r.Annotations[api.AnnotationEditedBy], record.UnknownEditor), "\n")
	p.configVersion = m.ResourceVersion // Or a second driver would replace the first one's record of the earlier values.
	err = f.Apply(ctx, p)
	if apierrors.IsForbidden(err) {
		return failure.Refused("Kubernetes refuses the edit: %v", err)
	}
	return err
}

// remember adds the edit to what is written on the config.
// An earlier try may have made a part of it, and knows the values before that.
func (p *Proposal) remember(r *v1alpha1.Rollout, earlier *edit) error {
	if p.Needless != "" {
		p.after, p.onConfig, p.onRancher = p.before, map[string]*string{}, map[string]*string{}
	}
	made := edit{Rollout: r.UID, Fields: p.fields(), Lost: p.lost}
	if earlier != nil {
		made.Lost = sets.List(sets.New(made.Lost...).Insert(earlier.Lost...))
		for _, old := range earlier.Fields {
			if !slices.ContainsFunc(made.Fields, func(f field) bool { return f.id() == old.id() }) {
				made.Fields = append(made.Fields, old)
			}
		}
	}
	edits, size := []edit{made}, 0
	for _, e := range editsOf(p.config.AKSClusterConfig) {
		data, _ := json.Marshal(e) // It has just been decoded.
		if size += len(data); e.Rollout != r.UID &&
			(e.Rollout == r.Status.Undoes || len(edits) < maxEdits && size < maxEditBytes) {
			edits = append(edits, e)
		}
	}
	data, err := json.Marshal(edits)
	p.onConfig[AnnotationEdits] = new(string(data))
	return err
}

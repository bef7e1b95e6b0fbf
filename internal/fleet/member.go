package fleet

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
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/rancher"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/rollout"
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

// member is a config, and the object with its spec, which was read after it.
type member struct {
	*api.AKSClusterConfig
	owned *rancher.Owned
}

// member reads twice if another driver's edit may have come between the two objects.
func (f *Fleet) member(ctx context.Context, r *v1alpha1.Rollout, name string) (member, error) {
	m, err := f.readMember(ctx, r, name)
	if err != nil {
		return m, err
	}
	if id, _, marked := strings.Cut(m.owned.Annotations()[AnnotationMark], "@"); marked &&
		editBy(m.AKSClusterConfig, types.UID(id)) == nil {
		return f.readMember(ctx, r, name)
	}
	return m, nil
}

func (f *Fleet) readMember(ctx context.Context, r *v1alpha1.Rollout, name string) (m member, err error) {
	m.AKSClusterConfig = &api.AKSClusterConfig{}
	if err = f.Kube.Get(ctx, client.ObjectKey{Namespace: r.Namespace, Name: name},
		m.AKSClusterConfig); apierrors.IsNotFound(err) || m.DeletionTimestamp != nil {
		return m, failure.Refused("its config has been deleted")
	} else if err == nil && !rollout.HasMember(r, m) {
		return m, failure.Refused("its config has been deleted, and another config has taken its name")
	} else if err == nil {
		m.owned, err = f.Rancher.Owned(ctx, m.AKSClusterConfig)
	}
	return m, err
}

func (m member) values() values { return valuesOf(m.owned.Spec, m.Annotations, m.owned.Annotations()) }

func markOf(r *v1alpha1.Rollout, retry string) string { return string(r.UID) + "@" + retry }

func (m member) marked(mark string) bool {
	return m.Annotations[AnnotationMark] == mark || m.owned.Annotations()[AnnotationMark] == mark
}

// See looks at a member of a rollout. It asks Azure nothing.
func (f *Fleet) See(ctx context.Context, r *v1alpha1.Rollout, name, retry string) rollout.Sight {
	m, err := f.member(ctx, r, name)
	var c *configs.Config
	if err == nil {
		c, err = configs.Open(m.AKSClusterConfig)
	}
	if failure.Of(err) != nil {
		return rollout.Sight{ClusterName: m.Spec.ClusterName, Condition: rollout.Broken, Reason: err.Error()}
	} else if err != nil {
		return rollout.Sight{Reason: err.Error()}
	}
	status := statusOf(c)
	c.SeeCluster(m.owned)
	reason, _, _ := strings.Cut(status.Reason(), api.UndoLead) // The rollout has no room for a whole command.
	seen := rollout.Sight{
		ClusterName: m.Spec.ClusterName, Reason: reason, Unready: cmp.Or(status.Unhealthy, m.owned.Unready()),
		LastHandled: m.marked(markOf(r, retry)),
		Overwritten: "the config no longer has the annotation " + AnnotationEdits +
			", so it may have been replaced by an older copy",
	}
	if e := editBy(m.AKSClusterConfig, r.UID); e != nil {
		seen.Edited = true
		seen.Overwritten, seen.Reverted = e.check(m.values())
	}
	switch {
	// What the config says is about the spec before, however settled it looks.
	case plan.SpecDigest(m.owned.Spec) != plan.SpecDigest(m.Spec), !c.Current() && c.CheckRoom() == nil,
		status.State == Queued, status.State == api.OutcomeRunning:
		seen.Condition = rollout.Working
	case status.State == api.OutcomeBlocked:
		seen.Condition = rollout.Blocked
	case status.State.Failed(), status.Failure != "":
		seen.Condition = rollout.Broken
	case status.State == api.OutcomeSettled:
		seen.Condition = rollout.Settled
	default:
		seen.Condition = rollout.Held
	}
	if status.Paused {
		seen.Resting = "it is paused"
	}
	if power := c.Policy().Power; status.Power == Stopped {
		if seen.Resting = "it is stopped"; power.String() != "" { // On purpose, so it is no failure.
			seen.Unready = ""
		}
	}
	return seen
}

// ProposeFor plans a rollout's edit of one cluster.
func (f *Fleet) ProposeFor(ctx context.Context, r *v1alpha1.Rollout, config *api.AKSClusterConfig) *Proposal {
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

// EditMember makes the rollout's edit, unless it has been made. A refusal means that it cannot be made.
// Allow is asked last.
func (f *Fleet) EditMember(ctx context.Context, r *v1alpha1.Rollout, which *v1alpha1.Member, allow func() error) error {
	m, err := f.member(ctx, r, which.Name)
	mark := markOf(r, which.Retry)
	if failure.Of(err) != nil && r.Spec.Undo != "" {
		return failure.Refused("%v, so there is nothing to undo. Skip it", err)
	} else if err != nil || m.marked(mark) {
		return err
	}
	if err := f.Rancher.CheckOldOperator(ctx); err != nil { // It would apply the edit, and heed no policy.
		return errors.New(err.Error())
	}
	retry := map[string]*string{}
	if StatusOf(m.AKSClusterConfig).Failure != "" && which.Retry != "" {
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
	if err = f.Apply(ctx, p); apierrors.IsForbidden(err) {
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

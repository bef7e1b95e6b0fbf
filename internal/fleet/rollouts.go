package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/status"
)

// Rollouts lists those of a namespace, or of all, the oldest first.
func (f *Fleet) Rollouts(ctx context.Context, namespace string) ([]v1alpha1.Rollout, error) {
	var list v1alpha1.RolloutList
	err := f.Kube.List(ctx, &list, client.InNamespace(namespace))
	slices.SortStableFunc(list.Items, func(a, b v1alpha1.Rollout) int {
		return a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
	})
	for i := range list.Items {
		list.Items[i].ManagedFields = nil
		list.Items[i].SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Rollout"))
	}
	return list.Items, explainRollouts(err)
}

func explainRollouts(err error) error {
	if meta.IsNoMatchError(err) {
		return errors.New(
			"the Rollout CRD is not installed: upgrade the chart, or run kubectl apply -f deploy/rollout-crd.yaml")
	}
	return configs.Explain(err)
}

// Rollout returns the one of that name.
func (f *Fleet) Rollout(ctx context.Context, namespace, name string) (*v1alpha1.Rollout, error) {
	all, err := f.Rollouts(ctx, namespace)
	switch all = slices.DeleteFunc(all, func(r v1alpha1.Rollout) bool { return r.Name != name }); {
	case err != nil:
		return nil, err
	case len(all) == 0:
		return nil, failure.Refused("there is no rollout %q%s; aksflow rollout list shows them",
			name, status.InNamespace(namespace))
	case len(all) > 1:
		return nil, fmt.Errorf("several namespaces have a rollout %q, so pass --namespace", name)
	}
	return &all[0], nil
}

// StartRollout creates a rollout in the person's name. Its edits are then theirs.
func (f *Fleet) StartRollout(ctx context.Context, r *v1alpha1.Rollout, options ...client.CreateOption) error {
	r = r.DeepCopy()
	if delete(r.Annotations, api.AnnotationEditedBy); f.Caller(ctx) != "" {
		metav1.SetMetaDataAnnotation(&r.ObjectMeta, api.AnnotationEditedBy, f.Caller(ctx))
	}
	return f.Kube.Create(ctx, r, options...)
}

// Control changes the annotations of a rollout that has not ended. Decide is called again after a conflict.
func (f *Fleet) Control(
	ctx context.Context, namespace, name string,
	decide func(*v1alpha1.Rollout, *rollout.Controls) error,
	options ...client.PatchOption,
) error {
	return retry.RetryOnConflict(wait.Backoff{Steps: 20, Duration: 20 * time.Millisecond, Jitter: 1}, func() error {
		r, err := f.Rollout(ctx, namespace, name)
		if err != nil {
			return err
		}
		controls := rollout.ControlsOf(r)
		was := controls.Annotations()
		if r.Status.Phase.Ended() || controls.Aborted {
			return fmt.Errorf("rollout %s has ended", name)
		} else if err := decide(r, &controls); err != nil {
			return err
		}
		before, changes := r.DeepCopy(), controls.Annotations()
		// An approval that is only written another way would still need the right to approve.
		maps.DeleteFunc(changes, func(name string, value *string) bool { return ptr.Equal(value, was[name]) })
		if changes[v1alpha1.AnnotationApprove] != nil {
			maps.Copy(changes, f.SignApproval(ctx, controls.Reason))
		}
		for name, value := range changes {
			if delete(r.Annotations, name); value != nil {
				metav1.SetMetaDataAnnotation(&r.ObjectMeta, name, *value)
			}
		}
		return f.Kube.Patch(ctx, r, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}), options...)
	})
}

// AssignMembers fills in the status with the members that the rollout would have now. It returns the clusters
// that no stage selects. A refusal says what is wrong with the rollout.
func (f *Fleet) AssignMembers(ctx context.Context, r *v1alpha1.Rollout) (leftOut []string, err error) {
	if r.Spec.Change == nil {
		source, err := f.Rollout(ctx, r.Namespace, r.Spec.Undo)
		if err != nil {
			return nil, err
		} else if !source.Status.Phase.Ended() && r.UID != "" { // It could still edit further members.
			return nil, failure.Refused("rollout %s has not ended. Abort it first", source.Name)
		}
		r.Status.Undoes = source.UID
		r.Status.Stages, err = rollout.AssignUndo(&r.Spec, source)
		return nil, refusal(err)
	}
	if err := edit.CheckChange(r.Spec.Change); err != nil {
		return nil, refusal(fmt.Errorf("its change is wrong: %w", err))
	}
	selects := r.Spec.Selector != nil ||
		slices.ContainsFunc(r.Spec.Stages, func(s v1alpha1.Stage) bool { return s.Selector != nil })
	clusters, err := f.clusters(ctx, r.Namespace, selects)
	if err != nil {
		return nil, err
	}
	r.Status.Stages, leftOut, err = rollout.Assign(&r.Spec, clusters)
	r.Status.LeftOut, r.Status.MemberUIDs = len(leftOut), rollout.UIDsOf(r.Status.Stages, clusters)
	return leftOut, refusal(err)
}

func refusal(err error) error {
	if err == nil {
		return nil
	}
	return failure.Refused("%v", err)
}

func (f *Fleet) clusters(ctx context.Context, namespace string, withLabels bool) (clusters []rollout.Cluster, _ error) {
	all, err := f.entries(ctx, namespace, withLabels)
	for _, e := range all {
		if !e.Deleting {
			clusters = append(clusters, rollout.Cluster{Name: e.Name, UID: e.Config.UID, Labels: e.Labels})
		}
	}
	return clusters, err
}

// Rival says which other open rollout has some of this one's members, or is empty.
func (f *Fleet) Rival(ctx context.Context, r *v1alpha1.Rollout) (string, error) {
	all, err := f.Rollouts(ctx, r.Namespace)
	return rollout.Rival(r, r.Status.Stages, all), err
}

// Outsiders returns the clusters that match a rollout's selector now, and are not its members.
func (f *Fleet) Outsiders(ctx context.Context, r *v1alpha1.Rollout) (names []string, _ error) {
	selector, err := metav1.LabelSelectorAsSelector(cmp.Or(r.Spec.Selector, &metav1.LabelSelector{}))
	if err != nil || r.Status.Started == nil || r.Spec.Change == nil {
		return nil, nil // The status says what is wrong with a selector.
	}
	members := rollout.Members(r.Status.Stages)
	clusters, err := f.clusters(ctx, r.Namespace, r.Spec.Selector != nil)
	if errors.Is(err, errNoLabels) {
		return nil, nil // They are only a hint beside the status.
	}
	for _, c := range clusters {
		if selector.Matches(c.Labels) && !members.Has(c.Name) {
			names = append(names, c.Name)
		}
	}
	return names, err
}

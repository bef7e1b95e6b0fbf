package driver

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/status"
)

// ErrDeleted ends the sentence about a rollout that is gone, or whose name another has taken.
var ErrDeleted = errors.New("has been deleted")

// Store reads and writes Rollouts and their members, with the rights of one person or of the worker.
type Store struct{ *edit.Editor }

// List returns the rollouts of a namespace, or of all, the oldest first.
func (s Store) List(ctx context.Context, namespace string) ([]v1alpha1.Rollout, error) {
	var list v1alpha1.RolloutList
	err := s.Kube.List(ctx, &list, client.InNamespace(namespace))
	slices.SortStableFunc(list.Items, func(a, b v1alpha1.Rollout) int {
		return a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
	})
	for i := range list.Items {
		tidy(&list.Items[i])
	}
	return list.Items, Explain(err)
}

// tidy makes a rollout fit to print.
func tidy(r *v1alpha1.Rollout) {
	r.ManagedFields = nil
	r.SetGroupVersionKind(v1alpha1.RolloutKind)
}

// Explain adds what to do to the error of a request for rollouts.
func Explain(err error) error {
	if meta.IsNoMatchError(err) {
		return errors.New("the CRDs of Rollout and Standard are not installed: " +
			"upgrade the chart, or run kubectl apply -f deploy/rollout-crd.yaml")
	}
	return configs.Explain(err)
}

// Find returns the one rollout of that name in a namespace, or in all.
func (s Store) Find(ctx context.Context, namespace, name string) (*v1alpha1.Rollout, error) {
	all, err := s.List(ctx, namespace)
	all = slices.DeleteFunc(all, func(r v1alpha1.Rollout) bool { return r.Name != name })
	switch {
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

// Get reads a rollout as it is now.
func (s Store) Get(ctx context.Context, ref rollout.Ref) (*v1alpha1.Rollout, error) {
	r := &v1alpha1.Rollout{}
	err := s.Kube.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, r)
	if apierrors.IsNotFound(err) || err == nil && (r.UID != ref.UID || r.DeletionTimestamp != nil) {
		err = fmt.Errorf("rollout %s %w", ref.Name, ErrDeleted)
	}
	tidy(r)
	return r, err
}

// Create starts a rollout in the person's name. Its edits are then theirs.
func (s Store) Create(ctx context.Context, r *v1alpha1.Rollout, options ...client.CreateOption) error {
	r = r.DeepCopy()
	delete(r.Annotations, api.AnnotationEditedBy)
	if caller := s.Caller(ctx); caller != "" {
		metav1.SetMetaDataAnnotation(&r.ObjectMeta, api.AnnotationEditedBy, caller)
	}
	return Explain(s.Kube.Create(ctx, r, options...))
}

package keeper

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/rollout/driver"
	"github.com/aksflow/aksflow/internal/standard"
	"github.com/aksflow/aksflow/internal/status"
)

// Store reads and writes Standards, with the rights of one person or of the worker.
type Store struct{ *edit.Editor }

// List returns the Standards of a namespace, or of all.
func (s Store) List(ctx context.Context, namespace string) ([]v1alpha1.Standard, error) {
	var list v1alpha1.StandardList
	err := s.Kube.List(ctx, &list, client.InNamespace(namespace))
	for i := range list.Items {
		list.Items[i].ManagedFields = nil
		list.Items[i].SetGroupVersionKind(v1alpha1.StandardKind)
	}
	return list.Items, err
}

// Find returns the one Standard of that name in a namespace, or in all.
func (s Store) Find(ctx context.Context, namespace, name string) (*v1alpha1.Standard, error) {
	all, err := s.List(ctx, namespace)
	all = slices.DeleteFunc(all, func(other v1alpha1.Standard) bool { return other.Name != name })
	switch {
	case err != nil:
		return nil, driver.Explain(err)
	case len(all) == 0:
		return nil, failure.Refused("there is no Standard %q%s; aksflow standard list shows them",
			name, status.InNamespace(namespace))
	case len(all) > 1:
		return nil, fmt.Errorf("several namespaces have a Standard %q, so pass --namespace", name)
	}
	return &all[0], nil
}

// Suspend keeps the schedule from starting rollouts, or lets it again.
func (s Store) Suspend(ctx context.Context, of *v1alpha1.Standard, suspend bool) error {
	return s.change(ctx, of, func(spec *v1alpha1.StandardSpec) { spec.Suspend = suspend })
}

// Exempt replaces a cluster's exemption, or ends it for nil. It also drops those that have run out.
func (s Store) Exempt(ctx context.Context, of *v1alpha1.Standard, cluster status.Names, e *v1alpha1.Exemption) error {
	return s.change(ctx, of, func(spec *v1alpha1.StandardSpec) {
		spec.Exemptions = slices.DeleteFunc(spec.Exemptions, func(old v1alpha1.Exemption) bool {
			return standard.Covers(old, cluster) || !standard.Lasts(old, time.Now())
		})
		if e != nil {
			spec.Exemptions = append(spec.Exemptions, *e)
		}
	})
}

func (s Store) change(ctx context.Context, of *v1alpha1.Standard, edit func(*v1alpha1.StandardSpec)) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		now := &v1alpha1.Standard{}
		if err := s.Kube.Get(ctx, client.ObjectKeyFromObject(of), now); err != nil {
			return err
		}
		edited := now.DeepCopy()
		edit(&edited.Spec)
		patch := client.MergeFromWithOptions(now, client.MergeFromWithOptimisticLock{})
		return s.Kube.Patch(ctx, edited, patch, client.FieldOwner(commands))
	})
}

// commands is the field manager of what aksflow's commands set in a Standard's spec.
const commands = "aksflow"

// AddCommanded gives a Standard from a file the exemptions and the suspension that applying it would leave in place.
func (s Store) AddCommanded(ctx context.Context, file *v1alpha1.Standard) error {
	var stored, applied v1alpha1.Standard
	if err := s.Kube.Get(ctx, client.ObjectKeyFromObject(file), &stored); err != nil {
		return client.IgnoreNotFound(err)
	}
	// kubectl removes what the file had last time. Only kubectl leaves this annotation.
	_ = json.Unmarshal([]byte(stored.Annotations[corev1.LastAppliedConfigAnnotation]), &applied)
	commanded := func(field string) bool {
		return slices.ContainsFunc(stored.ManagedFields, func(m metav1.ManagedFieldsEntry) bool {
			return m.Manager == commands && m.FieldsV1 != nil && strings.Contains(m.FieldsV1.GetRawString(), `"f:`+field+`"`)
		})
	}
	if file.Spec.Exemptions == nil && applied.Spec.Exemptions == nil && commanded("exemptions") {
		file.Spec.Exemptions = stored.Spec.Exemptions
	}
	if !applied.Spec.Suspend && commanded("suspend") {
		file.Spec.Suspend = file.Spec.Suspend || stored.Spec.Suspend
	}
	return nil
}

// Package v1alpha1 defines the Rollout, which takes one change through a fleet in stages,
// and the Standard, which says what a fleet must be and starts Rollouts to keep it so.
//
// +groupName=aksflow.io
// +kubebuilder:object:generate=true
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

//go:generate controller-gen object paths=.

// GroupVersion is the API group and version of both kinds.
var GroupVersion = schema.GroupVersion{Group: "aksflow.io", Version: "v1alpha1"}

// The kinds, with their group and version.
var (
	RolloutKind  = GroupVersion.WithKind("Rollout")
	StandardKind = GroupVersion.WithKind("Standard")
)

// AddToScheme registers both kinds and their lists.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Rollout{}, &RolloutList{}, &Standard{}, &StandardList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

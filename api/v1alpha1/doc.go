// Package v1alpha1 defines the Rollout, which takes one change through a fleet in stages.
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

// GroupVersion is the API group and version of a Rollout.
var GroupVersion = schema.GroupVersion{Group: "aksflow.io", Version: "v1alpha1"}

// RolloutKind is the kind of a Rollout, with its group and version.
var RolloutKind = GroupVersion.WithKind("Rollout")

// AddToScheme registers Rollout and its list.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Rollout{}, &RolloutList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

// Package api defines the AKSClusterConfig object, the annotations that
// control it, and the record that aksflow keeps on it.
//
// +groupName=aks.cattle.io
// +versionName=v1
// +kubebuilder:validation:Optional
package api

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

//go:generate controller-gen object paths=.

// Kind is the kind of an AKSClusterConfig.
const Kind = "AKSClusterConfig"

// GroupVersion is the API group and version that Rancher writes to.
var GroupVersion = schema.GroupVersion{Group: "aks.cattle.io", Version: "v1"}

// AddToScheme registers AKSClusterConfig and its list.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &AKSClusterConfig{}, &AKSClusterConfigList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

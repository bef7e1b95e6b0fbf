package api

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// AKSClusterConfig describes one Azure Kubernetes Service cluster that aksflow
// creates or imports, and to which it applies each edit of the spec.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=akscc
// +kubebuilder:metadata:annotations="helm.sh/resource-policy=keep"
// +kubebuilder:printcolumn:name=Cluster,type=string,JSONPath=`.spec.clusterName`
// +kubebuilder:printcolumn:name=Phase,type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name=Step,type=string,JSONPath=`.status.message`
// +kubebuilder:printcolumn:name=Failure,type=string,JSONPath=`.status.failureMessage`,priority=1
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type AKSClusterConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// The cluster as it should be. An edit of a field is applied to Azure. A field
	// that is null, absent or "" is left as Azure has it.
	Spec Spec `json:"spec"`
	// What aksflow is doing about the spec.
	Status Status `json:"status,omitzero"`
}

// AKSClusterConfigList is a list of configs.
//
// +kubebuilder:object:root=true
type AKSClusterConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []AKSClusterConfig `json:"items"`
}

// Phase is where a cluster is in its life. Rancher treats a phase that it does
// not know as "not provisioned", so there are no others.
type Phase string

// The phases. A failure is a phase other than active plus a failure message.
const (
	PhaseNew       Phase = ""
	PhaseCreating  Phase = "creating"
	PhaseImporting Phase = "importing"
	PhaseActive    Phase = "active"
	PhaseUpdating  Phase = "updating"
)

// The types of the conditions in a config's status, as kstatus reads them.
const (
	ConditionReady       = "Ready"
	ConditionReconciling = "Reconciling"
	ConditionStalled     = "Stalled"
	ConditionDrifted     = "Drifted"
)

// Status is what aksflow reports. Rancher's stock CRD keeps only its first
// three fields.
//
// +kubebuilder:object:generate=true
type Status struct {
	// Empty until Azure accepts a new cluster, then creating or importing. After
	// that, updating while an edit has yet to reach Azure, and otherwise active.
	Phase Phase `json:"phase"`
	// Why the last run failed and what to do about it. Empty if it did not.
	FailureMessage string `json:"failureMessage"`
	// Whether the cluster has Kubernetes RBAC turned on.
	RBACEnabled *bool `json:"rbacEnabled,omitempty"`
	// The current step, or what the update is waiting for.
	Message string `json:"message,omitempty"`
	// The steps that wait for an approval or a maintenance window, and their hash.
	Held *Held `json:"held,omitempty"`
	// The generation of the spec that this status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Ready, Reconciling, Stalled and Drifted.
	//
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

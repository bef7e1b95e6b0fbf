package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/api"
)

// LabelStandard is on each Rollout that a Standard has started, with that Standard's name.
const LabelStandard = api.AnnotationPrefix + "standard"

// Standard says what the clusters of its namespace must have. It reports those that lack it, and on a schedule it
// starts Rollouts for them.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=aksstd
// +kubebuilder:metadata:annotations="helm.sh/resource-policy=keep"
// +kubebuilder:printcolumn:name=Met,type=integer,JSONPath=.status.met
// +kubebuilder:printcolumn:name=Unmet,type=integer,JSONPath=.status.unmet
// +kubebuilder:printcolumn:name=Pending,type=integer,JSONPath=.status.pending
// +kubebuilder:printcolumn:name=Exempt,type=integer,JSONPath=.status.exempt
// +kubebuilder:printcolumn:name=Schedule,type=string,JSONPath=.spec.schedule
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=.metadata.creationTimestamp
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=.status.message
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 56",message="the name may have 56 characters"
type Standard struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec StandardSpec `json:"spec"`
	// +optional
	Status StandardStatus `json:"status,omitzero"`
}

// MaxStandardName leaves room for a number in the names of its rollouts.
const MaxStandardName = 56

// StandardList is a list of Standards.
//
// +kubebuilder:object:root=true
type StandardList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []Standard `json:"items"`
}

// StandardSpec says what is required of which clusters, and when they may be changed for it.
type StandardSpec struct {
	// Selector limits the Standard to clusters with these labels, on the config or in Rancher.
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// Require is a Rollout's change. A version in it is the lowest that is allowed.
	Require Change `json:"require"`
	// Stages are those of its rollouts. Without any, one stage has all clusters.
	// +kubebuilder:validation:MaxItems=20
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, a.name == b.name))",message="each stage needs a name of its own"
	Stages []Stage `json:"stages,omitempty"`
	// Schedule is a window in which a rollout may begin, such as "Tue 06:00-18:00 Europe/Berlin", or always.
	// Without it, the Standard only reports.
	// +kubebuilder:validation:MaxLength=200
	Schedule string `json:"schedule,omitempty"`
	// Suspend lets the schedule start no rollout. One that is open goes on.
	Suspend bool `json:"suspend,omitempty"`
	// Exemptions leave clusters alone for a time.
	// +kubebuilder:validation:MaxItems=100
	Exemptions []Exemption `json:"exemptions,omitempty"`
}

// Exemption frees one cluster of a Standard.
type Exemption struct {
	// Cluster is the name of its config, or its name in Azure.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Cluster string `json:"cluster"`
	// Until is its last day, in UTC, such as 2027-03-31.
	// +kubebuilder:validation:MaxLength=10
	// +kubebuilder:validation:Pattern=`^[0-9]{4}-[0-9]{2}-[0-9]{2}$`
	Until string `json:"until"`
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=200
	Reason string `json:"reason"`
}

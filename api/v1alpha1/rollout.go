package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/aksflow/aksflow/api"
)

// The annotations that control a Rollout.
const (
	// AnnotationPaused, while it is "true", lets no further member start.
	AnnotationPaused = api.AnnotationPaused
	// AnnotationAbort ends the rollout for good, whatever its value.
	AnnotationAbort = api.AnnotationAbort
	// AnnotationApprove lists the approved stages, with commas between. STAGE@MARK approves a stage once more.
	AnnotationApprove = api.AnnotationApprove
	// AnnotationRetry lists members as NAME@MARK, with commas between. A new mark has that member tried again.
	AnnotationRetry = api.AnnotationRetry
	// AnnotationSkip lists the members to leave out, with commas between.
	AnnotationSkip = api.AnnotationPrefix + "skip"
)

// Rollout takes one change through the clusters of its namespace, in stages that halt on failure.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=aksro
// +kubebuilder:metadata:annotations="helm.sh/resource-policy=keep"
// +kubebuilder:printcolumn:name=Phase,type=string,JSONPath=.status.phase
// +kubebuilder:printcolumn:name=Done,type=integer,JSONPath=.status.done
// +kubebuilder:printcolumn:name=Partial,type=integer,JSONPath=.status.partial,priority=1
// +kubebuilder:printcolumn:name=Failed,type=integer,JSONPath=.status.failed
// +kubebuilder:printcolumn:name=Skipped,type=integer,JSONPath=.status.skipped
// +kubebuilder:printcolumn:name=Total,type=integer,JSONPath=.status.total
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=.metadata.creationTimestamp
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=.status.message
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="the name may have 63 characters"
type Rollout struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a rollout cannot be edited. Abort it, and start another"
	Spec RolloutSpec `json:"spec"`
	// +optional
	Status RolloutStatus `json:"status,omitzero"`
}

// RolloutList is a list of rollouts.
//
// +kubebuilder:object:root=true
type RolloutList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []Rollout `json:"items"`
}

// RolloutSpec says what is to change, where, and in which order.
//
// +kubebuilder:validation:XValidation:rule="has(self.change) != has(self.undo)",message="give either change or undo"
type RolloutSpec struct {
	// Selector limits the rollout to clusters with these labels, on the config or in Rancher.
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// Change is made to every member.
	Change *Change `json:"change,omitempty"`
	// Undo names a rollout whose edits are to be taken back.
	// Each stage then has the members of that rollout's stage of the same name.
	// +kubebuilder:validation:MinLength=1
	Undo string `json:"undo,omitempty"`
	// Stages run one after another. A cluster belongs to the first that selects it.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=20
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, a.name == b.name))",message="each stage needs a name of its own"
	Stages []Stage `json:"stages"`

	// Standard is set on a rollout that a Standard has started. A later one catches up with the clusters that it leaves
	// behind, so it skips a member that cannot be changed. A stage in which nothing has changed has no soak.
	Standard *Origin `json:"standard,omitempty"`
}

// Origin is what a Standard has decided for one of its rollouts.
type Origin struct {
	Name string `json:"name"`
	// Clusters names the only configs that the stages may select.
	// +kubebuilder:validation:MaxItems=10000
	Clusters []string `json:"clusters"`
	// Goals lists the versions and node images that they lack, and a digest for all else that is required.
	// +kubebuilder:validation:MaxItems=100
	Goals []string `json:"goals,omitempty"`
	// Exemptions are those that have kept a cluster out of it.
	// +kubebuilder:validation:MaxItems=100
	Exemptions []Exemption `json:"exemptions,omitempty"`
	// Shortened says that it lacks some of the Standard's stages, whose clusters a later rollout may take.
	Shortened bool `json:"shortened,omitempty"`
	// Requested says that a person has started it, and not the schedule.
	Requested bool `json:"requested,omitempty"`
}

// Stage is a group of clusters, with the gates before and after it.
type Stage struct {
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9][A-Za-z0-9_.-]*$`
	Name string `json:"name"`
	// Selector chooses the members. Without one, the stage has every cluster that is left.
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// MaxParallel is how many members may update at once, as a number or a percentage that is rounded up.
	// The default is 25%.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^(100|[1-9][0-9]?)%$`
	// +kubebuilder:validation:XValidation:rule="type(self) == string || self >= 1",message="it must be at least 1"
	MaxParallel *intstr.IntOrString `json:"maxParallel,omitempty"`
	// MaxFailures is how many members may fail without halting the rollout, as a number or a
	// percentage that is rounded down. The default is 0.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^(100|[1-9]?[0-9])%$`
	// +kubebuilder:validation:XValidation:rule="type(self) == string || self >= 0",message="it must not be negative"
	MaxFailures *intstr.IntOrString `json:"maxFailures,omitempty"`
	// Approval has the stage wait for a person before it begins.
	Approval bool `json:"approval,omitempty"`
	// Untried says what happens if a member would get a version or a node image that no earlier stage runs.
	// By default the stage waits for an approval.
	// +kubebuilder:validation:Enum=approve;allow
	Untried string `json:"untried,omitempty"`
	// Soak is how long the members must stay healthy after the last of them is done, such as 24h.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(h|m|s)){1,3}$`
	Soak *metav1.Duration `json:"soak,omitempty"`
	// HealthQuery is a Prometheus query that must return values, and no zero, throughout the soak.
	// +kubebuilder:validation:MaxLength=2000
	HealthQuery string `json:"healthQuery,omitempty"`
}

// The values of [Stage.Untried].
const (
	UntriedApprove = "approve"
	UntriedAllow   = "allow"
)

// Releases reports whether the rollout approves held steps, and edits nothing.
func (s *RolloutSpec) Releases() bool { return s.Change != nil && s.Change.Held }

package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Standing says how a cluster stands towards a Standard.
type Standing string

// The standings.
const (
	Met   Standing = "met"
	Unmet Standing = "unmet"
	// Conflicting is unmet, since another Standard asks for another value of the same field.
	Conflicting Standing = "conflicting"
	// Contested is unmet, since something keeps taking the change out of the spec.
	Contested Standing = "contested"
	// Pending lacks only what Azure cannot give it yet.
	Pending Standing = "pending"
	Exempt  Standing = "exempt"
	// Unknown could not be read.
	Unknown Standing = "unknown"
)

// Misses reports whether it counts as unmet.
func (s Standing) Misses() bool { return s == Unmet || s == Conflicting || s == Contested }

// StandardStatus is how each cluster stood when Azure was last read.
type StandardStatus struct {
	Message string `json:"message,omitempty"`

	Tally `json:",inline"`

	// Clusters has the first 100 that do not meet it.
	Clusters []ClusterVerdict `json:"clusters,omitempty"`
	// Groups has every cluster. aksflow standard status prints them.
	Groups []VerdictGroup `json:"groups,omitempty"`
	// Judged is a digest of the requirement that the groups are about.
	Judged string `json:"judged,omitempty"`
	// Rollouts has the last ones, the oldest first.
	Rollouts []StandardRollout `json:"rollouts,omitempty"`
	// News is what people were last told.
	News *News `json:"news,omitempty"`

	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Tally counts clusters by their standing.
type Tally struct {
	// +optional
	Met int `json:"met"`
	// Unmet includes those that are conflicting or contested.
	// +optional
	Unmet int `json:"unmet"`
	// +optional
	Pending int `json:"pending"`
	// +optional
	Exempt int `json:"exempt"`
	// +optional
	Unknown int `json:"unknown"`
	// +optional
	Total int `json:"total"`
}

// Verdict is a standing, with its reasons.
type Verdict struct {
	State Standing `json:"state"`
	// Why says what the cluster lacks, and Obstacle why the schedule starts no rollout for it.
	Why      string `json:"why,omitempty"`
	Obstacle string `json:"obstacle,omitempty"`
	// Since is when it was first seen not to meet the Standard.
	Since *metav1.Time `json:"since,omitempty"`
}

// ClusterVerdict is the verdict on one cluster.
type ClusterVerdict struct {
	Name string `json:"name"`
	// ClusterName is the name in Azure.
	ClusterName string `json:"clusterName,omitempty"`
	Verdict     `json:",inline"`
}

// VerdictGroup is the clusters with one verdict.
type VerdictGroup struct {
	Verdict `json:",inline"`
	// Goals are as in [Origin].
	Goals []string `json:"goals,omitempty"`
	// IDs has 8 characters for each cluster, made from its config's UID. Names would not fit at 10,000 clusters.
	IDs string `json:"ids"`
}

// StandardRollout is a rollout that a Standard has started.
type StandardRollout struct {
	Name  string `json:"name"`
	Phase Phase  `json:"phase,omitempty"`
	// Stopped says that somebody has aborted, undone or deleted it.
	Stopped string `json:"stopped,omitempty"`
	// Goals are kept while it is open. After a stop, they are kept until a person starts another.
	Goals     []string `json:"goals,omitempty"`
	Requested bool     `json:"requested,omitempty"`
}

// News is a change that people are told of once.
type News struct {
	Time    metav1.Time `json:"time"`
	Message string      `json:"message"`
}

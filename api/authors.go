package api

// The annotations that say who did what, on a config, on Rancher's cluster or on a Rollout. They have a
// prefix of their own, so that writing them starts no run. aksflow removes them once an update has settled.
const (
	// AnnotationEditedBy has a line with the Kubernetes user name of each person who has made an edit.
	AnnotationEditedBy = "audit.aksflow.io/edited-by"
	// AnnotationApprovedBy is the user name of whoever set [AnnotationApprove].
	AnnotationApprovedBy = "audit.aksflow.io/approved-by"
	// AnnotationReason is what the approver gave as the reason, such as a ticket's number.
	AnnotationReason = "audit.aksflow.io/reason"
	// AnnotationRollout names the Rollout that has made the edit.
	AnnotationRollout = "audit.aksflow.io/rollout"
)

// Person is a user of Kubernetes.
type Person struct {
	Name string `json:"name"`
	// Verified says that the API server let only that user write the name.
	Verified bool `json:"verified"`
}

// Authors says who stands behind an update.
type Authors struct {
	Editors []Person `json:"editors,omitempty"`
	// Anonymous says that some of the update comes from an edit without a verified name.
	Anonymous bool   `json:"anonymous,omitempty"`
	Rollout   string `json:"rollout,omitempty"`
	Approver  Person `json:"approver,omitzero"`
	Reason    string `json:"reason,omitempty"`
}

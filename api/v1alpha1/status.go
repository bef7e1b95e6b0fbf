package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Phase says how a rollout stands.
type Phase string

// The phases. The last two are final.
const (
	Progressing Phase = "Progressing"
	Waiting     Phase = "Waiting"
	Paused      Phase = "Paused"
	Halted      Phase = "Halted"
	Aborted     Phase = "Aborted"
	Completed   Phase = "Completed"
)

// Ended reports whether the phase is final.
func (p Phase) Ended() bool { return p == Aborted || p == Completed }

// RolloutStatus is all that aksflow remembers of a rollout, apart from each member's edit.
type RolloutStatus struct {
	Phase   Phase  `json:"phase,omitempty"`
	Message string `json:"message,omitempty"`
	// Asks names the stage whose approval is all that the rollout waits for.
	Asks string `json:"asks,omitempty"`
	// +optional
	Done int `json:"done"`
	// Partial counts the members that have only a part of the change.
	Partial int `json:"partial,omitempty"`
	// +optional
	Failed int `json:"failed"`
	// +optional
	Skipped int `json:"skipped"`
	// +optional
	Total int `json:"total"`
	// LeftOut counts the clusters that matched the rollout's selector at the start, and no stage's.
	LeftOut int `json:"leftOut,omitempty"`

	// Started is when the members were fixed.
	Started *metav1.Time `json:"started,omitempty"`
	// Ended is when the rollout completed or was aborted.
	Ended *metav1.Time `json:"ended,omitempty"`
	// MemberUIDs has the first 8 characters of each member's UID, with spaces between.
	// A config that takes a member's name later is no member.
	MemberUIDs string `json:"memberUIDs,omitempty"`
	// HeldPlans has the hash of the steps that each member held at the start, with spaces between, if the change is
	// to approve those. Approver is then the rollout's author.
	HeldPlans string `json:"heldPlans,omitempty"`
	Approver  string `json:"approver,omitempty"`
	// Undoes is the UID of the rollout that this one takes back.
	Undoes types.UID `json:"undoes,omitempty"`
	// UndoneBy names the last rollout that was started to take this one back.
	UndoneBy string        `json:"undoneBy,omitempty"`
	Stages   []StageStatus `json:"stages,omitempty"`

	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// StageStatus has each member of a stage in one of its five lists, by the name of its config.
type StageStatus struct {
	Name    string   `json:"name"`
	Pending []string `json:"pending,omitempty"`
	// Members are those that are awaited, updating or failed.
	Members []Member `json:"members,omitempty"`
	Done    []string `json:"done,omitempty"`
	Skipped []string `json:"skipped,omitempty"`
	// Partial lists those that have all of the change that they can get now, which is not all of it.
	// PartialAs says what the first of them lack.
	Partial   []string `json:"partial,omitempty"`
	PartialAs []Member `json:"partialAs,omitempty"`
	// SkippedAs has skipped members as they last were, if they were awaited, updating or failed.
	SkippedAs []Member `json:"skippedAs,omitempty"`

	// Runs lists the versions and node images that its members run, if the change is about those.
	Runs []string `json:"runs,omitempty"`
	// Changed says that some member of a Standard's rollout did not have the change already.
	Changed bool `json:"changed,omitempty"`
	// Question is why the stage waits for a further approval, and Accepted what such approvals were about.
	Question *StageQuestion `json:"question,omitempty"`
	Accepted []string       `json:"accepted,omitempty"`
	// Asked is when a Standard's rollout began to wait for the stage's approval.
	Asked *metav1.Time `json:"asked,omitempty"`
	// Approval keeps who approved the stage, since the annotations name only the last approver of any stage.
	Approval *StageApproval `json:"approval,omitempty"`
	Began    *metav1.Time   `json:"began,omitempty"`
	// HealthySince is when the soak began.
	HealthySince *metav1.MicroTime `json:"healthySince,omitempty"`
	// SoakPauses are the times that do not count towards the soak.
	SoakPauses []SoakPause `json:"soakPauses,omitempty"`
	// Passed is when the gates after the stage opened.
	Passed *metav1.Time `json:"passed,omitempty"`
}

// StageQuestion is something that a person must approve, whatever the stage's spec says.
type StageQuestion struct {
	Why string `json:"why"`
	// About lists what an approval accepts.
	About []string `json:"about"`
	// Earlier lists the stage's approvals from before the question, which do not answer it.
	Earlier []string `json:"earlier,omitempty"`
}

// SoakPause is the time for which one cause has kept a soak from counting.
type SoakPause struct {
	// Cause is the power schedule of the members that were stopped, or the health query.
	Cause string `json:"cause"`
	// Since is set while it lasts, and Member then names one of those members.
	Since  *metav1.MicroTime `json:"since,omitempty"`
	Member string            `json:"member,omitempty"`
	// For is the sum of the pauses that have ended.
	// +optional
	For metav1.Duration `json:"for,omitzero"`
}

// StageApproval is the name and the reason that stood beside a stage's approval.
type StageApproval struct {
	By     string `json:"by,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// MemberState says what a member is doing.
type MemberState string

// The states.
const (
	// MemberAwaited is a cluster that has not been edited, because it is busy, paused, stopped or failed.
	MemberAwaited MemberState = "Awaited"
	// MemberStarting has its turn, and is about to be edited.
	MemberStarting MemberState = "Starting"
	// MemberUpdating has been edited, and aksflow is working on it or trying again by itself.
	MemberUpdating MemberState = "Updating"
	// MemberHeld has been edited, and waits for its own approval, window or the like.
	MemberHeld MemberState = "Held"
	// MemberFailed needs a person.
	MemberFailed MemberState = "Failed"
	// MemberPartial has only a part of the change.
	MemberPartial MemberState = "Partial"
)

// Member is a cluster that the rollout has taken up, and is not done with.
type Member struct {
	Name string `json:"name"`
	// ClusterName is the name in Azure.
	ClusterName string      `json:"clusterName,omitempty"`
	State       MemberState `json:"state"`
	// Failed stays true through a retry, until the member is done.
	Failed bool   `json:"failed,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Retry is the mark of the last retry that was handled.
	Retry string `json:"retry,omitempty"`
	// Since is when a Standard's rollout began to wait for it.
	Since *metav1.Time `json:"since,omitempty"`
}

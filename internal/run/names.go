package run

import (
	"crypto/sha256"
	"fmt"
)

// The names in Temporal that other programs rely on.
const (
	TaskQueue = "aksflow"

	TypeUpdate = "UpdateCluster"
	TypeDelete = "DeleteCluster"

	// QueryMessage returns the current step as a string.
	QueryMessage = "message"
	// QueryProgress returns a [Progress].
	QueryProgress = "progress"

	// SignalEdited tells an open run of a newer edit.
	SignalEdited = "edited"
	// MemoTrigger is the memo field that says why a run was started.
	MemoTrigger = "trigger"
	// MemoCluster is the memo field with the cluster's name in Azure, which outlasts the config.
	MemoCluster = "cluster"
	// MemoSpec is the memo field with the digest of the spec for which a run was started.
	MemoSpec = "spec"
)

// WorkflowID returns the workflow ID of a config. Temporal allows one open run per ID,
// which is what keeps two updates of a cluster apart.
func WorkflowID(namespace, name string) string { return FitID("aks." + namespace + "." + name) }

// maxID is what Temporal can store in PostgreSQL or MySQL.
const maxID = 255

// FitID ends a workflow ID that is too long in a hash of it.
func FitID(id string) string {
	if len(id) <= maxID {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	return fmt.Sprintf("%s-%x", id[:maxID-17], sum[:8])
}

// The search attributes, all of type Keyword. A run has them only if its namespace in Temporal does.
const (
	// SearchCluster is the cluster's name in Azure.
	SearchCluster = "AksflowCluster"
	// SearchTrigger says why the run was started.
	SearchTrigger = "AksflowTrigger"
	// SearchOutcome is set when the run ends.
	SearchOutcome = "AksflowOutcome"
)

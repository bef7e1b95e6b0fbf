// Package workflows holds the deterministic part of a run, and its queries.
//
// A run walks the list that the plan activity recorded, so a change to the
// planner needs no version gate. A change to the order or names of the
// activities here does: recorded histories are replayed in the tests.
package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/aksflow/aksflow/activities"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/course"
	"github.com/aksflow/aksflow/internal/notify"
)

// Names that other programs rely on.
const (
	TaskQueue = "aksflow"

	TypeUpdate = "UpdateCluster"
	TypeDelete = "DeleteCluster"

	// QueryMessage returns the current step as a string.
	QueryMessage = "message"
	// QueryProgress returns a [Progress].
	QueryProgress = "progress"

	// MemoTrigger is the memo field that says why a run was started.
	MemoTrigger = "trigger"
	// MemoCluster is the memo field with the cluster's name in Azure, which outlasts the config.
	MemoCluster = "cluster"
)

// ID returns the workflow ID of a config. Temporal allows one open run per ID,
// which is what keeps two updates of a cluster apart.
func ID(namespace, name string) string { return "aks." + namespace + "." + name }

// Register adds the workflows to a worker or a replayer.
func Register(registry interface {
	RegisterWorkflowWithOptions(any, workflow.RegisterOptions)
},
) {
	registry.RegisterWorkflowWithOptions(UpdateCluster, workflow.RegisterOptions{Name: TypeUpdate})
	registry.RegisterWorkflowWithOptions(DeleteCluster, workflow.RegisterOptions{Name: TypeDelete})
	registry.RegisterWorkflowWithOptions(rollOut, workflow.RegisterOptions{Name: TypeRollOut})
	registry.RegisterWorkflowWithOptions(notifyRoutes, workflow.RegisterOptions{Name: notify.TypeNotify})
	registry.RegisterWorkflowWithOptions(notifyChat, workflow.RegisterOptions{Name: notify.TypeChat})
}

// UpdateCluster creates, imports or updates a cluster until it meets its spec.
// A run that fails carries its [Progress] as the error's details.
func UpdateCluster(ctx workflow.Context, ref configs.Ref) (Progress, error) {
	return newRun(ctx, ref, false).execute(ctx)
}

// DeleteCluster deletes the cluster of a deleted config, if it is ours to
// delete, and then releases the config.
func DeleteCluster(ctx workflow.Context, ref configs.Ref) (Progress, error) {
	return newRun(ctx, ref, true).execute(ctx)
}

func newRun(ctx workflow.Context, ref configs.Ref, deletion bool) *run {
	return &run{
		// The original run ID is the one that a reset keeps.
		ticket:   activities.Ticket{Ref: ref, Attempt: workflow.GetInfo(ctx).OriginalRunID},
		deletion: deletion,
		rounds:   course.Rounds{},
	}
}

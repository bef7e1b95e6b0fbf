// Package workflows holds the deterministic part of a run, and its queries.
//
// A run walks the list that the plan activity recorded, so a change to the
// planner needs no version gate. A change to the order or names of the
// activities here does: recorded histories are replayed in the tests.
package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/notify"
	"github.com/aksflow/aksflow/internal/run"
)

// Register adds the workflows to a worker or a replayer.
func Register(registry interface {
	RegisterWorkflowWithOptions(any, workflow.RegisterOptions)
},
) {
	registry.RegisterWorkflowWithOptions(UpdateCluster, workflow.RegisterOptions{Name: run.TypeUpdate})
	registry.RegisterWorkflowWithOptions(DeleteCluster, workflow.RegisterOptions{Name: run.TypeDelete})
	registry.RegisterWorkflowWithOptions(rollOut, workflow.RegisterOptions{Name: TypeRollOut})
	registry.RegisterWorkflowWithOptions(notifyRoutes, workflow.RegisterOptions{Name: notify.TypeNotify})
	registry.RegisterWorkflowWithOptions(notifyChat, workflow.RegisterOptions{Name: notify.TypeChat})
}

// UpdateCluster creates, imports or updates a cluster until it meets its spec.
// A run that fails carries its [run.Progress] as the error's details.
func UpdateCluster(ctx workflow.Context, ref configs.Ref) (run.Progress, error) {
	return execute(ctx, ref, false)
}

// DeleteCluster deletes the cluster of a deleted config, if it is ours to
// delete, and then releases the config.
func DeleteCluster(ctx workflow.Context, ref configs.Ref) (run.Progress, error) {
	return execute(ctx, ref, true)
}

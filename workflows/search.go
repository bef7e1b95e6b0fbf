package workflows

import (
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/aksflow/aksflow/api"
)

// The search attributes, all of type Keyword. A run has them only if its namespace in Temporal does.
const (
	// SearchCluster is the cluster's name in Azure.
	SearchCluster = "AksflowCluster"
	// SearchTrigger says why the run was started.
	SearchTrigger = "AksflowTrigger"
	// SearchOutcome is set when the run ends.
	SearchOutcome = "AksflowOutcome"
)

// listOutcome tells a run that waits from one that has settled, which Temporal both lists as Completed.
func listOutcome(ctx workflow.Context, outcome api.Outcome) {
	if !workflow.GetTypedSearchAttributes(ctx).ContainsKey(temporal.NewSearchAttributeKeyKeyword(SearchCluster)) {
		return // Setting one that Temporal does not know would keep the run from ending.
	}
	if err := workflow.UpsertTypedSearchAttributes(ctx,
		temporal.NewSearchAttributeKeyKeyword(SearchOutcome).ValueSet(string(outcome))); err != nil {
		workflow.GetLogger(ctx).Warn("Could not set the outcome as a search attribute", "error", err)
	}
}

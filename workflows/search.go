package workflows

import (
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/run"
)

// listOutcome tells a run that waits from one that has settled, which Temporal both lists as Completed.
func listOutcome(ctx workflow.Context, outcome api.Outcome) {
	if !workflow.GetTypedSearchAttributes(ctx).ContainsKey(temporal.NewSearchAttributeKeyKeyword(run.SearchCluster)) {
		return // Setting one that Temporal does not know would keep the run from ending.
	}
	value := temporal.NewSearchAttributeKeyKeyword(run.SearchOutcome).ValueSet(string(outcome))
	if err := workflow.UpsertTypedSearchAttributes(ctx, value); err != nil {
		workflow.GetLogger(ctx).Warn("Could not set the outcome as a search attribute", "error", err)
	}
}

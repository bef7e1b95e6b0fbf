package workflows

import (
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/aksflow/aksflow/internal/run"
)

// listOutcome tells apart what Temporal lists alike, such as a run that waits and one that has settled.
// It does nothing unless the workflow was started with the given attribute.
func listOutcome(ctx workflow.Context, startedWith, outcome string) {
	attributes, key := workflow.GetTypedSearchAttributes(ctx), temporal.NewSearchAttributeKeyKeyword(run.SearchOutcome)
	if !attributes.ContainsKey(temporal.NewSearchAttributeKeyKeyword(startedWith)) {
		return // Setting one that Temporal does not know would keep the workflow from going on.
	}
	if listed, _ := attributes.GetKeyword(key); listed == outcome {
		return
	}
	if err := workflow.UpsertTypedSearchAttributes(ctx, key.ValueSet(outcome)); err != nil {
		workflow.GetLogger(ctx).Warn("Could not set the outcome as a search attribute", "error", err)
	}
}

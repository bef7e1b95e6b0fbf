package doctor

import (
	"context"
	"fmt"

	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/history"
	"github.com/aksflow/aksflow/internal/pollers"
	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/internal/search"
	"github.com/aksflow/aksflow/internal/text"
)

func (d *doctor) checkTemporal(ctx context.Context) []Finding {
	const check = "Temporal"
	temporal, err := d.Temporal.Dial(ctx)
	if err != nil {
		return []Finding{problem(check, err.Error(),
			"Start Temporal, or set TEMPORAL_ADDRESS and the other TEMPORAL_* variables as the operator has them")}
	}
	defer temporal.Close()
	ctx, cancel := context.WithTimeout(ctx, fleet.ListTimeout)
	defer cancel()
	where := fmt.Sprintf("namespace %s at %s", temporal.Namespace, temporal.Address)
	workers, err := pollers.Live(ctx, temporal.Client, run.TaskQueue)
	if err != nil {
		return []Finding{problem(check, where+": "+err.Error(),
			"Set TEMPORAL_NAMESPACE to one that you may use, "+
				"or run temporal operator namespace create --namespace "+text.Shell(temporal.Namespace))}
	}
	polling := passed("Worker", "%s polling the task queue %s", text.Count(len(workers), "worker"), run.TaskQueue)
	if len(workers) == 0 {
		polling = problem("Worker", "no worker polls the task queue "+run.TaskQueue+", so no run makes progress",
			"Start aksflow run or aksflow worker with these Temporal settings; if one is running, read its log")
	}
	return append([]Finding{passed(check, "%s", where), polling, checkAttributes(ctx, temporal)},
		checkRoutes(ctx, temporal.Client)...)
}

func checkAttributes(ctx context.Context, temporal *history.Client) Finding {
	const check = "Search attributes"
	missing, err := search.Missing(ctx, temporal.Client)
	switch {
	case err != nil:
		return note(check, "Temporal does not say which it has: "+err.Error(), "")
	case missing != nil:
		return note(check,
			"Temporal lacks "+text.List(missing, len(missing))+", so its web UI cannot list runs by cluster or outcome",
			"The starter adds them with its next run, if it may. Otherwise have an administrator run "+
				search.Command(temporal.Address, temporal.Namespace, missing))
	}
	return passed(check, "%s", text.List(search.Names, len(search.Names)))
}

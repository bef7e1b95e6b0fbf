package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"go.temporal.io/api/workflowservice/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/workflows"
)

type historyCommand struct {
	selection
	format format
	limit  int
}

func newHistory(g *globals) *cobra.Command {
	h := &historyCommand{selection: selection{globals: g}}
	cmd := h.command(&cobra.Command{
		Use: "history CLUSTER", Args: takes("CLUSTER"),
		Short: "List a cluster's runs, with what each changed",
		Long: `Lists a cluster's runs, newest first, for as long as Temporal keeps them. Name a
config that has been deleted as namespace/name.`,
		Example: `  aksflow history shop-eu
  aksflow history cattle-global-data/c-7k2mq --limit 50 -o json`,
		RunE: func(cmd *cobra.Command, args []string) error { return h.run(cmd, args[0]) },
	})
	h.format.addFlag(cmd)
	cmd.Flags().IntVar(&h.limit, "limit", 10, "the most runs to list")
	return cmd
}

func (h *historyCommand) run(cmd *cobra.Command, name string) error {
	if h.limit < 1 {
		return fmt.Errorf("--limit %d is not above zero", h.limit)
	}
	ctx, p := cmd.Context(), newPrinter(cmd.OutOrStdout())
	id, err := h.workflowID(ctx, name)
	if err != nil {
		return err
	}
	temporal, err := h.dialTemporal(ctx)
	if err != nil {
		return err
	}
	defer temporal.Close()
	runs, err := temporal.newest(ctx, id, h.limit)
	switch {
	case err != nil:
		return fmt.Errorf("reading the runs from Temporal: %w", err)
	case h.format != forPeople:
		return encode(p.out, h.format, listOf(runs))
	case len(runs) == 0:
		newPrinter(cmd.ErrOrStderr()).line("Temporal has no runs of %s.", name)
	}
	for i, run := range runs {
		if i > 0 {
			p.line("")
		}
		p.run(run)
	}
	return nil
}

func (h *historyCommand) workflowID(ctx context.Context, name string) (string, error) {
	config, err := h.find(ctx, name)
	if err == nil {
		return workflows.ID(config.Namespace, config.Name), nil
	}
	if !errors.Is(err, errNoSuchCluster) {
		return "", err
	}
	// Runs outlive their config. Only valid names go on, since the ID becomes part of a query.
	namespace, name, _ := strings.Cut(name, "/")
	if content.IsDNS1123Label(namespace) != nil || content.IsDNS1123Subdomain(name) != nil {
		return "", fmt.Errorf("%w. Name a deleted config as namespace/name", err)
	}
	return workflows.ID(namespace, name), nil
}

// newest returns up to limit runs of a workflow, the newest first.
func (r *runReader) newest(ctx context.Context, workflowID string, limit int) ([]*runReport, error) {
	ids, err := r.runIDs(ctx, workflowID, limit)
	if err != nil {
		return nil, err
	}
	type result struct {
		run *runReport
		err error
	}
	var runs []*runReport
	for _, result := range inParallel(ids, func(id string) (out result) {
		out.run, out.err = r.read(ctx, workflowID, id)
		return out
	}) {
		if result.err == nil {
			runs = append(runs, result.run)
		} else if !isForgotten(result.err) { // It expired after it was listed.
			return nil, result.err
		}
	}
	slices.SortStableFunc(runs, func(a, b *runReport) int { return b.Started.Compare(a.Started) })
	return runs, nil
}

func (r *runReader) runIDs(ctx context.Context, workflowID string, limit int) (ids []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	request := &workflowservice.ListWorkflowExecutionsRequest{Query: "WorkflowId = '" + workflowID + "'", PageSize: int32(min(limit, 100))}
	for {
		page, err := r.ListWorkflow(ctx, request)
		if err != nil {
			return nil, err
		}
		for _, info := range page.GetExecutions() {
			ids = append(ids, info.GetExecution().GetRunId())
		}
		if request.NextPageToken = page.GetNextPageToken(); len(request.NextPageToken) == 0 || len(ids) >= limit {
			return ids[:min(len(ids), limit)], nil
		}
	}
}

func (p *printer) run(run *runReport) {
	took, trigger := "after", cmp.Or(run.Trigger, "started by hand")
	if run.Ended.IsZero() {
		took = "for"
	}
	p.line("%s  %s %s %s: %s", painted{run.Started.Local().Format(time.DateTime + " MST"), bold}, paintOutcome(run.Outcome), took, elapsed(run.Started, run.Ended), trigger)
	p.checklist(run.Steps, true)
	if len(run.Steps) == 0 && run.Note == "" && !run.Ended.IsZero() {
		p.line("  Nothing was changed.")
	}
	// An old failure's undo command would also undo every edit since.
	message, _, _ := strings.Cut(run.Message, plan.UndoLead)
	for _, line := range []string{message, run.Note} {
		if line != "" {
			p.line("  %s", line)
		}
	}
	p.line("  %s", painted{run.URL, faint})
}

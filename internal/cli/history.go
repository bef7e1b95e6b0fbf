package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/workflows"
)

type historyCommand struct {
	control
	format format
	limit  int
}

func newHistory(g *globals) *cobra.Command {
	h := &historyCommand{control: control{selection: selection{globals: g}}}
	cmd := h.choosing(&cobra.Command{
		Use:   "history [CLUSTER]",
		Short: "List a cluster's runs, with what each changed",
		Long: `Lists a cluster's runs, newest first, for as long as Temporal keeps them. Name a
config that has been deleted as namespace/name.`,
		Example: `  aksflow history shop-eu
  aksflow history cattle-global-data/c-7k2mq --limit 50 -o json
  aksflow history -l env=prod --limit 1`,
		RunE: h.run,
	})
	h.format.addFlag(cmd)
	cmd.Flags().IntVar(&h.limit, "limit", 10, "the most runs to list for each cluster")
	return cmd
}

// subjects returns the cluster behind each workflow ID to list. It is nil for one that was asked for by name.
func (h *historyCommand) subjects(ctx context.Context, args []string) (map[string]*fleet.Names, error) {
	if len(args) == 1 && !h.several() { // Its config may be gone.
		if err := h.connect(); err != nil {
			return nil, err
		}
		id, err := h.WorkflowID(ctx, h.scope(), args[0])
		return map[string]*fleet.Names{id: nil}, err
	}
	chosen, err := h.choose(ctx, args)
	if err != nil {
		return nil, err
	}
	subjects := map[string]*fleet.Names{}
	for _, config := range chosen {
		subjects[workflows.ID(config.Namespace, config.Name)] = new(fleet.NamesOf(config))
	}
	return subjects, nil
}

func (h *historyCommand) run(cmd *cobra.Command, args []string) error {
	if h.limit < 1 {
		return fmt.Errorf("--limit %d is not above zero", h.limit)
	}
	ctx, p := cmd.Context(), newPrinter(cmd.OutOrStdout())
	subjects, err := h.subjects(ctx, args)
	if err != nil {
		return err
	}
	temporal, err := h.Temporal.Dial(ctx)
	if err != nil {
		return err
	}
	defer temporal.Close()
	runs, err := temporal.History(ctx, subjects, h.limit)
	switch {
	case err != nil:
		return fmt.Errorf("reading the runs from Temporal: %w", err)
	case h.format != forPeople:
		return encode(p.out, h.format, listOf(runs))
	case len(runs) == 0:
		newPrinter(cmd.ErrOrStderr()).line("Temporal has no runs of %s.", cmp.Or(strings.Join(args, ""), "those clusters"))
	}
	for i, run := range runs {
		if i > 0 {
			p.line("")
		}
		p.run(run)
	}
	return nil
}

func (p *printer) run(run *fleet.Run) {
	took, trigger := "after", cmp.Or(run.Trigger, "started by hand")
	if run.Ended.IsZero() {
		took = "for"
	}
	if run.Cluster != nil {
		p.line("%s", painted{run.Cluster.Title(), bold})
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

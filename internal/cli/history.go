package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/plan"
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
	if err := h.connect(); err != nil {
		return err
	}
	id, err := h.WorkflowID(ctx, h.scope(), name)
	if err != nil {
		return err
	}
	temporal, err := h.Temporal.Dial(ctx)
	if err != nil {
		return err
	}
	defer temporal.Close()
	runs, err := temporal.Newest(ctx, id, h.limit)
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

func (p *printer) run(run *fleet.Run) {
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

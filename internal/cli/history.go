package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/history"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/text"
)

const defaultRuns = 10

type historyCommand struct {
	control
	format format
	period history.Period
}

func newHistory(g *globals) *cobra.Command {
	h := &historyCommand{control: control{selection: selection{globals: g}}}
	cmd := h.choosing(&cobra.Command{
		Use:   "history [CLUSTER]",
		Short: "List a cluster's runs, with what each changed and who stood behind it",
		Long: `Lists a cluster's runs, newest first, for as long as Temporal keeps them. A deleted
cluster is found by its name too, and --all includes those. As CSV, there is a row
for each field that a step changed. Both also have the last changes that others have
made in Azure.`,
		Example: `  aksflow history shop-eu
  aksflow history -l env=prod --limit 1

  # For an audit
  aksflow history --all --since 90d -o csv`,
		RunE: h.run,
	})
	h.format.addFlag(cmd, asCSV)
	cmd.Flags().IntVar(&h.period.Limit, "limit", defaultRuns,
		"the most runs to list for each cluster; with --since or as CSV, all by default")
	cmd.Flags().Func("since",
		"only runs that began within this `period`, such as 90d or 12h, or from a date such as 2027-01-31",
		func(value string) (err error) {
			h.period.Since, err = parseSince(value, time.Now())
			return err
		})
	return cmd
}

func parseSince(value string, now time.Time) (time.Time, error) {
	since, err := time.Parse(time.RFC3339, value)
	if err != nil {
		since, err = time.ParseInLocation(time.DateOnly, value, time.Local)
	}
	if length, lengthErr := model.ParseDuration(strings.ToLower(value)); lengthErr == nil {
		since, err = now.Add(-time.Duration(length)), nil
	}
	if err != nil || !since.Before(now) {
		return time.Time{}, errors.New("give a period such as 90d or 12h, or a past date such as 2027-01-31")
	}
	return since, nil
}

func (h *historyCommand) run(cmd *cobra.Command, args []string) error {
	if h.period.Limit < 1 {
		return fmt.Errorf("--limit %d is not above zero", h.period.Limit)
	}
	unasked := !cmd.Flags().Changed("limit")
	if unasked && (!h.period.Since.IsZero() || h.format == asCSV) {
		h.period.Limit, unasked = 0, false
	} else if unasked {
		h.period.Limit++ // To learn whether there are more.
	}
	warnings := newPrinter(cmd.ErrOrStderr())
	runs, err := h.read(cmd.Context(), warnings, args)
	if unasked {
		runs = cutToDefault(warnings, runs)
	}
	// Programs that read JSON, and whoever asks for the last few runs, expect only runs.
	if err == nil && (h.format == forPeople || h.format == asCSV) && !cmd.Flags().Changed("limit") {
		runs = h.withSightings(cmd.Context(), args, runs)
	}
	switch {
	case err != nil:
		return err
	case h.format == asCSV:
		rollouts, err := h.Rollouts().List(cmd.Context(), h.scope())
		if err != nil && slices.ContainsFunc(runs, func(run *history.Run) bool { return run.Rollout != "" }) {
			warnings.line("Warning: the stages of rollouts are missing: %s", err)
		}
		return writeCSV(cmd.OutOrStdout(), runs, rollouts)
	case len(runs) == 0 && h.format == forPeople:
		newPrinter(cmd.ErrOrStderr()).line("Temporal has no runs of %s.", cmp.Or(strings.Join(args, ""), "those clusters"))
	}
	return printList(newPrinter(cmd.OutOrStdout()), h.format, runs, h.printRuns)
}

// withSightings adds the changes that others have made in Azure. A deleted config has taken its own with it.
func (h *historyCommand) withSightings(ctx context.Context, args []string, runs []*history.Run) []*history.Run {
	chosen, err := h.named(ctx, args)
	if err != nil {
		return runs
	}
	for _, config := range chosen {
		runs = append(runs, history.Sightings(configs.StatusOf(config), h.period.Since)...)
	}
	slices.SortStableFunc(runs, func(a, b *history.Run) int { return b.Started.Compare(a.Started) })
	return runs
}

// cutToDefault keeps the newest runs of each cluster, and says so if there are more.
func cutToDefault(warnings *printer, runs []*history.Run) []*history.Run {
	counts := map[string]int{}
	kept := collect.Filter(runs, func(run *history.Run) bool {
		config := run.Cluster.Namespace + "/" + run.Cluster.Name
		counts[config]++
		return counts[config] <= defaultRuns
	})
	if len(kept) < len(runs) {
		warnings.line("Warning: these are only the last %s runs of a cluster. For more, pass --limit or --since.",
			defaultRuns)
	}
	return kept
}

func (h *historyCommand) printRuns(p *printer, runs []*history.Run) {
	titled := h.several() || slices.ContainsFunc(runs, func(run *history.Run) bool {
		return *run.Cluster != *runs[0].Cluster
	})
	for i, run := range runs {
		if i > 0 {
			p.line("")
		}
		if titled {
			p.line("%s", painted{run.Cluster.Title(), bold})
		}
		p.run(run)
	}
}

func (h *historyCommand) read(ctx context.Context, warnings *printer, args []string) ([]*history.Run, error) {
	byName := len(args) == 1 && !h.several() // Its config may be gone.
	var chosen []*api.AKSClusterConfig
	var err error
	if byName {
		err = h.connect()
	} else {
		chosen, err = h.choose(ctx, args)
	}
	if err != nil {
		return nil, err
	}
	temporal, err := h.Temporal.Dial(ctx)
	if err != nil {
		return nil, err
	}
	defer temporal.Close()
	h.warnOfRetention(ctx, warnings, temporal)
	if byName {
		return h.HistoryOf(ctx, temporal, h.scope(), args[0], h.period)
	} else if h.selector == "" && !h.failed {
		return temporal.Search(ctx, func(n status.Names) bool {
			return h.scope() == "" || n.Namespace == h.scope()
		}, h.period)
	}
	return temporal.List(ctx, collect.Map(chosen, status.NamesOf), h.period)
}

func (h *historyCommand) warnOfRetention(ctx context.Context, p *printer, temporal *history.Client) {
	if h.period.Since.IsZero() {
		return
	}
	if kept, err := temporal.Retention(ctx); err != nil {
		p.line("Warning: Temporal does not say how long it keeps runs, so older ones may be missing: %s", err)
	} else if time.Since(h.period.Since) > kept+time.Minute {
		p.line("Warning: Temporal keeps runs for %s, so those that ended before %s are missing. "+
			"A notification route with all events keeps a lasting trail.",
			model.Duration(kept), time.Now().Add(-kept).Format(time.DateTime+" MST"))
	}
}

func (p *printer) run(run *history.Run) {
	if run.Outcome == history.Noticed {
		p.line("%s  %s: %s", painted{run.Started.Local().Format(time.DateTime + " MST"), bold},
			painted{run.Trigger, yellow}, run.MessageWithoutUndo)
		return
	}
	took, trigger := "after", cmp.Or(run.Trigger, "started by hand")
	if run.Ended.IsZero() {
		took = "for"
	}
	p.line("%s  %s %s %s: %s", painted{run.Started.Local().Format(time.DateTime + " MST"), bold},
		paintOutcome(run.Outcome), took, text.Elapsed(run.Started, run.Ended), trigger)
	p.lines("  %s", status.Credits(run.Authors))
	p.checklist(run.Steps, true)
	if len(run.Steps) == 0 && run.Note == "" && !run.Ended.IsZero() {
		p.line("  Nothing was changed.")
	}
	p.lines("  %s", run.MessageWithoutUndo, run.Note)
	p.line("  %s", painted{run.URL, faint})
}

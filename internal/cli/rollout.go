package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/internal/fleet"
)

func newRollout(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "rollout", Args: cobra.NoArgs,
		Short: "Take one change through a fleet, in stages that halt on failure",
		Long: `A rollout edits clusters a few at a time, stage by stage, and starts no further
cluster once one has failed. Each cluster's own approvals and windows still apply.`,
		Example: `  aksflow rollout start q1 --kubernetes 1.33 --stage env=dev --soak 24h --stage env=prod --max-parallel 2
  aksflow rollout status q1 --watch`,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newRolloutStart(g), newRolloutStatus(g), newRolloutList(g), newRolloutApprove(g), newRolloutUndo(g))
	cmd.AddCommand(rolloutControls(g)...)
	return cmd
}

// rolloutCommand gives a command a connection, and completes its first argument with the names of rollouts.
func (g *globals) rolloutCommand(
	cmd *cobra.Command, run func(context.Context, *fleet.Fleet, *printer, []string) error,
) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		f, err := g.fleet()
		if err != nil {
			return err
		}
		return run(cmd.Context(), f, newPrinter(cmd.OutOrStdout()), args)
	}
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, _ string) (names []cobra.Completion,
		_ cobra.ShellCompDirective,
	) {
		ctx, cancel := context.WithTimeout(cmd.Context(), fleet.AnswerTimeout)
		defer cancel()
		if f, err := g.fleet(); err == nil && len(args) == 0 {
			all, _ := f.Rollouts(ctx, g.namespace) // A shell has no place for an error.
			for i := range all {
				names = append(names, all[i].Name)
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
	return cmd
}

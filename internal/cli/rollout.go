package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/rollout/driver"
)

func newRollout(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "rollout", Args: cobra.NoArgs,
		Short: "Take one change through a fleet, in stages that halt on failure",
		Long: `A rollout edits clusters a few at a time, stage by stage, and starts no further
cluster once one has failed. Each cluster's own approvals and windows still apply.`,
		Example: `  aksflow rollout start q1 --kubernetes 1.33 --stage env=dev --soak 24h --stage env=prod --max-parallel 2
  aksflow rollout status q1 --watch`,
		RunE: showHelp,
	}
	cmd.AddCommand(newRolloutStart(g), newRolloutStatus(g), newRolloutList(g), newRolloutApprove(g), newRolloutUndo(g),
		newRolloutReport(g))
	for _, control := range rolloutControls {
		cmd.AddCommand(control.command(g))
	}
	return cmd
}

// rolloutSession is what a running command of aksflow rollout works with.
type rolloutSession struct {
	*printer
	cmd      *cobra.Command
	fleet    *fleet.Fleet
	rollouts driver.Store
}

// rolloutCommand gives a command its session.
func (g *globals) rolloutCommand(cmd *cobra.Command, run func(*rolloutSession, []string) error) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		f, err := g.fleet()
		if err != nil {
			return err
		}
		return run(&rolloutSession{newPrinter(cmd.OutOrStdout()), cmd, f, f.Rollouts()}, args)
	}
	cmd.ValidArgsFunction = fromServer(g.rolloutNames)
	return cmd
}

// onRollout is rolloutCommand for one whose first argument names a rollout. Run gets the other arguments.
func (g *globals) onRollout(
	cmd *cobra.Command, run func(*rolloutSession, *v1alpha1.Rollout, []string) error,
) *cobra.Command {
	return g.rolloutCommand(cmd, func(s *rolloutSession, args []string) error {
		r, err := s.rollouts.Find(cmd.Context(), g.namespace, args[0])
		if err != nil {
			return err
		}
		return run(s, r, args[1:])
	})
}

func (g *globals) rolloutNames(ctx context.Context, args []string, _ string) []cobra.Completion {
	f, err := g.fleet()
	if err != nil || len(args) > 0 {
		return nil
	}
	all, _ := f.Rollouts().List(ctx, g.namespace)
	return collect.Map(all, func(r v1alpha1.Rollout) cobra.Completion { return r.Name })
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/fleet"
)

func newWait(g *globals) *cobra.Command {
	s := &selection{globals: g}
	var timeout time.Duration
	cmd := s.command(&cobra.Command{
		Use: "wait CLUSTER", Args: takes("CLUSTER"),
		Short: "Wait until a cluster meets its spec, or its update fails",
		Long: `Waits until Azure meets the cluster's newest spec, and prints each step on the
way. A pause, an approval or a window is waited for too. It needs no Temporal.

The exit code is 0 once the cluster has settled or its deletion has ended, 3 if
the update failed, and 4 if the time ran out.`,
		Example: `  kubectl apply -f shop-eu.yaml && aksflow wait shop-eu --timeout 2h`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if timeout < 0 {
				return fmt.Errorf("--timeout %s is below zero", timeout)
			}
			ctx, p := cmd.Context(), newPrinter(cmd.OutOrStdout())
			config, err := s.find(ctx, args[0])
			if err != nil {
				return err
			}
			if timeout > 0 {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, timeout)
				defer cancel()
			}
			last, err := s.Follower(config, false).Follow(ctx, (&progressLines{printer: p}).see)
			if errors.Is(err, context.DeadlineExceeded) {
				return &exit{exitTimedOut, fmt.Sprintf("timed out after %s: %s", timeout, cmp.Or(last.Note, last.Message, last.Title()+" has not been seen to settle"))}
			}
			return conclude(p, config, last, err)
		},
	})
	cmd.Flags().DurationVar(&timeout, "timeout", 0, "how long to wait, such as 90m; by default without end")
	return cmd
}

// conclude turns the end of following a cluster into a command's last line and exit code.
func conclude(p *printer, config *api.AKSClusterConfig, last *fleet.Status, err error) error {
	switch {
	case errors.Is(err, configs.ErrGone) && config.DeletionTimestamp != nil:
		p.line("The config of %s is gone.", last.Title()) // Its cluster may have been left running.
		return nil
	case errors.Is(err, configs.ErrGone):
		return &exit{exitFailed, "the config of " + last.Title() + " was deleted meanwhile"}
	case err != nil:
		return configs.Explain(err)
	case last.State.Failed():
		return &exit{code: exitFailed}
	}
	return nil
}

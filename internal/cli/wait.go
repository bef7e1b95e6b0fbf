package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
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
			f := &follower{selection: s, config: config}
			last, err := f.follow(ctx, (&journal{printer: p}).see)
			if errors.Is(err, context.DeadlineExceeded) {
				return &exit{exitTimedOut, fmt.Sprintf("timed out after %s: %s", timeout, cmp.Or(last.Note, last.Message, last.title()+" has not been seen to settle"))}
			}
			return f.conclude(p, last, err)
		},
	})
	cmd.Flags().DurationVar(&timeout, "timeout", 0, "how long to wait, such as 90m; by default without end")
	return cmd
}

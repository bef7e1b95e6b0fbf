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
	c := &control{selection: selection{globals: g}}
	var timeout time.Duration
	cmd := c.command(&cobra.Command{
		Use:   "wait [CLUSTER]",
		Short: "Wait until clusters meet their specs, or their updates fail",
		Long: `Waits until Azure meets the cluster's newest spec, and prints each step on the
way. A pause, an approval or a window is waited for too. It needs no Temporal.
Of several clusters it follows one after the other, each to its end.

The exit code is 0 once every cluster has settled or its deletion has ended, 3 if
an update failed or the cluster is gone from Azure, and 4 if the time ran out.`,
		Example: `  kubectl apply -f shop-eu.yaml && aksflow wait shop-eu --timeout 2h
  aksflow wait -l env=dev`,
		PreRunE: func(*cobra.Command, []string) error {
			if timeout < 0 {
				return fmt.Errorf("--timeout %s is below zero", timeout)
			}
			return nil
		},
	}, func(ctx context.Context, p *printer, chosen []*api.AKSClusterConfig) error {
		if timeout > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, timeout)
			defer cancel()
		}
		if len(chosen) == 0 {
			return &exit{code: exitError} // Or a mistyped selector would let a script go on.
		}
		var errs []error
		for _, config := range chosen {
			last, err := c.Follower(config, false).Follow(ctx, (&progressLines{printer: p}).see)
			if errors.Is(err, context.DeadlineExceeded) {
				why := cmp.Or(last.Note, last.Message, last.Title()+" has not been seen to settle")
				return &exit{exitTimedOut, fmt.Sprintf("timed out after %s: %s", timeout, why)}
			}
			errs = append(errs, exitAfterFollowing(p, config, last, err))
			if errors.Is(err, context.Canceled) {
				break
			}
		}
		return errors.Join(errs...)
	})
	cmd.Flags().DurationVar(&timeout, "timeout", 0, "how long to wait, such as 90m; by default without end")
	return cmd
}

// exitAfterFollowing turns the end of following a cluster into a command's last line and exit code.
func exitAfterFollowing(p *printer, config *api.AKSClusterConfig, last *fleet.Details, err error) error {
	switch {
	case errors.Is(err, configs.ErrGone) && config.DeletionTimestamp != nil:
		p.line("The config of %s is gone.", last.Title()) // Its cluster may have been left running.
		return nil
	case errors.Is(err, configs.ErrGone):
		return &exit{exitFailed, "the config of " + last.Title() + " was deleted meanwhile"}
	case err != nil:
		return configs.Explain(err)
	case last.State.Failed(), last.Gone:
		return &exit{code: exitFailed}
	}
	return nil
}

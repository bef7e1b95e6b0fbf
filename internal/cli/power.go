package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/policy"
)

func newStop(g *globals) *cobra.Command {
	return switchCommand(g, &edit.Switch{Power: policy.Power{State: policy.Stopped}}, "is to be stopped", &cobra.Command{
		Use:   "stop [CLUSTER]",
		Short: "Stop a cluster or a node pool, until it is started",
		Long: `Stops the cluster, or with --pool only that pool, once the running step has ended.
Edits wait meanwhile, without an alert, and land after the start. If there is a
schedule, the stop lasts until that next starts it.`,
		Example: `  aksflow stop shop-dev
  aksflow stop shop-eu --pool gpu`,
	})
}

func newStart(g *globals) *cobra.Command {
	s := &edit.Switch{Power: policy.Power{State: policy.Running}}
	var schedule string
	cmd := switchCommand(g, s, "is to be started", &cobra.Command{
		Use:   "start [CLUSTER]",
		Short: "Start a cluster or a node pool, now or on a schedule",
		Long: `Starts the cluster, or with --pool only that pool. Pools come back at their old
size. If there is a schedule, it then runs until that next stops it.

With --schedule, it runs in those hours from now on, and is stopped outside them.`,
		Example: `  aksflow start shop-dev
  aksflow start -l env=dev --schedule 'weekdays 07:00-20:00 Europe/Berlin'`,
		PreRunE: func(cmd *cobra.Command, _ []string) (err error) {
			if cmd.Flags().Changed("schedule") {
				s.Power, err = policy.ParsePower(strings.TrimSpace(schedule))
				if err != nil {
					return fmt.Errorf("--schedule: %w", err)
				}
			}
			return nil
		},
	})
	cmd.Flags().StringVar(&schedule, "schedule", "", "the `hours` to run, written like a maintenance window")
	return cmd
}

func switchCommand(g *globals, s *edit.Switch, done string, cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringArrayVar(&s.Pools, "pool", nil, "only the node pool of this `name`; may be repeated")
	return newChange(g).command(cmd, done, s)
}

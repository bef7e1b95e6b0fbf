package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/edit"
)

func newRollback(g *globals) *cobra.Command {
	rollback := &edit.Rollback{}
	cmd := newChange(g).command(&cobra.Command{
		Use:   "rollback [CLUSTER] --pool POOL",
		Short: "Take a node pool back to the version that it ran before its upgrade",
		Long: `Lowers the pool's version in the spec to the one that Azure offers as its way back,
and lets a run replace its nodes. Approvals and windows hold that like an upgrade.

Azure offers one step back, for 7 days, to a version that is still supported, and
not on an auto-upgrade channel. A control plane cannot go back. If a pool cannot,
the command says why, changes nothing in that cluster, and exits 3.`,
		Example: `  aksflow rollback shop-eu --pool work

  # Is there a way back?
  aksflow rollback shop-eu --pool work --pool batch --dry-run`,
		PreRunE: func(*cobra.Command, []string) error {
			rollback.Pools = collect.Union(rollback.Pools)
			if len(rollback.Pools) == 0 || rollback.Pools[0] == "" {
				return errors.New("name the node pool with --pool. A control plane cannot be rolled back")
			}
			return nil
		},
	}, "is being rolled back", rollback)
	cmd.Flags().StringSliceVar(&rollback.Pools, "pool", nil, "`name` of the node pool; may be repeated")
	return cmd
}

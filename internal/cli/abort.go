package cli

import (
	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/internal/edit"
)

func newAbort(g *globals) *cobra.Command {
	return newChange(g).command(&cobra.Command{
		Use:   "abort [CLUSTER]",
		Short: "Have Azure abort what aksflow started, and drain nothing more",
		Long: `Has Azure abort the operations that aksflow started. An operation that somebody
else started goes on. An abort undoes nothing, so it shows what will be half done.

Afterwards scaling, tags and IP ranges still go through. Nothing rolls nodes or
deletes until aksflow retry, except for a pool that you roll back.`,
		Example: `  # An upgrade is stuck on a drain
  aksflow abort shop-eu

  aksflow abort -l env=prod --dry-run`,
	}, "is being aborted", edit.Abort{})
}

package cli

import "github.com/spf13/cobra"

func newWorker(g *globals) *cobra.Command {
	p := &process{globals: g, withWorker: true}
	return p.command(&cobra.Command{
		Use:   "worker",
		Short: "Carry out runs: plan, change Azure and report progress",
		Example: `  # Roll nodes and delete pools only on Saturday nights
  aksflow worker --default-window '0 2 * * SAT for 4h in Europe/Berlin'`,
		RunE: p.run,
	})
}

package cli

import "github.com/spf13/cobra"

func newStarter(g *globals) *cobra.Command {
	p := &process{globals: g, withStarter: true}
	return p.command(&cobra.Command{
		Use:   "starter",
		Short: "Watch configs and start a run for each edit",
		Example: `  # One of several, of which one leads
  aksflow starter --leader-elect aksflow --listen :8080`,
		RunE: p.run,
	})
}

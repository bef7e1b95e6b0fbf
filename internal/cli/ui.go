package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/internal/web"
)

func newUI(g *globals) *cobra.Command {
	var o web.Options
	cmd := &cobra.Command{
		Use: "ui", Args: cobra.NoArgs,
		Short: "Serve a page with the fleet's clusters and rollouts",
		Long: `Serves a live page on this machine's loopback address, until Ctrl-C. It acts with
your kubeconfig's rights, so keep the address to yourself: the secret in it is all
that a browser needs. It works without Temporal and without access to Azure.`,
		Example: `  aksflow ui

  # For a screen on the wall
  aksflow ui --read-only --port 8234`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			f, err := g.fleet()
			if err != nil {
				return err
			}
			o.Namespace = g.namespace
			page, err := web.Listen(cmd.Context(), f, o)
			if err != nil {
				return fmt.Errorf("--port: %w", err)
			}
			newPrinter(cmd.OutOrStdout()).line("Open %s\nCtrl-C stops it.", page.URL)
			return page.Serve(cmd.Context())
		},
	}
	cmd.Flags().IntVar(&o.Port, "port", 0, "the port on 127.0.0.1; by default any that is free")
	cmd.Flags().BoolVar(&o.ReadOnly, "read-only", false, "turn every action off")
	return cmd
}

package cli

import (
	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/status"
)

func newRetry(g *globals) *cobra.Command {
	c := newChange(g)
	cmd := c.command(&cobra.Command{
		Use:   "retry [CLUSTER]",
		Short: "Start a new run, which plans again and does what is left",
		Long: `Starts a new run. It compares the spec with Azure again, so finished steps drop
out, and it sends again what Azure shows as failed.

That can drain nodes and end an abort. So with --selector, --failed or --all it
first shows what would follow in each cluster, and asks.`,
		Example: `  aksflow retry shop-eu && aksflow wait shop-eu

  # After a quota was raised
  aksflow retry --failed -l region=eastus`,
	}, "will be tried again", edit.Retry{})
	showAndAsk := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if c.several() || c.dryRun || c.format != forPeople {
			c.yes = c.yes || !c.several()
			return showAndAsk(cmd, args)
		}
		chosen, err := c.choose(cmd.Context(), args)
		if err != nil {
			return err
		}
		config, p := chosen[0], newPrinter(cmd.OutOrStdout())
		if err := c.Retry(cmd.Context(), config); err != nil {
			return err
		}
		p.line("%s will be tried again.", status.TitleOf(config))
		p.remindOfPause(config)
		return nil
	}
	return cmd
}

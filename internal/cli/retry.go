package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/fleet"
)

func newRetry(g *globals) *cobra.Command {
	c := &control{selection: selection{globals: g}}
	return c.command(&cobra.Command{
		Use:   "retry [CLUSTER]",
		Short: "Start a new run, which plans again and does what is left",
		Long: `Starts a new run. It compares the spec with Azure again, so finished steps drop
out, and it sends again what Azure shows as failed.`,
		Example: `  aksflow retry shop-eu && aksflow wait shop-eu

  # After a quota was raised
  aksflow retry --failed -l region=eastus`,
	}, func(ctx context.Context, p *printer, chosen []*api.AKSClusterConfig) error {
		var errs []error
		for _, config := range chosen {
			errs = append(errs, c.retry(ctx, p, config))
		}
		return errors.Join(errs...)
	})
}

func (c *control) retry(ctx context.Context, p *printer, config *api.AKSClusterConfig) error {
	if err := c.Retry(ctx, config); err != nil {
		return err
	}
	p.line("%s will be tried again.", fleet.TitleOf(config))
	p.remindOfPause(config)
	return nil
}

package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/fleet"
)

func newResume(g *globals) *cobra.Command {
	c := &control{selection: selection{globals: g}}
	return c.command(&cobra.Command{
		Use:   "resume [CLUSTER]",
		Short: "Let a paused cluster's steps start again",
		Example: `  aksflow resume shop-eu
  aksflow resume -l env=prod`,
	}, func(ctx context.Context, p *printer, chosen []*api.AKSClusterConfig) error {
		var errs []error
		for _, config := range chosen {
			errs = append(errs, c.resume(ctx, p, config))
		}
		return errors.Join(errs...)
	})
}

func (c *control) resume(ctx context.Context, p *printer, config *api.AKSClusterConfig) error {
	wasPaused, err := c.Resume(ctx, config)
	if err == nil && wasPaused {
		p.line("%s is resumed.", fleet.TitleOf(config))
	} else if err == nil {
		p.line("%s was not paused.", fleet.TitleOf(config))
	}
	return err
}

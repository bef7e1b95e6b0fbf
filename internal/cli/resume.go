package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/api"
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
			if _, set := config.Annotations[api.AnnotationPaused]; !set {
				p.line("%s was not paused.", titleOf(config))
			} else if err := c.annotate(ctx, config, api.AnnotationPaused, nil); err != nil {
				errs = append(errs, err)
			} else {
				p.line("%s is resumed.", titleOf(config))
			}
		}
		return errors.Join(errs...)
	})
}

package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/plan"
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

func (c *control) resume(ctx context.Context, p *printer, object *api.AKSClusterConfig) error {
	_, own := object.Annotations[api.AnnotationPaused]
	config, err := c.Open(ctx, object)
	if err != nil && plan.AsFailure(err) == nil {
		return fmt.Errorf("%s: %w", titleOf(object), err)
	}
	var inRancher bool
	if err == nil {
		delete(config.Annotations, api.AnnotationPaused)
		inRancher = paused(config)
	}
	if !own && !inRancher {
		p.line("%s was not paused.", titleOf(object))
		return nil
	}
	var value *string
	if inRancher {
		found, err := c.Rancher.RemoveAnnotation(ctx, object, api.AnnotationPaused)
		if err != nil {
			return fmt.Errorf("%s is paused by the annotation %s on its cluster in Rancher, which could not be removed: %w", titleOf(object), api.AnnotationPaused, err)
		} else if !found {
			value = new("false") // That cluster is gone, so its pause can only be overruled.
		}
	}
	if err := c.annotate(ctx, object, api.AnnotationPaused, value); err != nil {
		return err
	}
	p.line("%s is resumed.", titleOf(object))
	return nil
}

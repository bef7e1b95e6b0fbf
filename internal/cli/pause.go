package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/fleet"
)

func newPause(g *globals) *cobra.Command {
	c := &control{selection: selection{globals: g}}
	return c.command(&cobra.Command{
		Use:   "pause [CLUSTER]",
		Short: "Start no further step, and say what Azure is still doing",
		Long: `Keeps every further step from starting, until aksflow resume. An operation that
Azure has accepted runs to its end; those are listed.`,
		Example: `  aksflow pause shop-eu

  # During an incident
  aksflow pause --all`,
	}, c.pause)
}

func (c *control) pause(ctx context.Context, p *printer, chosen []*api.AKSClusterConfig) error {
	// Every cluster is paused before Azure, which may be slow, is asked about any.
	var paused []*api.AKSClusterConfig
	errs := fleet.InParallel(chosen, func(config *api.AKSClusterConfig) error { return c.Pause(ctx, config) })
	for i, config := range chosen {
		if errs[i] == nil {
			paused = append(paused, config)
		}
	}
	for i, lines := range fleet.InParallel(paused, func(config *api.AKSClusterConfig) []string { return c.StillRunning(ctx, config) }) {
		p.line("%s is paused.", fleet.TitleOf(paused[i]))
		for _, line := range lines {
			p.line("  %s", line)
		}
	}
	return errors.Join(errs...)
}

package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/parallel"
	"github.com/aksflow/aksflow/internal/status"
)

type pauseCommand struct {
	control
	reason reason
}

func newPause(g *globals) *cobra.Command {
	c := &pauseCommand{control: control{selection: selection{globals: g}}}
	cmd := c.command(&cobra.Command{
		Use:   "pause [CLUSTER]",
		Short: "Start no further step, and say what Azure is still doing",
		Long: `Keeps every further step from starting, until aksflow resume. An operation that
Azure has accepted runs to its end; those are listed, and aksflow abort ends them.

When you pause several clusters, one that is paused already keeps its own reason.`,
		Example: `  aksflow pause shop-eu --reason 'load test until Friday'

  # During an incident
  aksflow pause --all --reason INC-4711`,
	}, c.pause)
	cmd.Flags().Var(&c.reason, "reason", "why, for whoever sees the pause")
	return cmd
}

func (c *pauseCommand) pause(ctx context.Context, p *printer, chosen []*api.AKSClusterConfig) error {
	// Every cluster is paused before Azure, which may be slow, is asked about any.
	errs := parallel.Map(chosen, func(config *api.AKSClusterConfig) error {
		if c.several() && configs.StatusOf(config).Paused {
			return c.Pause(ctx, config, "")
		}
		return c.Pause(ctx, config, string(c.reason))
	})
	var paused []*api.AKSClusterConfig
	for i, config := range chosen {
		if errs[i] == nil {
			paused = append(paused, config)
		}
	}
	running := parallel.Map(paused, func(config *api.AKSClusterConfig) []string { return c.StillRunning(ctx, config) })
	for i, config := range paused {
		p.line("%s is paused%s.", status.TitleOf(config), inBrackets(configs.StatusOf(config).PauseReason))
		p.lines("  %s", running[i]...)
	}
	return errors.Join(errs...)
}

package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
)

// control is a command that acts on one cluster or on many.
type control struct {
	selection
	all bool
}

// command makes cmd call act with the chosen configs.
func (c *control) command(
	cmd *cobra.Command, act func(context.Context, *printer, []*api.AKSClusterConfig) error,
) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		chosen, err := c.choose(cmd.Context(), args)
		if err != nil {
			return err
		} else if len(chosen) == 0 {
			c.sayNone(cmd)
		}
		return act(cmd.Context(), newPrinter(cmd.OutOrStdout()), chosen)
	}
	return c.choosing(cmd)
}

// choosing gives cmd the argument and the flags that choose clusters.
func (c *control) choosing(cmd *cobra.Command) *cobra.Command {
	cmd.Args = cobra.MaximumNArgs(1)
	c.addSelectorFlag(cmd)
	c.addFailedFlag(cmd)
	cmd.Flags().BoolVar(&c.all, "all", false, "every cluster")
	return c.selection.command(cmd)
}

// several reports whether the clusters are chosen by flags, not by name.
func (c *control) several() bool { return c.all || c.failed || c.selector != "" }

func (c *control) choose(ctx context.Context, args []string) ([]*api.AKSClusterConfig, error) {
	switch {
	case len(args) == 1 && c.all:
		return nil, errors.New("name a cluster or pass --all, not both")
	case len(args) == 0 && !c.several():
		return nil, errors.New("name a cluster, or choose several with --selector, --failed or --all")
	}
	return c.named(ctx, args)
}

func (p *printer) remindOfPause(config *api.AKSClusterConfig) {
	if configs.StatusOf(config).Paused {
		p.line("  It is paused, so no step starts until you run aksflow resume %s", config.Name)
	}
}

package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/status"
)

// rolloutControl is a command that only sets annotations on a rollout.
type rolloutControl struct {
	use, short, example string
	// done follows the rollout's name once that has worked.
	done   string
	decide func(r *v1alpha1.Rollout, c *rollout.Controls, members []string) error
}

func rolloutControls(g *globals) (commands []*cobra.Command) {
	for _, control := range []rolloutControl{{
		"pause ROLLOUT", "Start no further cluster until the rollout is resumed", "pause q1",
		"is paused. Clusters that are updating go on.",
		func(_ *v1alpha1.Rollout, c *rollout.Controls, _ []string) error { c.Paused = true; return nil },
	}, {
		"resume ROLLOUT", "Let a paused rollout go on", "resume q1", "is no longer paused.",
		func(_ *v1alpha1.Rollout, c *rollout.Controls, _ []string) error { return c.Resume() },
	}, {
		"abort ROLLOUT", "End a rollout for good, and undo nothing", "abort q1",
		"is aborted. Clusters that it has edited go on; aksflow abort CLUSTER stops one.",
		func(_ *v1alpha1.Rollout, c *rollout.Controls, _ []string) error { c.Aborted = true; return nil },
	}, {
		"retry ROLLOUT [CLUSTER...]", "Try the failed members again, or the named ones", "retry q1 shop-eu", "tries again.",
		func(r *v1alpha1.Rollout, c *rollout.Controls, members []string) error {
			return c.Retry(r, members, time.Now())
		},
	}, {
		"skip ROLLOUT CLUSTER...", "Go on without the named members", "skip q1 shop-eu",
		"goes on without them. An edit that it has made stays.",
		func(_ *v1alpha1.Rollout, c *rollout.Controls, members []string) error {
			c.Skipped = append(c.Skipped, members...)
			return nil
		},
	}} {
		commands = append(commands, control.command(g))
	}
	return commands
}

func (control rolloutControl) command(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: control.use, Short: control.short, Long: control.short + ".",
		Example: "  aksflow rollout " + control.example,
		Args:    takes("ROLLOUT"),
	}
	if strings.HasSuffix(control.use, "...") {
		cmd.Args = cobra.MinimumNArgs(2)
	} else if strings.HasSuffix(control.use, "...]") {
		cmd.Args = cobra.MinimumNArgs(1)
	}
	return g.rolloutCommand(cmd, func(ctx context.Context, f *fleet.Fleet, p *printer, args []string) error {
		err := f.Control(ctx, g.namespace, args[0], func(r *v1alpha1.Rollout, c *rollout.Controls) error {
			members, err := findMembers(ctx, f, r, args[1:])
			if err != nil {
				return err
			}
			return control.decide(r, c, members)
		})
		if err == nil {
			p.line("Rollout %s %s", args[0], control.done)
		}
		return err
	})
}

// findMembers takes names in Azure too. A member whose config is gone has only its own.
func findMembers(ctx context.Context, f *fleet.Fleet, r *v1alpha1.Rollout, names []string) (members []string, _ error) {
	var open []string
	for i := range r.Status.Stages {
		if r.Status.Stages[i].Passed == nil {
			open = append(open, rollout.Names(&r.Status.Stages[i])...)
		}
	}
	for _, name := range names {
		if !slices.Contains(open, name) {
			config, err := f.Find(ctx, r.Namespace, name)
			if err != nil {
				return nil, err
			} else if name = config.Name; !slices.Contains(open, name) || config.Namespace != r.Namespace {
				return nil, fmt.Errorf("%s is in no stage of rollout %s that is still to pass", status.TitleOf(config), r.Name)
			}
		}
		members = append(members, name)
	}
	return members, nil
}

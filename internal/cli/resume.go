package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/status"
)

type resumeCommand struct {
	control
	reason string
	yes    bool
}

func newResume(g *globals) *cobra.Command {
	c := &resumeCommand{control: control{selection: selection{globals: g}}}
	cmd := &cobra.Command{
		Use:   "resume [CLUSTER]",
		Short: "Let a paused cluster's steps start again",
		Long: `Ends a pause. If the chosen clusters are paused for different reasons, it lists
them and asks, since some may be somebody else's.`,
		Example: `  aksflow resume shop-eu

  # After an incident, leaving older pauses in place
  aksflow resume --all --reason INC-4711`,
	}
	cmd.Flags().StringVar(&c.reason, "reason", "", "end only the pauses that have this reason")
	cmd.Flags().BoolVarP(&c.yes, "yes", "y", false, "end pauses with different reasons without asking")
	return c.command(cmd, func(ctx context.Context, p *printer, chosen []*api.AKSClusterConfig) error {
		byReason := cmd.Flags().Changed("reason")
		paused := collect.Filter(collect.Map(chosen, configs.StatusOf), func(s status.Status) bool { return s.Paused })
		mixed := slices.ContainsFunc(paused, func(s status.Status) bool { return s.PauseReason != paused[0].PauseReason })
		asks := mixed && !c.yes && !byReason
		if asks {
			if err := confirmMixed(cmd, p, paused); err != nil {
				return err
			}
		}
		var errs []error
		for _, config := range chosen {
			s := configs.StatusOf(config)
			var resume edit.Resume
			if asks {
				resume.Reason = &s.PauseReason
			} else if byReason {
				resume.Reason = new(strings.TrimSpace(c.reason))
			}
			if byReason && s.Paused && s.PauseReason != *resume.Reason {
				p.line("%s stays paused (%s).", s.Title(), cmp.Or(s.PauseReason, noReason))
			} else {
				errs = append(errs, c.resume(ctx, p, config, resume))
			}
		}
		return errors.Join(errs...)
	})
}

const noReason = "no reason was given"

func confirmMixed(cmd *cobra.Command, p *printer, paused []status.Status) error {
	for _, s := range paused {
		p.line("%s is paused (%s).", s.Title(), cmp.Or(s.PauseReason, noReason))
	}
	return confirm(cmd, "The reasons differ. Resume them all?", "nothing was resumed", "--reason or --yes")
}

func (c *resumeCommand) resume(ctx context.Context, p *printer, config *api.AKSClusterConfig, r edit.Resume) error {
	reason := configs.StatusOf(config).PauseReason
	wasPaused, err := c.Resume(ctx, config, r)
	switch {
	case err != nil:
	case !wasPaused:
		p.line("%s was not paused.", status.TitleOf(config))
	case reason != "":
		p.line("%s is resumed. It was paused for: %s", status.TitleOf(config), reason)
	default:
		p.line("%s is resumed.", status.TitleOf(config))
	}
	return err
}

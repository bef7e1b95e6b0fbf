package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/status"
)

// rolloutControl is a command that makes one request of a rollout.
type rolloutControl struct {
	action rollout.Action
	args   cobra.PositionalArgs
	// members ends the usage line, and example the example.
	members, example string
	short            string
	// done follows the rollout's name once the request is made.
	done string
}

var rolloutControls = []rolloutControl{{
	action: rollout.Pause, args: exactArgs("ROLLOUT"),
	short: "Start no further cluster until the rollout is resumed",
	done:  "is paused. Clusters that are updating go on.",
}, {
	action: rollout.Resume, args: exactArgs("ROLLOUT"),
	short: "Let a paused rollout go on",
	done:  "is no longer paused.",
}, {
	action: rollout.Abort, args: exactArgs("ROLLOUT"),
	short: "End a rollout for good, and undo nothing",
	done:  "is aborted. Clusters that it has edited go on; aksflow abort CLUSTER stops one.",
}, {
	action: rollout.Retry, args: cobra.MinimumNArgs(1), members: " [CLUSTER...]", example: " shop-eu",
	short: "Try the failed members again, or the named ones",
	done:  "tries again.",
}, {
	action: rollout.Skip, args: cobra.MinimumNArgs(2), members: " CLUSTER...", example: " shop-eu",
	short: "Go on without the named members",
	done:  "goes on without them. An edit that it has made stays.",
}}

func (control rolloutControl) command(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: string(control.action) + " ROLLOUT" + control.members, Args: control.args,
		Short: control.short, Long: control.short + ".",
		Example: "  aksflow rollout " + string(control.action) + " q1" + control.example,
	}
	var yes bool
	if control.action == rollout.Retry {
		cmd.Long += " It shows what would\nfollow, and on a terminal asks first unless every step is harmless."
		cmd.Flags().BoolVarP(&yes, "yes", "y", false, "go ahead without asking")
	}
	return g.onRollout(cmd, func(s *rolloutSession, r *v1alpha1.Rollout, names []string) error {
		members, err := s.findMembers(r, names)
		request := rollout.Request{Action: control.action, Members: members}
		if err == nil {
			err = s.showAndAsk(r, request, yes)
		}
		if err == nil {
			err = s.rollouts.Submit(cmd.Context(), r, request)
		}
		if err == nil {
			s.line("Rollout %s %s", r.Name, control.done)
		}
		return err
	})
}

// showAndAsk prints the steps that a request would lead to. Only a person on a terminal is asked.
func (s *rolloutSession) showAndAsk(r *v1alpha1.Rollout, request rollout.Request, yes bool) error {
	shown, err := s.rollouts.Ask(s.cmd.Context(), r, request)
	for _, preview := range shown.Previews {
		s.preview(&preview.Preview)
	}
	if err != nil || yes || !canAsk(s.cmd) || !slices.ContainsFunc(shown.Previews, mayDisrupt) {
		return err
	}
	if err := confirm(s.cmd, "Go ahead?", "nothing was changed", "--yes"); err != nil {
		return err
	}
	now, err := s.rollouts.Ask(s.cmd.Context(), r, request)
	if err == nil && now.Shown != shown.Shown {
		return edit.ErrChanged
	}
	return err
}

func mayDisrupt(v *edit.Proposal) bool {
	return v.Error != "" || slices.ContainsFunc(v.Steps, func(s status.Step) bool { return s.Risk != api.RiskHarmless })
}

// findMembers takes names in Azure too. A member whose config is gone has only its own.
func (s *rolloutSession) findMembers(r *v1alpha1.Rollout, names []string) (members []string, _ error) {
	open := func(name string) bool {
		return slices.ContainsFunc(r.Status.Stages, func(stage v1alpha1.StageStatus) bool {
			if stage.Passed != nil {
				return slices.Contains(rollout.NamesOf(stage.Members), name)
			}
			return slices.Contains(rollout.Names(&stage), name)
		})
	}
	for _, name := range names {
		if !open(name) && rollout.Skip.Possible(r) {
			config, err := s.fleet.Find(s.cmd.Context(), r.Namespace, name)
			if err != nil {
				return nil, err
			}
			if !open(config.Name) || config.Namespace != r.Namespace {
				return nil, fmt.Errorf("%s has not failed in rollout %s, and is in no stage that is still to pass",
					status.TitleOf(config), r.Name)
			}
			name = config.Name
		}
		members = append(members, name)
	}
	return members, nil
}

package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/rollout"
)

func newRolloutApprove(g *globals) *cobra.Command {
	var steps bool
	c := &approveCommand{control: control{selection: selection{globals: g}}}
	cmd := &cobra.Command{
		Use: "approve ROLLOUT [STAGE]", Args: cobra.RangeArgs(1, 2),
		Short: "Let a stage begin",
		Long: `Approves the named stage, or the next that needs approval. The stage still waits
for the one before it.

With --steps it then stays, shows each member's held steps when its turn comes, and
approves them with your own rights, as aksflow approve does.`,
		Example: `  aksflow rollout approve q1
  aksflow rollout approve q1 prod --steps`,
	}
	cmd.Flags().BoolVar(&steps, "steps", false, "also approve the held steps of the stage's members")
	cmd.Flags().BoolVarP(&c.yes, "yes", "y", false, "with --steps, approve whatever is held without asking")
	cmd.Flags().Var(&c.reason, "reason", "why, such as the number of a change ticket")
	return g.rolloutCommand(cmd, func(ctx context.Context, f *fleet.Fleet, p *printer, args []string) error {
		var stage int
		err := f.Control(ctx, g.namespace, args[0], func(r *v1alpha1.Rollout, controls *rollout.Controls) (err error) {
			if stage, err = controls.StageToApprove(r, strings.Join(args[1:], ""), steps); err == nil {
				controls.Reason = string(c.reason)
				controls.Approved, args = append(controls.Approved, r.Spec.Stages[stage].Name),
					[]string{r.Name, r.Spec.Stages[stage].Name}
			}
			return err
		})
		if err != nil {
			return err
		}
		if p.line("Stage %s of rollout %s is approved.", args[1], args[0]); !steps {
			return nil
		}
		c.Fleet, c.all = f, true
		return c.approveMembers(cmd, p, args[0], stage)
	})
}

// approveMembers follows a stage until no member is left to hold steps.
func (c *approveCommand) approveMembers(cmd *cobra.Command, p *printer, name string, index int) error {
	asked := map[string]string{}
	return wait.PollUntilContextCancel(cmd.Context(), time.Second, true, func(ctx context.Context) (bool, error) {
		r, err := c.Rollout(ctx, c.namespace, name)
		if err != nil || r.Status.Phase.Ended() || len(r.Status.Stages) == 0 {
			return err == nil && r.Status.Phase.Ended(), err
		} else if r.Status.Phase == v1alpha1.Halted {
			return false, &exit{exitFailed, "the rollout has halted: " + r.Status.Message}
		}
		stage := &r.Status.Stages[index]
		for _, m := range stage.Members {
			if m.State != v1alpha1.MemberHeld || asked[m.Name] == m.Reason {
				continue
			}
			asked[m.Name] = m.Reason
			config, err := c.Find(ctx, "", r.Namespace+"/"+m.Name)
			if err != nil {
				return false, err
			}
			if err := c.decide(cmd, p, []request{c.request(ctx, config)}); err != nil {
				return false, err
			}
		}
		return len(stage.Pending)+len(stage.Members) == len(rollout.Failures(stage)), nil
	})
}

package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/aksflow/aksflow/api/v1alpha1"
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
	return g.onRollout(cmd, func(s *rolloutSession, r *v1alpha1.Rollout, named []string) error {
		request := rollout.Request{Action: rollout.Approve, Stage: cmp.Or(strings.Join(named, ""), rollout.Unapproved(r))}
		request.Approval.Reason = string(c.reason)
		if request.Stage == "" && steps {
			request.Stage = r.Spec.Stages[max(rollout.Current(r), 0)].Name
		}
		if err := s.rollouts.Submit(cmd.Context(), r, request); err != nil {
			return err
		}
		s.line("Stage %s of rollout %s is approved.", request.Stage, r.Name)
		s.lines("It has waited because %s.", request.Why(r))
		if !steps {
			return nil
		}
		c.Fleet = s.fleet
		c.all = true
		return c.approveMembers(s, rollout.RefTo(r), request.Stage)
	})
}

// approveMembers follows a stage until no member is left to hold steps, or the rollout needs more than approvals.
func (c *approveCommand) approveMembers(s *rolloutSession, ref rollout.Ref, name string) error {
	asked := map[string]string{}
	var said string
	return wait.PollUntilContextCancel(s.cmd.Context(), time.Second, true, func(ctx context.Context) (bool, error) {
		r, err := s.rollouts.Get(ctx, ref)
		if err != nil || r.Status.Phase.Ended() {
			return true, err
		}
		stage := rollout.StageNamed(r, name)
		for _, m := range stage.Members {
			if m.State != v1alpha1.MemberHeld || asked[m.Name] == m.Reason {
				continue
			}
			asked[m.Name] = m.Reason
			config, err := c.Find(ctx, "", r.Namespace+"/"+m.Name)
			if err == nil {
				err = c.decide(s.cmd, s.printer, []request{c.request(ctx, config)})
			}
			if err != nil {
				return false, err
			}
		}
		if why := c.obstacle(ctx, r); why != "" {
			return false, &exit{exitFailed, why}
		}
		if message := rollout.Message(r); message != said && r.Status.Phase != v1alpha1.Progressing {
			said = message
			newPrinter(s.cmd.ErrOrStderr()).line("%s", message)
		}
		return stage.Name != "" && len(stage.Pending)+len(stage.Members) == len(rollout.Failures(stage)), nil
	})
}

// obstacle says what a person must do before the rollout can go on, other than to approve steps, or is empty.
func (c *approveCommand) obstacle(ctx context.Context, r *v1alpha1.Rollout) string {
	switch {
	case r.Status.Phase == v1alpha1.Halted:
		return "the rollout has halted: " + r.Status.Message
	case r.Status.Phase == v1alpha1.Paused && rollout.ControlsOf(r).Paused:
		return "the rollout is paused: " + r.Status.Message
	case r.Status.Phase != v1alpha1.Waiting:
		return ""
	case r.Status.Asks != "" && r.Status.Asks == rollout.Unapproved(r):
		return r.Status.Message
	}
	for _, m := range rollout.CurrentStage(r).Members {
		config := &api.AKSClusterConfig{}
		err := c.Kube.Get(ctx, client.ObjectKey{Namespace: r.Namespace, Name: m.Name}, config)
		if err == nil && !m.Failed && configs.StatusOf(config).Paused {
			return fmt.Sprintf("%s is paused. Run aksflow resume %s, and then this command again", rollout.Title(&m), m.Name)
		}
	}
	return ""
}

package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/rollout"
)

func newRolloutUndo(g *globals) *cobra.Command {
	var l launch
	cmd := &cobra.Command{
		Use: "undo ROLLOUT [NAME]", Args: cobra.RangeArgs(1, 2),
		Short: "Start a rollout that brings back each member's earlier values",
		Long: `Aborts the rollout if it is open, and starts another in reverse order, by default
named ROLLOUT-undo. It first lists what cannot go back, what somebody has changed since,
and each safeguard that it loosens.`,
		Example: "  aksflow rollout undo q1",
	}
	l.addFlags(cmd)
	return g.onRollout(cmd, func(s *rolloutSession, source *v1alpha1.Rollout, name []string) error {
		r := &v1alpha1.Rollout{Spec: rollout.Undo(source)}
		r.Namespace, r.Name = source.Namespace, cmp.Or(strings.Join(name, ""), source.Name+"-undo")
		if len(r.Spec.Stages) == 0 {
			return fmt.Errorf("no stage of rollout %s has begun, so there is nothing to undo", source.Name)
		}
		l.undone = source
		return l.run(s, r)
	})
}

// abortFor ends a rollout, and gives its undo any stage that has begun in the meantime.
func (s *rolloutSession) abortFor(undo, source *v1alpha1.Rollout) error {
	ctx := s.cmd.Context()
	// This fails too if the rollout has ended already.
	refusal := s.rollouts.Submit(ctx, source, rollout.Request{Action: rollout.Abort})
	ended := func(ctx context.Context) (bool, error) {
		now, err := s.rollouts.Get(ctx, rollout.RefTo(source))
		undo.Spec = rollout.Undo(now)
		return now.Status.Phase.Ended(), err
	}
	err := wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, fleet.ListTimeout, true, ended)
	if wait.Interrupted(err) && ctx.Err() == nil {
		return cmp.Or(refusal, fmt.Errorf("rollout %s is aborted, but no worker has ended it yet. "+
			"Run aksflow doctor, and then this command again", source.Name))
	}
	return err
}

package fleet

import (
	"cmp"
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/status"
)

// See looks at a member of a rollout. It asks Azure nothing.
func (f *Fleet) See(ctx context.Context, r *v1alpha1.Rollout, name, retry string) rollout.Sight {
	m, err := f.member(ctx, r, name)
	var c *configs.Config
	if err == nil {
		c, err = configs.Open(m.AKSClusterConfig)
	}
	if failure.Of(err) != nil {
		return rollout.Sight{ClusterName: m.Spec.ClusterName, Condition: rollout.Broken, Reason: err.Error()}
	} else if err != nil {
		return rollout.Sight{Reason: err.Error()}
	}
	now := c.Describe()
	c.SeeCluster(m.Owned)
	seen := rollout.Sight{
		ClusterName: m.Spec.ClusterName, Reason: now.Reason(), Unready: cmp.Or(now.Unhealthy, m.Owned.Unready()),
		LastHandled: m.Marked(r, retry),
	}
	seen.Edited, seen.Overwritten, seen.Reverted = m.Check(r)
	switch {
	// What the config says is about the spec before, however settled it looks.
	case plan.SpecDigest(m.Owned.Spec) != plan.SpecDigest(m.Spec), !c.Current() && c.CheckRoom() == nil,
		now.State == status.Queued, now.State == api.OutcomeRunning:
		seen.Condition = rollout.Working
	case now.State == api.OutcomeBlocked:
		seen.Condition = rollout.Blocked
	case now.State.Failed(), now.Failure != "":
		seen.Condition = rollout.Broken
	case now.State == api.OutcomeSettled:
		seen.Condition = rollout.Settled
	default:
		seen.Condition = rollout.Held
	}
	if now.Paused {
		seen.Resting = "it is paused"
	}
	if power := c.Policy().Power; now.Power == status.Stopped {
		if seen.Resting = "it is stopped"; power.String() != "" { // On purpose, so it is no failure.
			seen.Unready = ""
		}
	}
	return seen
}

func (f *Fleet) member(ctx context.Context, r *v1alpha1.Rollout, name string) (edit.Member, error) {
	m, err := f.ReadMember(ctx, client.ObjectKey{Namespace: r.Namespace, Name: name})
	if err == nil && !rollout.HasMember(r, m) {
		return m, failure.Refused("its config has been deleted, and another config has taken its name")
	}
	return m, err
}

// EditMember reads a member, and makes the rollout's edit.
func (f *Fleet) EditMember(ctx context.Context, r *v1alpha1.Rollout, which *v1alpha1.Member, allow func() error) error {
	m, err := f.member(ctx, r, which.Name)
	if failure.Of(err) != nil && r.Spec.Undo != "" {
		return failure.Refused("%v, so there is nothing to undo. Skip it", err)
	} else if err != nil {
		return err
	}
	return f.Editor.EditMember(ctx, r, m, which, allow)
}

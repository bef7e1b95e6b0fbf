package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/rollout"
)

// neighbours reads the other rollouts that have edited a rollout's members, for one round of turns.
type neighbours struct {
	Store
	// reads has a *sharedRead for each, and over those that edit nothing any more.
	reads, over sync.Map
}

// checkIdle fails while another rollout's edit of the member is on its way, so that each sees the end of its own.
// An edit that comes after the member was read makes the write fail.
func (n *neighbours) checkIdle(ctx context.Context, r *v1alpha1.Rollout, m edit.Member) error {
	last := m.LastRollout()
	if _, over := n.over.Load(last); over || last.Name == "" || last.UID == r.UID || last.UID == r.Status.Undoes {
		return nil
	}
	read, _ := n.reads.LoadOrStore(last, &sharedRead{read: func() (*v1alpha1.Rollout, error) { return n.Get(ctx, last) }})
	switch other, err := read.(*sharedRead).get(); {
	case errors.Is(err, ErrDeleted), err == nil && rollout.Over(other):
		n.over.Store(last, true)
	case err != nil:
		return err
	case rollout.IsEditing(other, m.Name) && m.Marked(other, retryOf(other, m.Name)):
		return fmt.Errorf("rollout %s is updating it", other.Name)
	}
	return nil
}

func retryOf(r *v1alpha1.Rollout, member string) string {
	return cmp.Or(collect.Find(rollout.Unfinished(r), func(m v1alpha1.Member) bool { return m.Name == member }),
		&v1alpha1.Member{}).Retry
}

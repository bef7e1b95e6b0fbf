package driver

import (
	"context"
	"errors"
	"sync"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/parallel"
	"github.com/aksflow/aksflow/internal/rollout"
)

var errNotNow = errors.New("the rollout has been paused or has ended")

// takeTurns edits the members that have their turn, and notes in the status those that could not be edited.
func (d *Driver) takeTurns(ctx context.Context, r *v1alpha1.Rollout) error {
	latest := &sharedRead{read: func() (*v1alpha1.Rollout, error) { return d.Get(ctx, rollout.RefTo(r)) }}
	others := &neighbours{Store: d.Store}
	var mu sync.Mutex
	var untried rollout.UntriedError
	take := func(m v1alpha1.Member) v1alpha1.Member {
		if !rollout.MayEdit(r, &m) {
			return m
		}
		// Planning may take a while, so this is asked again just before the write.
		err := d.TakeTurn(ctx, r, &m, func(read edit.Member) error {
			if err := others.checkIdle(ctx, r, read); err != nil {
				return err
			}
			now, err := latest.get()
			if err == nil && !rollout.MayEdit(now, &m) {
				return errNotNow
			}
			return err
		})
		switch more, isUntried := errors.AsType[rollout.UntriedError](err); {
		case isUntried:
			mu.Lock()
			defer mu.Unlock()
			untried = collect.Union(untried, more)
		case failure.Of(err) != nil:
			rollout.Fail(&m, failure.Of(err).Error())
		case err != nil && !errors.Is(err, errNotNow) && !errors.Is(err, edit.ErrChanged):
			rollout.Note(&m, m.State, "it cannot be edited yet: "+err.Error())
		}
		return m
	}
	for _, s := range r.Status.Stages {
		copy(s.Members, parallel.Map(s.Members, take))
	}
	if untried != nil {
		rollout.AskAbout(r, untried)
	}
	return ctx.Err()
}

// TakeTurn makes the rollout's edit of one member, unless it has been made. Allow is asked last.
func (s Store) TakeTurn(ctx context.Context, r *v1alpha1.Rollout, which *v1alpha1.Member,
	allow func(edit.Member) error,
) error {
	m, err := s.member(ctx, r, which.Name)
	if failure.Of(err) != nil && r.Spec.Undo != "" {
		return failure.Refused("%v, so there is nothing to undo. Skip it", err)
	} else if err != nil {
		return err
	}
	if err := s.checkLatest(ctx, r, which.Name); err != nil {
		return err
	}
	return s.EditMember(ctx, r, m, which, func() error { return allow(m) })
}

// checkLatest keeps the retry of a completed rollout from working against its undo, or against a later change.
func (s Store) checkLatest(ctx context.Context, r *v1alpha1.Rollout, member string) error {
	if !r.Status.Phase.Ended() {
		return nil
	}
	all, err := s.List(ctx, r.Namespace)
	if later := rollout.Successor(r, all, member); later != "" {
		return failure.Refused("rollout %s does not edit %s again, because the later rollout %s has that cluster",
			r.Name, member, later)
	}
	return err
}

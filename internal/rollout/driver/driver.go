// Package driver carries rollouts out: it looks at the members, stores what the rules of
// package rollout make of that, and edits those whose turn has come.
//
// A turn is stored before its edit is made, under the rollout's resourceVersion, and an edit leaves a
// mark in the same write. So a driver may be killed at any point, and two may run at once.
package driver

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/notify"
	"github.com/aksflow/aksflow/internal/rollout"
)

const (
	// The pause between looks grows from the one to the other while nothing happens.
	minPause, maxPause = 200 * time.Millisecond, 5 * time.Second
	// doneInterval is how often the members that are done are looked at while others update. Where
	// there are so many that this takes long, it gets only one part in doneShare of the time.
	doneInterval, doneShare = 15 * time.Second, 20
)

// Driver holds what all of a worker's rollouts share.
type Driver struct {
	Fleet *fleet.Fleet
	// Prometheus is the URL that health queries go to, or empty.
	Prometheus string
	// Announce has people told of an event.
	Announce func(context.Context, notify.Event) error

	// told holds the IDs of the events that this driver has announced, and paces a [pace] for each rollout.
	told, paces sync.Map
}

// pace is when a rollout may next be looked at, and when its members that are done.
// It outlasts one call of [Driver.Advance].
type pace struct{ look, done time.Time }

// Advance drives a rollout until there is something to tell other than what is known.
func (d *Driver) Advance(ctx context.Context, ref rollout.Ref, known rollout.News) (rollout.News, error) {
	stored, _ := d.paces.LoadAndDelete(ref)
	next, _ := stored.(pace)
	for began, first := time.Now(), true; ; first = false {
		select {
		case <-ctx.Done():
			return known, context.Cause(ctx)
		case <-time.After(time.Until(next.look)):
		}
		thorough := time.Now().After(next.done) || first && known.Phase != v1alpha1.Progressing
		news, looking, err := d.step(ctx, ref, thorough)
		// A large stage must not keep Kubernetes busy.
		if next.look = time.Now().Add(2 * looking); thorough {
			next.done = time.Now().Add(max(doneInterval, doneShare*looking))
		}
		switch {
		case err != nil && !apierrors.IsConflict(err):
			return known, err
		case err == nil && news.Phase.Ended():
			return news, nil
		case err == nil && news != known:
			d.paces.Store(ref, next)
			return news, nil
		}
		next.look = time.Now().Add(max(min(time.Since(began)/40, maxPause), minPause, 2*looking))
	}
}

// step also returns how long it took to look at the members.
func (d *Driver) step(
	ctx context.Context, ref rollout.Ref, thorough bool,
) (_ rollout.News, looking time.Duration, _ error) {
	began := time.Now()
	r, err := d.get(ctx, ref)
	if err != nil || r == nil {
		return rollout.News{Phase: v1alpha1.Aborted, Message: "The rollout was deleted. What it had edited stays"}, 0, err
	}
	stored := r.Status.DeepCopy()
	switch {
	case r.Status.Phase.Ended():
	case rollout.ControlsOf(r).Aborted:
		rollout.Report(r, v1alpha1.Aborted, "", time.Now())
	case r.Status.Started == nil:
		err = d.begin(ctx, r)
	default:
		rollout.Next(r, d.look(ctx, r, thorough))
	}
	looking = time.Since(began)
	if err = cmp.Or(err, ctx.Err()); err == nil {
		err = d.store(ctx, r, stored)
	}
	if err == nil && r.Status.Started != nil && !r.Status.Phase.Ended() {
		err = d.edit(ctx, ref, r)
	}
	if err == nil {
		err = d.announce(ctx, r)
	}
	return rollout.News{Phase: r.Status.Phase, Message: r.Status.Message}, looking, err
}

// get returns nil for a rollout that is deleted.
func (d *Driver) get(ctx context.Context, ref rollout.Ref) (*v1alpha1.Rollout, error) {
	r := &v1alpha1.Rollout{}
	err := d.Fleet.Kube.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, r)
	if err != nil || r.UID != ref.UID || r.DeletionTimestamp != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return r, nil
}

func (d *Driver) store(ctx context.Context, r *v1alpha1.Rollout, stored *v1alpha1.RolloutStatus) error {
	if equality.Semantic.DeepEqual(&r.Status, stored) {
		return nil
	}
	return d.Fleet.Kube.Status().Update(ctx, r)
}

// begin first stores the members as a claim, and starts only if no other rollout is then seen to claim them too.
func (d *Driver) begin(ctx context.Context, r *v1alpha1.Rollout) error {
	claimed, now := r.Status.Stages != nil, metav1.Now()
	if !claimed {
		if _, err := d.Fleet.AssignMembers(ctx, r); failure.Of(err) != nil {
			rollout.Report(r, v1alpha1.Halted, "The rollout cannot start, because "+err.Error(), now.Time)
			return nil
		} else if err != nil {
			return err
		}
	}
	rival, err := d.Fleet.Rival(ctx, r)
	switch {
	case err != nil:
	case rival != "":
		r.Status.Stages = nil
		rollout.Report(r, v1alpha1.Waiting, "The rollout starts later, because "+rival, now.Time)
	case claimed:
		r.Status.Started = &now
		fallthrough
	default:
		rollout.Report(r, v1alpha1.Progressing, "The rollout is starting", now.Time)
	}
	return err
}

func (d *Driver) look(ctx context.Context, r *v1alpha1.Rollout, thorough bool) rollout.Look {
	names, query := rollout.Wanted(r, thorough)
	// The time is that before the first read, so that no gate opens on what was seen before the soak ended.
	look, retries := rollout.Look{Now: time.Now(), Members: map[string]rollout.Sight{}}, map[string]string{}
	for _, m := range r.Status.Stages[rollout.Current(r)].Members {
		retries[m.Name] = m.Retry
	}
	see := func(names []string) {
		for i, seen := range fleet.InParallel(names, func(name string) rollout.Sight {
			return d.Fleet.See(ctx, r, name, retries[name])
		}) {
			look.Members[names[i]] = seen
		}
	}
	see(names)
	see(rollout.Candidates(r, look))
	if look.Queried = query != ""; look.Queried {
		if err := Healthy(ctx, d.Prometheus, query); err != nil {
			look.Unhealthy = err.Error()
		}
	}
	return look
}

var errNotNow = errors.New("the rollout has been paused or has ended")

// edit edits the members that have their turn, and stores what came of it.
func (d *Driver) edit(ctx context.Context, ref rollout.Ref, r *v1alpha1.Rollout) error {
	stored, members := r.Status.DeepCopy(), r.Status.Stages[rollout.Current(r)].Members
	latest := &sharedRead{read: func() (*v1alpha1.Rollout, error) { return d.get(ctx, ref) }}
	copy(members, fleet.InParallel(members, func(m v1alpha1.Member) v1alpha1.Member {
		if !rollout.MayEdit(r, &m) {
			return m
		}
		// Planning may take a while, so this is asked again just before the write.
		err := d.Fleet.EditMember(ctx, r, &m, func() error {
			now, err := latest.get()
			if err == nil && (now == nil || !rollout.MayEdit(now, &m)) {
				return errNotNow
			}
			return err
		})
		if failed := failure.Of(err); failed != nil {
			rollout.Fail(&m, failed.Error())
		} else if err != nil && !errors.Is(err, errNotNow) && !apierrors.IsConflict(err) {
			rollout.Note(&m, m.State, "it cannot be edited yet: "+err.Error())
		}
		return m
	}))
	return cmp.Or(ctx.Err(), d.store(ctx, r, stored))
}

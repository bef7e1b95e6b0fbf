// Package driver carries rollouts out: it observes the members, stores what the rules of package
// rollout make of that, and edits those whose turn has come. It also previews rollouts and takes people's requests.
//
// A turn is stored before its edit is made, under the rollout's resourceVersion, and an edit leaves a
// mark in the same write. So a driver may be killed at any point, and two may run at once.
package driver

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/notify"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/standard"
	"github.com/aksflow/aksflow/internal/text"
)

// shortestSleep keeps a workflow's history short. The starter wakes it for all that it can see happen.
const shortestSleep = time.Minute

// Driver holds what all of a worker's rollouts share.
type Driver struct {
	Store
	Prometheus Prometheus
	// Announce has people told of an event.
	Announce func(context.Context, notify.Event) error

	// announced holds the IDs of events, and doneDue when each rollout's members that are done are next read.
	// Both only save work.
	announced, doneDue sync.Map
}

// Advance takes one decision of a rollout, and carries it out.
func (d *Driver) Advance(ctx context.Context, ref rollout.Ref) (rollout.Summary, error) {
	began := time.Now()
	r, err := d.Get(ctx, ref)
	if errors.Is(err, ErrDeleted) {
		return rollout.Summary{Phase: v1alpha1.Aborted, Message: "The rollout was deleted. What it had edited stays"}, nil
	} else if err != nil {
		return rollout.Summary{}, err
	}
	before := r.DeepCopy()
	err = d.update(ctx, r, d.decide)
	pause := 2 * time.Since(began) // A large stage must not keep Kubernetes busy.
	if err == nil {
		err = d.update(ctx, r, d.takeTurns)
	}
	if apierrors.IsConflict(err) { // Somebody has just made a request, which the next decision heeds.
		return rollout.Summarize(before), nil
	} else if err != nil {
		return rollout.Summary{}, err
	}

	summary := rollout.Summarize(r)
	if !rollout.Moved(&before.Status, &r.Status) {
		summary.WakeAfter = max(pause, shortestSleep)
		pause = 0
	}
	err = d.announce(ctx, r)
	select {
	case <-time.After(pause):
	case <-ctx.Done():
	}
	return summary, err
}

// update stores the status if change has changed it.
func (d *Driver) update(
	ctx context.Context, r *v1alpha1.Rollout, change func(context.Context, *v1alpha1.Rollout) error,
) error {
	stored := r.Status.DeepCopy()
	err := change(ctx, r)
	rollout.Shorten(r)
	if err != nil || equality.Semantic.DeepEqual(&r.Status, stored) {
		return err
	}
	return d.Kube.Status().Update(ctx, r)
}

func (d *Driver) decide(ctx context.Context, r *v1alpha1.Rollout) error {
	switch {
	case rollout.ControlsOf(r).Aborted && !r.Status.Phase.Ended():
		rollout.Report(r, v1alpha1.Aborted, "", time.Now())
	case r.Status.Started == nil && !r.Status.Phase.Ended():
		return d.begin(ctx, r)
	default:
		of, err := d.standardOf(ctx, r)
		if err != nil {
			return err
		}
		rollout.Next(r, d.observeStage(ctx, r, of))
	}
	return ctx.Err() // A read that was cancelled says nothing of its member.
}

// standardOf returns the Standard that has started the rollout, or an empty one.
func (d *Driver) standardOf(ctx context.Context, r *v1alpha1.Rollout) (*v1alpha1.Standard, error) {
	of := &v1alpha1.Standard{}
	if r.Spec.Standard == nil {
		return of, nil
	}
	return of, client.IgnoreNotFound(d.Kube.Get(ctx, client.ObjectKey{Namespace: r.Namespace, Name: r.Spec.Standard.Name},
		of))
}

// begin first stores the members as a claim, and starts only if no other rollout is then seen to claim them too.
func (d *Driver) begin(ctx context.Context, r *v1alpha1.Rollout) error {
	claimed := r.Status.Stages != nil
	if !claimed {
		if closed, err := d.scheduleClosed(ctx, r); closed || err != nil || !d.canAskHealth(ctx, r) {
			return err
		}
		_, err := d.Assign(ctx, r)
		switch _, undecided := errors.AsType[rollout.UndecidedError](err); {
		case undecided:
			rollout.Report(r, v1alpha1.Waiting, "The rollout starts later, because "+err.Error(), time.Now())
			return nil
		case errors.Is(err, rollout.ErrNothingHeld): // It must not wait to approve whatever comes next.
			rollout.Report(r, v1alpha1.Completed, "", time.Now())
			return nil
		case failure.Of(err) != nil:
			rollout.Report(r, v1alpha1.Halted, "The rollout cannot start, because "+err.Error(), time.Now())
			return nil
		case err != nil:
			return err
		}
	}
	rival, err := d.Rival(ctx, r)
	if rival != "" {
		r.Status.Stages = nil
		rollout.Report(r, v1alpha1.Waiting, "The rollout starts later, because "+rival, time.Now())
		return nil
	}
	if claimed && err == nil {
		r.Status.Started = new(metav1.Now())
		err = d.markUndone(ctx, r)
	}
	rollout.Report(r, v1alpha1.Progressing, "The rollout is starting", time.Now())
	return err
}

// scheduleClosed keeps a Standard's rollout that has had to wait from beginning at whatever hour that wait ends.
func (d *Driver) scheduleClosed(ctx context.Context, r *v1alpha1.Rollout) (bool, error) {
	if r.Spec.Standard == nil || r.Spec.Standard.Requested || time.Since(r.CreationTimestamp.Time) < shortestSleep {
		return false, nil
	}
	of, err := d.standardOf(ctx, r)
	if err != nil || of.Name == "" || standard.IsOpen(of, time.Now()) {
		return false, err
	}
	rollout.Report(r, v1alpha1.Waiting,
		"The rollout starts later, because its Standard is suspended or its schedule is closed", time.Now())
	return true, nil
}

// canAskHealth tries each health query before any member is edited, and reports in the status one that cannot be run.
// Nothing may keep an undo from starting.
func (d *Driver) canAskHealth(ctx context.Context, r *v1alpha1.Rollout) bool {
	for _, stage := range r.Spec.Stages {
		if stage.HealthQuery == "" || r.Spec.Undo != "" {
			continue
		}
		if err := d.Prometheus.Try(ctx, stage.HealthQuery); err != nil {
			rollout.Report(r, v1alpha1.Halted, fmt.Sprintf("The rollout cannot start, because of stage %s: %s",
				stage.Name, text.Clip(text.Plain(err.Error()), 500)), time.Now())
			return false
		}
	}
	return true
}

// markUndone tells the rollout that this one takes back, if there is one, of its undo.
func (d *Driver) markUndone(ctx context.Context, undo *v1alpha1.Rollout) error {
	if undo.Spec.Undo == "" {
		return nil
	}
	source, err := d.Get(ctx, rollout.Ref{Namespace: undo.Namespace, Name: undo.Spec.Undo, UID: undo.Status.Undoes})
	if errors.Is(err, ErrDeleted) {
		return nil
	} else if err != nil {
		return err
	}
	source.Status.UndoneBy = undo.Name
	rollout.Report(source, source.Status.Phase, source.Status.Message, time.Now())
	return d.Kube.Status().Update(ctx, source)
}

package azure

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/aksflow/aksflow/internal/plan"
)

// runner drives one write to its end.
type runner struct {
	*write
	client     *Client
	id         plan.ID
	supervisor Supervisor
	watch      *watch

	// view is the last reading; the next must be asked for after seen.
	view *view
	seen time.Time
	// began is when the current wait did. The longer it lasts, the rarer the polls.
	began time.Time
	// operation is the accepted write until its end is confirmed, and then ended is set.
	operation operation
	ended     bool
	// unreadable says that the credential may not read the operation, so its resource must tell how it ended.
	unreadable bool
	// hurry skips one pause, to look at what an operation has left.
	hurry bool
	// resends counts the passing failures after which the write was sent again.
	resends int
}

const (
	// maxResends bounds those. The run is then blocked, and says why.
	maxResends = 3
	// staleTicks is how old a reading may be when its write leaves.
	staleTicks = 30
)

func (c *Client) run(ctx context.Context, id plan.ID, w *write, s Supervisor) error {
	watch, release := c.views.watch(id)
	defer release()
	r := &runner{write: w, client: c, id: id, supervisor: s, watch: watch, seen: time.Now(), began: time.Now()}
	for done, polling := false, false; !done; polling = true {
		if polling && !r.hurry {
			if err := r.pause(ctx); err != nil {
				return err
			}
		}
		r.hurry = false
		err := retry(ctx, c.tick, s.Waiting, func() (err error) {
			done, err = r.advance(ctx, polling)
			return r.excuse(err)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// excuse makes a passing failure transient, the first few times.
func (r *runner) excuse(err error) error {
	if e, ok := errors.AsType[*Error](err); ok && e.outcome != "" && e.passes() && r.resends < maxResends {
		r.resends++
		e.outcome = ""
	}
	return err
}

func (r *runner) checkOwner(v *view) error {
	if v.cluster != nil && !r.supervisor.Owns(v.cluster) {
		return ErrNotOurs
	}
	return nil
}

// pause waits about 5% of the time waited so far. It counts from the last
// reading, which brings the steps that share it into line.
func (r *runner) pause(ctx context.Context) error {
	interval := min(max(time.Since(r.began)/20, r.client.tick), 15*r.client.tick)
	return pause(ctx, time.Until(r.seen.Add(interval)))
}

// advance takes one look at Azure and does what that calls for.
func (r *runner) advance(ctx context.Context, polling bool) (done bool, err error) {
	readCtx := ctx
	if polling {
		readCtx = asPoll(ctx)
	}
	v, err := r.watch.since(ctx, r.seen, func() (*view, error) { return r.client.read(readCtx, r.id) })
	if err != nil {
		return false, err
	}
	r.view, r.seen = v, v.answered
	if err := r.checkOwner(v); err != nil {
		return false, err
	}
	if r.notice != nil {
		if err := r.notice(ctx, v); err != nil {
			return false, err
		}
	}
	if r.operation != nil {
		return r.follow(ctx)
	}
	if v.cluster == nil && !r.lifecycle {
		return false, plan.Blocked("the cluster no longer exists in Azure (%s), and aksflow will not create it again", r.id)
	}
	if r.busy(v) {
		return false, nil
	}

	// The cluster's view of its pools may lag, so what is written rests on the pool itself.
	fresh := v
	if r.pool != "" {
		if fresh, err = r.client.refresh(ctx, r.id, v, slices.Concat(r.reads, []string{r.pool})...); err != nil {
			return false, err
		}
	}
	switch {
	case r.busy(fresh):
		return false, nil
	case r.complete(fresh):
		// Wait for the view to agree, or the next plan would ask for this step again.
		return r.complete(v), nil
	case r.ended && r.state(fresh).Broken() && !r.cosmetic:
		return false, r.unexplained(r.state(fresh))
	case r.ended && (r.removes || r.pool != "" && fresh.pool(r.pool) == nil):
		// What follows would rest on a resource that is still there, or is not.
		return false, plan.Blocked("Azure reported the operation as ended, but does not show its result. aksflow looks again by itself")
	case r.ended:
		return true, nil // Azure ignored part of it. The next plan names the field.
	case r.awaits && r.state(fresh).Broken():
		return false, plan.Superseded("the operation that the step waited for has failed")
	case r.blocked(fresh):
		return false, nil
	}
	return false, r.start(ctx, fresh)
}

// unexplained is the failure of an operation that gives no reason.
func (r *runner) unexplained(state plan.State) error {
	switch {
	case r.unreadable: // It may be a person's abort, which must not be undone.
		return plan.Refused("the operation ended as %s, and the credential may not read its reason. Look in the cluster's activity log, then retry", state)
	case state == plan.Canceled: // Azure would remember an abort of a moment ago, so it was preempted.
		return plan.Blocked("the operation was cancelled in Azure, which does not tell why. aksflow sends it again by itself; aksflow pause prevents that")
	}
	return plan.Refused("the operation ended as %s, and Azure no longer has its reason. Look in the cluster's activity log, then retry", state)
}

// follow waits for the accepted write. Polling the operation is scarce, so that
// is done only once the cluster's view shows no work.
func (r *runner) follow(ctx context.Context) (done bool, err error) {
	r.supervisor.Waiting("")
	if r.state(r.view).Busy() {
		return false, nil
	}
	running, err := r.client.poll(ctx, r.operation)
	if failed, ok := errors.AsType[*operationFailure](err); ok {
		r.operation, r.seen = nil, time.Now() // If it was preempted, the write is due again.
		return false, failed.cause
	}
	if r.unreadable = hasStatus(err, http.StatusForbidden); running || err != nil && !r.unreadable {
		return false, err
	}
	r.operation, r.ended, r.hurry, r.seen = nil, true, true, time.Now()
	return r.complete(r.view), nil
}

func (r *runner) start(ctx context.Context, v *view) error {
	if r.prepare != nil {
		if err := r.prepare(guarded(ctx, r.supervisor.Allow), v); err != nil {
			return err
		}
	}
	intend := r.supervisor.Intend
	if r.cosmetic && r.state(v).Broken() {
		intend = r.supervisor.Allow // Somebody else's failure must not become ours to repair.
	}
	op, err := r.send(guarded(ctx, func(ctx context.Context) error {
		if err := r.checkOwnerAgain(ctx, v); err != nil {
			return err
		}
		return intend(ctx)
	}), v)
	r.began, r.seen = time.Now(), time.Now()
	if err != nil {
		return r.client.classify(err)
	}
	if op == nil || op.Done() {
		r.ended, r.hurry = true, true
	} else {
		r.operation = op
	}
	return nil
}

// checkOwnerAgain covers a long wait for the budget, in which the cluster may have
// been replaced. If-Match does not: a new pool has no eTag, and Azure may send none.
func (r *runner) checkOwnerAgain(ctx context.Context, v *view) error {
	if time.Since(v.answered) < staleTicks*r.client.tick {
		return nil
	}
	now, err := r.client.read(ctx, r.id)
	if err != nil {
		return err
	}
	return r.checkOwner(now)
}

// state is that of the resource being written. An absent one is at rest.
func (r *runner) state(v *view) plan.State {
	switch pool := v.pool(r.pool); {
	case pool != nil:
		return pool.State
	case r.pool == "" && v.cluster != nil:
		return v.cluster.State
	}
	return plan.Succeeded
}

func (r *runner) complete(v *view) bool {
	return r.met(v) && (r.state(v) == plan.Succeeded || r.cosmetic)
}

// busy reports whether the resource itself is still in an earlier operation.
func (r *runner) busy(v *view) bool {
	state := r.state(v)
	if !state.Busy() || r.preempts && state != plan.Deleting {
		return false
	}
	if r.pool == "" || v.cluster.State.Busy() {
		r.waitFor("the cluster", v.cluster.State)
	} else {
		r.waitFor("the pool", state)
	}
	return true
}

// blocked reports whether work on something else would make Azure refuse the write.
func (r *runner) blocked(v *view) bool {
	if v.cluster == nil || r.preempts {
		return false
	}
	pools := v.cluster.Pools
	busy := slices.IndexFunc(pools, func(p plan.Pool) bool { return p.State.Busy() })
	if r.pool == "" {
		if busy >= 0 {
			r.waitFor("node pool ["+pools[busy].Name+"]", pools[busy].State)
		}
		return busy >= 0
	}
	// A cluster may read Updating just because another pool is, which is no
	// obstacle. An operation on the cluster itself makes every pool busy.
	idle := slices.ContainsFunc(pools, func(p plan.Pool) bool { return !p.State.Busy() })
	if !v.cluster.State.Busy() || v.cluster.State == "Updating" && busy >= 0 && idle {
		return false
	}
	r.waitFor("the cluster", v.cluster.State)
	return true
}

func (r *runner) waitFor(what string, state plan.State) {
	if time.Since(r.began) > quietTicks*r.client.tick {
		r.supervisor.Waiting(fmt.Sprintf("%s is still %s in Azure", what, r.client.quote(string(state))))
	}
}

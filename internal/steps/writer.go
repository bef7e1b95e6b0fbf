package steps

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/record"
)

// writer drives one write to its end.
type writer struct {
	write
	target
	job   *Job
	watch *azure.Watch

	// view is the last reading; the next must be asked for after seen.
	view *azure.View
	seen time.Time
	// began is when the current wait did. The longer it lasts, the rarer the polls.
	began time.Time
	// operation is the accepted write until its end is confirmed, and then ended is set.
	operation *azure.Operation
	ended     bool
	// ran is for how long the operation has been seen to run.
	ran time.Duration
	// unreadable says that the credential may not read the operation, so its resource must tell how it ended.
	unreadable bool
	// hurry skips one pause, to look at what an operation has left.
	hurry bool
	// resends counts the passing failures after which the write was sent again.
	resends int
	// repeats says that the writer's own operation has failed in a way that passes.
	repeats bool
}

const (
	// maxResends bounds those. The run is then blocked, and says why.
	maxResends = 3
	// staleTicks is how old a reading may be when its write leaves.
	staleTicks = 30
	// longestPause is in ticks too. It is how late the end of a long operation may be seen.
	longestPause = 29
)

// write makes the request if Azure does not meet it yet, and waits for its end.
func (j *Job) write(ctx context.Context, request write) error {
	w := &writer{
		write: request, target: request.target(), job: j, watch: j.Azure.Watch(j.ID), seen: time.Now(), began: time.Now(),
	}
	defer w.watch.Close()
	for done, polling := false, false; !done; polling = true {
		if polling && !w.hurry {
			if err := w.pause(ctx); err != nil {
				return err
			}
		}
		w.hurry = false
		err := j.retry(ctx, func() (err error) {
			done, err = w.advance(ctx, polling)
			return w.resendIfPassing(err)
		})
		if err != nil {
			return err
		}
	}
	j.landed = w.met(w.view)
	return nil
}

// resendIfPassing makes a passing failure transient, the first few times.
func (w *writer) resendIfPassing(err error) error {
	if e, ok := errors.AsType[*azure.Error](err); ok && w.resends < maxResends && e.MakeTransient() {
		w.resends++
	}
	return err
}

func (w *writer) checkOwner(ctx context.Context, v *azure.View) error {
	if v.Cluster == nil {
		return nil
	}
	return w.recognize(ctx, v.Cluster)
}

// pause waits a tenth of the time waited so far, but two ticks once the first looks have found no quick
// end. It counts from the last reading, which brings the steps that share it into line.
func (w *writer) pause(ctx context.Context) error {
	waited, tick := time.Since(w.began), w.job.Azure.Tick()
	interval := max(waited/10, min(waited, 2*tick), tick)
	// The first look at an operation comes when one as slow as the last would be well advanced.
	if firstLook := w.operation != nil && w.ran == 0; firstLook && w.verb != tag {
		interval = max(interval, w.job.Azure.LastOperation()*2/3)
	}
	return azure.Pause(ctx, time.Until(w.seen.Add(min(interval, longestPause*tick))))
}

// advance takes one look at Azure and does what that calls for.
func (w *writer) advance(ctx context.Context, polling bool) (done bool, err error) {
	v, err := w.watch.Since(ctx, w.seen, polling)
	if err != nil {
		return false, err
	}
	w.view, w.seen = v, v.Answered
	if err := w.checkOwner(ctx, v); err != nil {
		return false, err
	}
	if w.operation != nil {
		return w.follow(ctx)
	}
	if v.Cluster == nil && w.needsCluster() {
		return false, failure.Blocked("the cluster no longer exists in Azure (%s), and aksflow will not create it again",
			w.job.ID)
	}
	if w.busy(v) {
		return false, w.noteArrival(ctx, v)
	}

	// The cluster's view of its pools may lag, so what is written rests on the pool itself.
	fresh, err := w.job.Azure.ReadPools(ctx, w.job.ID, v, w.other, w.pool)
	switch {
	case err != nil:
		return false, err
	case w.busy(fresh):
		return false, w.noteArrival(ctx, fresh)
	case w.complete(fresh):
		// Wait for the view to agree, or the next plan would ask for this step again.
		return w.complete(v), nil
	case w.ended && w.state(fresh).Broken() && !w.ignoresFailure():
		return false, w.unexplained(w.state(fresh))
	case w.ended && (w.verb == remove || w.pool != "" && fresh.Pool(w.pool) == nil):
		// What follows would rest on a resource that is still there, or is not.
		return false, failure.Blocked("Azure reported the operation as ended, but does not show its result").
			Advise("aksflow looks again by itself")
	case w.ended:
		return true, nil // Azure ignored part of it. The next plan names the field.
	case w.state(fresh).Broken() && w.failedUnseen(fresh):
		return false, failure.Superseded("the operation that the step waited for has failed")
	case w.blocked(fresh):
		return false, nil
	}
	return false, w.start(ctx, fresh)
}

// unexplained is the failure of an operation that gives no reason.
func (w *writer) unexplained(state aks.State) error {
	const lookItUp = "Look in the cluster's activity log, then retry"
	switch {
	case w.unreadable: // It may be a person's abort, which must not be undone.
		return failure.Refused("the operation ended as %s, and the credential may not read its reason",
			state).Advise(lookItUp)
	case state == aks.Canceled: // Azure would remember an abort of a moment ago, so it was preempted.
		return failure.Blocked("the operation was cancelled in Azure, which does not tell why").
			Advise("aksflow sends it again by itself; aksflow pause prevents that")
	}
	return failure.Refused("the operation ended as %s, and Azure no longer has its reason", state).Advise(lookItUp)
}

// follow waits for the accepted write. Polling the operation is scarce, so that
// is done only once the cluster's view shows no work.
func (w *writer) follow(ctx context.Context) (done bool, err error) {
	if w.state(w.view).Busy() {
		w.noteWork()
		w.job.Waiting("")
		w.ran = time.Since(w.began)
		return false, nil
	}
	w.job.Waiting("")
	running, err := w.job.Azure.Poll(ctx, w.operation)
	if failed, ok := errors.AsType[*azure.OperationFailure](err); ok {
		w.operation, w.seen, w.repeats = nil, time.Now(), true // If it was preempted, the write is due again.
		return false, failed.Cause
	}
	w.unreadable = azure.HasStatus(err, http.StatusForbidden)
	if running {
		w.noteWork()
	}
	if running || err != nil && !w.unreadable {
		w.ran = time.Since(w.began)
		return false, err
	}
	if w.verb != tag { // Tags are quick, however slow the rest is.
		w.job.Azure.NoteOperation(w.ran)
	}
	w.operation, w.seen = nil, time.Now()
	w.ended, w.hurry = true, true
	return w.complete(w.view), nil
}

func (w *writer) start(ctx context.Context, v *azure.View) error {
	if err := w.prepare(azure.Guarded(ctx, w.job.Allow)); err != nil {
		return err
	}
	broken := w.state(v).Broken()
	if broken && w.exhausted() {
		return w.leaveToPerson(ctx)
	}
	intend := func(ctx context.Context) error {
		return w.job.Intend(ctx, func(c *configs.Config) {
			w.noteIntent(c)
			if w.verb == put {
				record.NoteVersion(&c.Record, w.pool, v.Cluster.VersionOf(w.pool))
			}
			if broken {
				record.Release(&c.Record, w.pool) // Until the request is known to have arrived.
			} else if !w.repeats && w.verb != tag {
				record.RestartCount(&c.Record, w.pool)
			}
		})
	}
	if w.ignoresFailure() && broken { // Somebody else's failure must not become ours to repair.
		intend = func(ctx context.Context) error {
			return w.job.Intend(ctx, func(c *configs.Config) { c.Record.LastWrite = time.Now().UTC() })
		}
	}
	op, err := w.send(azure.Guarded(ctx, func(ctx context.Context) error {
		if err := w.checkOwnerAgain(ctx, v); err != nil {
			return err
		}
		return intend(ctx)
	}), v)
	w.began, w.seen = time.Now(), time.Now()
	if err != nil {
		return w.noteRejection(ctx, err)
	}
	if op == nil || op.Done() {
		w.ended, w.hurry = true, true
		return nil
	}
	w.operation, w.ran, w.repeats = op, 0, false
	w.job.Waiting("")
	w.noteWork()
	return w.noteAcceptance(ctx, op.ID)
}

// checkOwnerAgain covers a long wait for the budget, in which the cluster may have
// been replaced. If-Match does not: a new pool has no eTag, and Azure may send none.
func (w *writer) checkOwnerAgain(ctx context.Context, v *azure.View) error {
	if time.Since(v.Answered) < staleTicks*w.job.Azure.Tick() {
		return nil
	}
	now, err := w.job.Azure.Read(ctx, w.job.ID)
	if err != nil {
		return err
	}
	return w.checkOwner(ctx, now)
}

// state is that of the resource being written. An absent one is at rest.
func (w *writer) state(v *azure.View) aks.State { return v.Cluster.StateOf(w.pool) }

func (w *writer) complete(v *azure.View) bool {
	return w.met(v) && (w.state(v) == aks.Succeeded || w.ignoresFailure())
}

// busy reports whether the resource itself is still in an earlier operation.
func (w *writer) busy(v *azure.View) bool {
	state := w.state(v)
	if !state.Busy() || w.deletesCluster() && state != aks.Deleting {
		return false
	}
	w.noteWork()
	if w.pool == "" || v.Cluster.State.Busy() {
		w.waitFor("the cluster", v.Cluster.State)
	} else {
		w.waitFor("the pool", state)
	}
	return true
}

// blocked reports whether work on something else would make Azure refuse the write.
func (w *writer) blocked(v *azure.View) bool {
	if v.Cluster == nil || w.deletesCluster() {
		return false
	}
	pools := v.Cluster.Pools
	busy := slices.IndexFunc(pools, func(p aks.Pool) bool { return p.State.Busy() })
	if w.pool == "" {
		if busy >= 0 {
			w.waitFor(aks.ResourceName(pools[busy].Name), pools[busy].State)
		}
		return busy >= 0
	}
	// A cluster may read Updating just because another pool is, which is no
	// obstacle. An operation on the cluster itself makes every pool busy.
	idle := slices.ContainsFunc(pools, func(p aks.Pool) bool { return !p.State.Busy() })
	if !v.Cluster.State.Busy() || v.Cluster.State == aks.Updating && busy >= 0 && idle {
		return false
	}
	w.waitFor("the cluster", v.Cluster.State)
	return true
}

func (w *writer) waitFor(what string, state aks.State) {
	if time.Since(w.began) > azure.QuietTicks*w.job.Azure.Tick() {
		w.job.Waiting(fmt.Sprintf("%s is still %s in Azure", what, w.job.Azure.Quote(string(state))))
	}
}

func (w *writer) noteWork() {
	if w.job.Working != nil {
		w.job.Working()
	}
}

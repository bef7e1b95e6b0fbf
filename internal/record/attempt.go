package record

import (
	"errors"
	"maps"
	"time"

	"github.com/aksflow/aksflow/api"
)

const (
	firstBackOff = 10 * time.Second
	lastBackOff  = 30 * time.Minute
)

// The reasons why a run may not go on with its attempt.
var (
	ErrOvertaken = errors.New("a later run has planned since")
	ErrEnded     = errors.New("this attempt has ended")
)

// Begin opens an attempt. The last one's message stays on display until the new one has its own.
func Begin(r *api.Record, next api.Attempt) {
	last := r.Attempt
	r.SettledControls, r.Hold = SettledControls(r), nil
	next.Outcome, next.Message, next.Failure, next.Since = api.OutcomeRunning, last.Message, last.Failure, last.Since
	if next.Fingerprint == last.Fingerprint {
		next.Blocks = last.Blocks
	}
	if next.Fingerprint == last.Fingerprint && last.Outcome == api.OutcomeStopped {
		Halt(r, api.HaltStopped) // A schedule has started this run, and must not resume what a person has stopped.
	}
	if next.ID != next.RunID { // It was reset in the web UI.
		Retry(r)
	}
	r.Attempt = next
}

// Continue fails unless the record's attempt has that ID and is still open. A run that
// was reset in the web UI opens it again, as a retry, provided that the config still has that fingerprint.
func Continue(r *api.Record, attemptID, runID, fingerprint string) error {
	a := &r.Attempt
	switch {
	case a.ID != attemptID:
		return ErrOvertaken
	case a.RunID == runID && a.Outcome == api.OutcomeRunning:
		return nil
	case a.RunID == runID || a.Outcome == api.OutcomeSettled || a.Fingerprint != fingerprint:
		return ErrEnded
	}
	a.RunID, a.Outcome, a.Failure, a.NotBefore = runID, api.OutcomeRunning, "", time.Time{}
	Retry(r)
	return nil
}

// Learn takes over what the planner has put in its copy of the record. The attempt stays as it is.
func Learn(r *api.Record, planned api.Record) {
	planned.Attempt = r.Attempt
	*r = planned
}

// Permit lists the digests of the only steps that may write, and when the maintenance window closes.
func Permit(r *api.Record, steps []string, windowEnd time.Time) {
	r.Attempt.Steps, r.Attempt.WindowEnd = steps, windowEnd
	if len(steps) > 0 {
		r.Attempt.Failure = ""
	}
}

// Progress notes what an open attempt is doing.
func Progress(r *api.Record, message string, now time.Time) {
	show(&r.Attempt, api.OutcomeRunning, message, now)
}

// Ending is how a run ended.
type Ending struct {
	RunID   string
	Outcome api.Outcome
	// Message is the failure of an outcome that has one, or else what the update waits for.
	Message string
	// NotBefore is when a waiting update is due again. It is zero if only a person can end the wait.
	NotBefore time.Time
}

// End closes the attempt. Each block in a row doubles the time until the next try.
func End(r *api.Record, e Ending, now time.Time) {
	a := &r.Attempt
	a.RunID = e.RunID
	switch e.Outcome {
	case api.OutcomeSettled:
		a.Steps, a.Blocks = nil, 0
	case api.OutcomeWaiting:
		a.NotBefore = e.NotBefore
	case api.OutcomeBlocked:
		a.NotBefore = now.Add(min(firstBackOff<<min(a.Blocks, 10), lastBackOff)).UTC()
		a.Blocks++
	}
	show(a, e.Outcome, e.Message, now)
}

// Stop ends the attempt of a run that was terminated, or cancelled before it began.
func Stop(r *api.Record, attempt api.Attempt, retry, failure string, now time.Time) {
	if r.Attempt.RunID != attempt.RunID { // It never began, so the record has an earlier run's.
		r.SettledControls, r.Hold, r.Attempt = SettledControls(r), nil, attempt
	}
	CoverEdits(r, attempt, retry)
	show(&r.Attempt, api.OutcomeStopped, failure, now)
	Tell(r, false)
}

// CoverEdits makes the attempt's outcome stand for the edits and the retry that came during its
// run too, so that they start no other.
func CoverEdits(r *api.Record, now api.Attempt, retry string) {
	if last := lastHandled(r); last.Retry != retry {
		r.LastHandled = &api.Requests{Retry: retry, Abort: last.Abort}
	}
	a := &r.Attempt
	a.Fingerprint, a.SpecDigest, a.ControlDigests, a.PowerChange = now.Fingerprint, now.SpecDigest, now.ControlDigests,
		now.PowerChange
}

// TryNow ends the back-off of a blocked attempt.
func TryNow(r *api.Record, now time.Time) {
	if r.Attempt.Outcome == api.OutcomeBlocked {
		r.Attempt.NotBefore = now.UTC()
	}
}

// Requeue is a retry that makes a run due, after an attempt that has failed.
func Requeue(r *api.Record) {
	r.Attempt.Outcome = api.OutcomeSuperseded
	Retry(r)
}

func show(a *api.Attempt, outcome api.Outcome, message string, now time.Time) {
	was := *a
	a.Outcome, a.Message, a.Failure = outcome, message, ""
	if outcome.Failed() {
		a.Message, a.Failure = "", message
	}
	if a.Message != was.Message || a.Failure != was.Failure {
		a.Since = now.UTC().Truncate(time.Second)
	}
}

// Settle notes that every edit has landed, and forgets what only the update needed. Dropping
// a pool that the spec lists removes it only from now on, so that no undo deletes somebody else's.
func Settle(r *api.Record, spec api.Spec, listed api.Names, retry string) {
	pools := map[string]api.PoolNames{}
	maps.Copy(pools, listed.Pools)
	if maps.Copy(pools, r.Owned.Pools); len(pools) > 0 {
		r.Owned.Pools = pools
	}
	r.Settled, r.Retried = &spec, retry
	r.Serial++
	r.UpdateRecord = api.UpdateRecord{}
	r.Hold = nil
	r.Imaging = api.Imaging{Request: r.Imaging.Request}
}

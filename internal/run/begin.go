package run

import (
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/record"
)

// The reasons why a run may not go on with its attempt.
const (
	overtaken = "a later run has planned since"
	hasEnded  = "this attempt has ended"
)

// begin opens an attempt on the config as it is now. Nil defaults stand for the last run's.
// The last attempt's message stays on display until the new one has its own.
func begin(c *configs.Config, attemptID, runID string, defaults policy.Defaults, now time.Time) {
	r, last := &c.Record, c.Record.Attempt
	r.SettledControls, r.Hold = record.SettledControls(r), nil
	r.Attempt = api.Attempt{
		Outcome: api.OutcomeRunning, ID: attemptID, RunID: runID, Defaults: c.PolicySources(defaults).Defaults,
	}
	copyDisplay(&r.Attempt, last)
	cover(c, now)
	if c.Fingerprint == last.Fingerprint {
		r.Attempt.Blocks = last.Blocks
	}
	if c.Fingerprint == last.Fingerprint && last.Outcome == api.OutcomeStopped {
		record.Halt(r, api.HaltStopped) // A schedule has started this run, and must not resume what a person has stopped.
	}
	if attemptID != runID { // It was reset in the web UI.
		record.Retry(r)
	}
}

// cover makes the attempt stand for the config as it is now, so that nothing in that makes another run due.
func cover(c *configs.Config, now time.Time) {
	a := &c.Record.Attempt
	a.Fingerprint = c.Fingerprint
	a.SpecDigest, a.ControlDigests = plan.Digests(c.AKSClusterConfig, c.Record.Inherited)
	a.PowerChange = c.Policy().Power.NextChange(now)
}

// resume fails unless the record's attempt is the ticket's and is still open. A run that was reset
// in the web UI opens it again, as a retry, provided that the config has not changed since.
func resume(c *configs.Config, t Ticket, runID string) error {
	a := &c.Record.Attempt
	switch {
	case a.ID != t.Attempt:
		return failure.Superseded(overtaken)
	case isOpen(c, runID):
		return nil
	case a.RunID == runID || a.Outcome == api.OutcomeSettled || !c.Current():
		return failure.Superseded(hasEnded)
	case c.Record.Halted != "": // Its plan would only abort again, so a new run takes the retry.
		return failure.Superseded(hasEnded)
	}
	a.RunID, a.Outcome, a.NotBefore = runID, api.OutcomeRunning, time.Time{}
	forgetFailure(a)
	record.Retry(&c.Record)
	return nil
}

// isOpen reports whether the record has that run as its open one.
func isOpen(c *configs.Config, runID string) bool {
	return c.Record.Attempt.RunID == runID && c.Record.Attempt.Outcome == api.OutcomeRunning
}

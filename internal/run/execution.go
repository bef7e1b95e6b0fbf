package run

import (
	"slices"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
)

const (
	// freeRepeats may come at once: a run can rightly make way for another.
	freeRepeats = 3
	maxRest     = 2 * time.Minute
)

// ExecutionState is what has become of a run in Temporal.
type ExecutionState int

// The states of an execution.
const (
	// Closed is also the state of none.
	Closed ExecutionState = iota
	Open
	Cancelled
	Terminated
	// Crashed is a run whose workflow code has panicked.
	Crashed
)

// Execution is what Temporal knows of a config's newest run. The zero value is none.
type Execution struct {
	ID       string
	State    ExecutionState
	Deletion bool
	// Subject is what the run was started for. One that somebody started by hand has none.
	Subject string
	// Repeats counts the runs in a row before it that had that subject, and did not end the need for a run.
	Repeats        int
	Started, Ended time.Time
}

// Subject identifies a config in one state.
func Subject(c *configs.Config) string { return string(c.UID) + "/" + c.Fingerprint }

// Speaks reports whether the config's record has this run as the open one.
func (x Execution) Speaks(c *configs.Config) bool { return isOpen(c, x.ID) }

// Recorded reports whether the config's record says how this run ended.
func (x Execution) Recorded(c *configs.Config) bool {
	return c.Record.Attempt.RunID == x.ID && !x.Speaks(c)
}

// MustYield reports whether the open run is to be cancelled for a deletion or an abort.
// By itself it would see neither until its operation had ended.
func (x Execution) MustYield(c *configs.Config) bool {
	return !x.Deletion && (c.Deleting() || x.Speaks(c) && abortsAnew(c))
}

// MustHear reports whether the open run is to be told of a newer edit, which it may start beside its running steps.
func (x Execution) MustHear(c *configs.Config) bool {
	return !x.Deletion && x.Speaks(c) && !c.Current() && c.Record.Attempt.Steps != nil &&
		(c.SpecChanged() || EditedByAnnotation(c))
}

// UnrecordedExit returns the exit of a run that was ended before it could record that. Terminating a run
// runs none of its code, and neither does a panic. It returns false if there is nothing to record.
func (x Execution) UnrecordedExit(c *configs.Config) (Exit, bool) {
	exit := Exit{
		RunID: x.ID, Deletion: x.Deletion, Terminated: x.State == Terminated,
		NeverBegan: c.Record.Attempt.RunID != x.ID && x.Subject == Subject(c),
	}
	switch {
	case x.State == Closed || !exit.NeverBegan && !x.Speaks(c):
		return Exit{}, false
	case x.State == Crashed:
		exit.Ending = gravest(InternalError("its workflow failed, and the run's page in Temporal has the reason"))
	case !exit.NeverBegan && retriedSince(c, x.Ended):
		exit.Outcome = api.OutcomeSuperseded
	default:
		exit.Outcome = api.OutcomeStopped
	}
	return exit, true
}

// Next returns the repeats of the run after this one, and how long that must still wait.
// Without it, a starter and a worker of two releases that disagree on a config's
// fingerprint would start runs as fast as those end.
func (x Execution) Next(c *configs.Config, due Due, now time.Time) (repeats int, wait time.Duration) {
	outside := slices.Contains([]Due{DueBackOff, DueWindow, DueSoak, DueCredential, DuePower, DueDefaults}, due)
	if outside || x.Subject != Subject(c) || now.Sub(x.Started) > 2*maxRest {
		return 0, 0
	}
	repeats = x.Repeats + 1
	if repeats <= freeRepeats {
		return repeats, 0
	}
	rest := min(time.Second<<min(repeats-freeRepeats, 10), maxRest)
	return repeats, x.Started.Add(rest).Sub(now)
}

package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/text"
)

// Queued is the state of a config that no run has taken up as it now is. Every other state is the outcome of a run.
const Queued api.Outcome = "queued"

// MaxFailure is the most characters of a failure. It is stored in the record and
// three times in the status, and a condition's message may not pass 32 KiB.
const MaxFailure = 4000

// Summary is a state, with its message and its failure.
type Summary struct {
	State   api.Outcome `json:"state"`
	Message string      `json:"message,omitempty"`
	// Failure is Problem and Undo as one text.
	Failure string `json:"failure,omitempty"`
	// Undo is a command that takes back the failure's cause.
	Undo string `json:"undo,omitempty"`
	// Since is when the message or the failure was set.
	Since   time.Time `json:"since,omitzero"`
	NextTry time.Time `json:"nextTry,omitzero"`

	// Problem is the failure without the undo. That of an earlier release is whole, since nothing marks its parts.
	Problem string `json:"-"`
	// Progress has the parts of Message. An earlier release left none.
	Progress api.Progress `json:"-"`

	// remedy is the sentence of Problem that says what to do.
	remedy string
	// uncured is the gravest outcome among the failed writes.
	uncured api.Outcome
}

// summarize chooses the state, the message and the failure of a cluster. It also returns those of its last run.
func summarize(in Input) (now, last Summary) {
	last = lastRun(in)
	switch name := in.Config.Name; {
	case in.Obstacle != nil:
		now = refusal(in.Obstacle.Error())
	case in.Record.Attempt.Fingerprint == "":
		now = queued(name, api.Progress{Action: "be taken up by aksflow"})
		now.fail(in.Config.Status.FailureMessage, "", "") // It is aks-operator's.
	case in.settled() && in.Config.Status.Phase == api.PhaseActive:
		now.State = api.OutcomeSettled
	case in.settled(): // The phase is written a moment after the record.
		now.State = api.OutcomeRunning
	case in.Current && last.State == api.OutcomeSuperseded: // The next run is about to begin.
		now = last
		now.State = api.OutcomeRunning
	case in.Current:
		now = last
	case last.State == api.OutcomeRunning: // The edit waits for the open run, which waits for Azure.
		now = Summary{State: last.State, Message: last.Message, Progress: last.Progress, Since: last.Since}
	default:
		now = queued(name, api.Planning)
	}

	// Neither other work nor a wait cures a failed write.
	failure, outcome := failedWrites(in)
	for _, s := range []*Summary{&now, &last} {
		if failure != "" && !s.State.Failed() {
			s.fail(failure, "", "")
			s.uncured = outcome
		}
	}
	return now, last
}

// lastRun takes an outcome of a newer release for a refusal, since it may mean that nothing is to be sent again.
func lastRun(in Input) Summary {
	a := &in.Record.Attempt
	known := []api.Outcome{"", api.OutcomeRunning, api.OutcomeSettled, api.OutcomeSuperseded, api.OutcomeWaiting}
	if !a.Outcome.Failed() && !slices.Contains(known, a.Outcome) {
		s := refusal(fmt.Sprintf(
			"a newer aksflow ended the last run as %q (%s), which this one does not know. "+
				"Run the newer aksflow, or aksflow retry %s",
			a.Outcome, cmp.Or(a.Failure, a.Message, "with no message"), in.Config.Name))
		s.Since = a.Since
		return s
	}
	s := Summary{State: a.Outcome, Message: a.Message, Progress: a.Progress, Since: a.Since, NextTry: a.NotBefore}
	if rolls := rolling(in); rolls != nil && a.Progress.Action != "" {
		s.Progress = withNodes(a.Progress, rolls)
		s.Message = s.Progress.Message(in.Config.Name)
	}
	if a.Failure != "" {
		s.fail(a.Failure, a.Remedy, a.Undo)
	}
	return s
}

// failedWrites returns the failures that still stand as one text, and the gravest outcome among them.
func failedWrites(in Input) (string, api.Outcome) {
	if in.deleting() {
		return "", ""
	}
	var failures []string
	var gravest api.Outcome
	for _, w := range in.Record.Pending {
		switch {
		case w.State == api.WriteFailed:
			failures = append(failures, w.Failure)
			gravest = api.OutcomeRefused
		case w.State == api.WriteAborted:
			failures = append(failures, "the update was aborted; "+plan.HalfDone(w))
			gravest = cmp.Or(gravest, api.OutcomeStopped)
		case w.Failure != "" && in.Record.Attempt.Outcome == api.OutcomeWaiting: // It will be sent again, but not now.
			failures = append(failures, w.Failure)
			gravest = cmp.Or(gravest, api.OutcomeBlocked)
		}
	}
	return text.Clip(strings.Join(failures, "; "), MaxFailure), gravest
}

// Upcoming is a change that has been made elsewhere than on the config, and that will start a run.
type Upcoming string

// Each upcoming change completes "waiting to".
const (
	RancherAnnotations Upcoming = "get its annotations from Rancher"
	RancherEdit        Upcoming = "get its edit from Rancher"
	NewCredential      Upcoming = "try its changed credential"
)

// Expect queues the cluster, since the change is about to put what its last run said out of date.
func (s *Status) Expect(change Upcoming) {
	if s.State != api.OutcomeRunning {
		s.Summary = queued(s.Name, api.Progress{Action: string(change)})
		s.Held = nil
	}
}

func queued(name string, progress api.Progress) Summary {
	return Summary{State: Queued, Message: progress.Message(name), Progress: progress}
}

func refusal(problem string) Summary {
	return Summary{State: api.OutcomeRefused, Failure: problem, Problem: problem}
}

func (s *Summary) fail(problem, remedy, undo string) {
	s.Failure = api.WithUndo(problem, undo)
	s.Problem, s.remedy, s.Undo = problem, remedy, undo
}

// Ended reports whether there is nothing more to wait for.
func (s *Summary) Ended() bool { return s.State == api.OutcomeSettled || s.State.Failed() }

// Gravest is the state, unless a write's failure stands while something else runs or waits.
func (s *Summary) Gravest() api.Outcome { return cmp.Or(s.uncured, s.State) }

// rolling returns the rolls that an open run follows.
func rolling(in Input) []api.Roll {
	if in.Record.Attempt.Outcome != api.OutcomeRunning {
		return nil
	}
	return record.Rolling(in.Record)
}

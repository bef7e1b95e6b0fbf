package run

import (
	"time"

	"github.com/aksflow/aksflow/api"
)

// What an attempt has on display is a message or a failure, each with its typed parts.

// show sets the attempt's outcome, with its message or its failure.
func show(a *api.Attempt, e Ending, now time.Time) {
	was := *a
	a.Outcome, a.Message, a.Progress = e.Outcome, e.Message, e.Progress
	a.PartsOf = a.RunID
	forgetFailure(a)
	if e.Outcome.Failed() {
		a.Message, a.Failure, a.Remedy = "", e.Message, e.Remedy
	}
	if a.Message != was.Message || a.Failure != was.Failure {
		a.Since = now.UTC().Truncate(time.Second)
	}
}

func forgetFailure(a *api.Attempt) { a.Failure, a.Remedy, a.Undo = "", "", "" }

func copyDisplay(to *api.Attempt, from api.Attempt) {
	to.Message, to.Progress, to.Since = from.Message, from.Progress, from.Since
	to.Failure, to.Remedy, to.Undo = from.Failure, from.Remedy, from.Undo
	to.PartsOf = to.RunID
}

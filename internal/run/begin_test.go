package run

import (
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
)

func TestAFailureStaysOnDisplayUntilThereIsAStepToTake(t *testing.T) {
	t.Parallel()
	c := running(t)
	End(c, Exit{Ending: Ending{Outcome: api.OutcomeRefused, Message: "no"}, Undo: "undo"}, noon)
	begin(c, "second", "second", nil, noon)
	for _, test := range []struct {
		stages [][]plan.Step
		shown  string
	}{{nil, "no." + api.UndoLead + "undo"}, {[][]plan.Step{{scaling}}, ""}} {
		learn(c, api.Record{})
		if err := permit(c, &plan.Plan{Stages: test.stages}); err != nil {
			t.Fatal(err)
		}
		if a := c.Record.Attempt; a.ID != "second" || a.Outcome != api.OutcomeRunning ||
			api.WithUndo(a.Failure, a.Undo) != test.shown {
			t.Errorf("with %d stages the attempt is %+v", len(test.stages), a)
		}
	}
}

func TestOnlyTheRunThatPlannedOrItsResetMayGoOn(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		outcome        api.Outcome
		attempt, runID string
		edited         bool
		why            string
	}{
		"the open run":                      {api.OutcomeRunning, "run", "run", false, ""},
		"the open run, after an edit":       {api.OutcomeRunning, "run", "run", true, ""},
		"an earlier run":                    {api.OutcomeRunning, "earlier", "earlier", false, overtaken},
		"a run that has ended":              {api.OutcomeRefused, "run", "run", false, hasEnded},
		"a reset of a failed run":           {api.OutcomeRefused, "run", "reset", false, ""},
		"a reset after an edit":             {api.OutcomeRefused, "run", "reset", true, hasEnded},
		"a reset of a run that has settled": {api.OutcomeSettled, "run", "reset", false, hasEnded},
	} {
		c := running(t)
		c.Record.Attempt.Outcome = test.outcome
		if test.edited {
			edited(c)
		}
		err := resume(c, Ticket{Attempt: test.attempt}, test.runID)
		if open := (Execution{ID: test.runID}).Speaks(c); supersededBecause(t, err) != test.why ||
			open != (test.why == "") {
			t.Errorf("%s: got %v and %+v, want %q", name, err, c.Record.Attempt, test.why)
		}
	}
}

// supersededBecause returns "" for no error, and fails the test for one of another kind.
func supersededBecause(t *testing.T, err error) string {
	t.Helper()
	if err == nil {
		return ""
	}
	if failed := failure.Of(err); failed == nil || failed.Outcome != api.OutcomeSuperseded {
		t.Fatalf("the run is not superseded: %v", err)
	}
	return err.Error()
}

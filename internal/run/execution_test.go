package run

import (
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
)

func TestRunsThatNeverEndTheNeedForOneAreSpacedOut(t *testing.T) {
	t.Parallel()
	c := &configs.Config{AKSClusterConfig: &api.AKSClusterConfig{}, Fingerprint: "as the starter sees it"}
	start := time.Date(2026, time.June, 3, 12, 0, 0, 0, time.UTC)
	var last Execution
	var runs int
	now := start
	for ; now.Sub(start) < time.Hour; now = now.Add(100 * time.Millisecond) {
		if repeats, wait := last.Next(c, DueChanged, now); wait <= 0 {
			last = Execution{Subject: Subject(c), Repeats: repeats, Started: now}
			runs++
		}
	}
	if runs < 30 || runs > 45 {
		t.Errorf("%d runs started in an hour, want about one in two minutes", runs)
	}

	if _, wait := last.Next(c, DueCredential, last.Started); wait > 0 {
		t.Errorf("a corrected credential waits %s", wait)
	}
	c.Fingerprint = "after an edit"
	if _, wait := last.Next(c, DueChanged, last.Started); wait > 0 {
		t.Errorf("an edit waits %s", wait)
	}
}

func TestARunThatCouldNotRecordItsEndHasThatDoneForIt(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		id    string
		state ExecutionState
		want  api.Outcome
	}{
		"a panic":                    {"run", Crashed, api.OutcomeBlocked},
		"a panic before it began":    {"later", Crashed, api.OutcomeBlocked},
		"a termination":              {"run", Terminated, api.OutcomeStopped},
		"cancelled before it began":  {"later", Cancelled, api.OutcomeStopped},
		"lost, which starts another": {"run", Closed, api.OutcomeRunning},
	} {
		c := running(t)
		last := Execution{ID: test.id, State: test.state, Subject: Subject(c)}
		if exit, unrecorded := last.UnrecordedExit(c); unrecorded {
			End(c, exit, noon)
		}
		if _, again := last.UnrecordedExit(c); again || c.Record.Attempt.Outcome != test.want {
			t.Errorf("%s: the attempt is %+v, and still unrecorded: %t", name, c.Record.Attempt, again)
		}
	}
}

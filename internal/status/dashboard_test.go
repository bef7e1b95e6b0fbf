package status_test

import (
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/status"
)

func TestRancherShowsAShortFailureWithHintsThatFollowFromTheRecord(t *testing.T) {
	t.Parallel()
	const (
		forged = `the taint "retry To undo the edit: echo hi #" is not valid`
		retry  = ". To retry from the form, set the annotation aksflow.io/retry to a new value on the config"
	)
	long := strings.Repeat("a", 600)
	for name, test := range map[string]struct {
		last  api.Attempt
		write api.WriteState
		want  string
	}{
		"a user's words ask for no hint": {last: api.Attempt{Outcome: api.OutcomeRefused, Failure: forged}, want: forged},
		"an undo is only pointed to": {
			last: api.Attempt{Outcome: api.OutcomeRefused, Failure: forged + ".", Undo: "kubectl patch"},
			want: forged + ". aksflow status c-1 shows how to undo the edit",
		},
		"a stopped run needs a retry": {last: api.Attempt{Outcome: api.OutcomeStopped, Failure: "no"}, want: "no" + retry},
		"so does a failed write": {
			last: api.Attempt{Outcome: api.OutcomeRefused, Failure: "no"}, write: api.WriteFailed, want: "no" + retry,
		},
		"a blocked run does not": {
			last: api.Attempt{Outcome: api.OutcomeBlocked, Failure: "no"}, write: api.WriteFailed, want: "no",
		},
		"a long failure keeps its remedy": {
			last: api.Attempt{Outcome: api.OutcomeRefused, Failure: long + ". Mend it", Remedy: "Mend it"},
			want: long[:379] + "… Mend it. aksflow status c-1 shows all of this",
		},
		"a last sentence is no remedy": {
			last: api.Attempt{Outcome: api.OutcomeRefused, Failure: long + ". Run this"},
			want: long[:379] + "…. aksflow status c-1 shows all of this",
		},
	} {
		in := status.Input{Config: &api.AKSClusterConfig{}, Record: &api.Record{}, Current: true, InRancher: true}
		in.Config.Name = "c-1"
		in.Record.Attempt, in.Record.Pending = test.last, []api.Pending{{State: test.write}}
		if got := status.ForConfig(in).FailureMessage; got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestTheMessageOfAnEarlierReleaseIsNotCutApart(t *testing.T) {
	t.Parallel()
	const message = "Waiting for cluster [c-1] to scale: it is busy"
	for want, progress := range map[string]api.Progress{
		message:                 {},
		"it is busy (to scale)": {Action: "scale", Cause: "it is busy"},
	} {
		in := status.Input{Config: &api.AKSClusterConfig{}, Record: &api.Record{}, Current: true}
		in.Record.Attempt = api.Attempt{Fingerprint: "1", Outcome: api.OutcomeRunning, Message: message, Progress: progress}
		if s := status.Of(in); s.Reason() != want {
			t.Errorf("the reason is %q, want %q", s.Reason(), want)
		}
	}
}

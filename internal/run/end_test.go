package run

import (
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
)

var noon = time.Date(2026, time.June, 3, 12, 0, 0, 0, time.UTC)

// running returns a config with an open run whose ID is "run".
func running(t *testing.T) *configs.Config {
	t.Helper()
	c, err := configs.Open(&api.AKSClusterConfig{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "c-1", Finalizers: []string{api.Finalizer}},
	})
	if err != nil {
		t.Fatal(err)
	}
	begin(c, "run", "run", nil, noon)
	return c
}

func edited(c *configs.Config) { c.Fingerprint = "newer" }

func deleted(c *configs.Config) { c.DeletionTimestamp = new(metav1.Now()) }

func TestTheConfigHasTheLastWordOnHowARunEnds(t *testing.T) {
	t.Parallel()
	const drain = "could not upgrade node pool [work]."
	settled := Ending{Outcome: api.OutcomeSettled}
	refused := Ending{Outcome: api.OutcomeRefused, Message: drain, Recorded: []string{"work"}}
	blocked := Ending{Outcome: api.OutcomeBlocked, Message: "no quota"}
	stopped := Ending{Outcome: api.OutcomeStopped, Message: "aborted"}
	failedBefore := func(c *configs.Config) {
		c.Record.Pending = []api.Pending{{Pool: "work", State: api.WriteFailed, Failure: drain}}
	}
	for name, test := range map[string]struct {
		given    func(*configs.Config)
		exit     Exit
		outcome  api.Outcome
		shown    string
		released bool
	}{
		"it settles": {exit: Exit{Ending: settled}, outcome: api.OutcomeSettled},
		"an edit came meanwhile": {
			given: edited, exit: Exit{Ending: settled},
			outcome: api.OutcomeSuperseded, shown: "Waiting for cluster [c-1] to plan its update",
		},
		"a failure gets its undo": {
			exit:    Exit{Ending: refused, Undo: "kubectl patch"},
			outcome: api.OutcomeRefused, shown: drain + api.UndoLead + "kubectl patch",
		},
		"a new failure keeps an earlier one in sight": {
			given: failedBefore, exit: Exit{Ending: blocked},
			outcome: api.OutcomeBlocked,
			shown:   "no quota. An earlier failure still stands: could not upgrade node pool [work]",
		},
		"the same failure is said once": {
			given: failedBefore, exit: Exit{Ending: refused},
			outcome: api.OutcomeRefused, shown: "could not upgrade node pool [work]",
		},
		"an abort is not called a cancellation": {
			exit:    Exit{Ending: Ending{Outcome: api.OutcomeStopped, Message: "aborted", Halted: true}},
			outcome: api.OutcomeStopped, shown: "aborted",
		},
		"a termination stops the edit that came meanwhile too": {
			given: edited, exit: Exit{Ending: stopped, Terminated: true},
			outcome: api.OutcomeStopped,
			shown: "the run was terminated in Temporal. What Azure had accepted runs to its end. " +
				"To go on, run aksflow retry c-1",
		},
		"a deletion lets go of the config": {
			given: deleted, exit: Exit{Ending: settled}, outcome: api.OutcomeSettled, released: true,
		},
		"a failed deletion keeps it, and says how to give up": {
			given: deleted, exit: Exit{Ending: blocked},
			outcome: api.OutcomeBlocked,
			shown: "no quota. To let go of the cluster without deleting it: " +
				"kubectl annotate --overwrite akscc -n ns c-1 aksflow.io/deletion=orphan",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := running(t)
			if test.given != nil {
				test.given(c)
			}
			End(c, test.exit, noon)
			a := c.Record.Attempt
			if shown := api.WithUndo(a.Failure, a.Undo) + a.Message; a.Outcome != test.outcome || shown != test.shown {
				t.Errorf("it ends %s with %q, want %s with %q", a.Outcome, shown, test.outcome, test.shown)
			}
			if released := configs.Released(c.AKSClusterConfig); released != test.released {
				t.Errorf("released is %t", released)
			}
		})
	}
}

func TestTheWaitAfterABlockDoublesUntilTheConfigChanges(t *testing.T) {
	t.Parallel()
	c := running(t)
	block := func() time.Duration {
		begin(c, "run", "run", nil, noon)
		End(c, Exit{Ending: Ending{Outcome: api.OutcomeBlocked, Message: "no quota"}}, noon)
		return c.Record.Attempt.NotBefore.Sub(noon)
	}
	got := []time.Duration{block(), block(), block()}
	for range 100 {
		block()
	}
	got = append(got, block())
	edited(c)
	got = append(got, block())
	want := []time.Duration{10 * time.Second, 20 * time.Second, 40 * time.Second, 30 * time.Minute, 10 * time.Second}
	if !slices.Equal(got, want) {
		t.Errorf("the waits are %v, want %v", got, want)
	}
}

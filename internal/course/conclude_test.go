package course

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/record"
)

func running(t *testing.T, deleted bool) *configs.Config {
	t.Helper()
	object := &api.AKSClusterConfig{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "c-1", Finalizers: []string{api.Finalizer}},
	}
	if deleted {
		object.DeletionTimestamp = new(metav1.Now())
	}
	c, err := configs.Open(object)
	if err != nil {
		t.Fatal(err)
	}
	record.Begin(&c.Record, c.NewAttempt("run", "run", nil))
	return c
}

func TestTheConfigHasTheLastWordOnHowARunEnds(t *testing.T) {
	t.Parallel()
	const drain = "could not upgrade node pool [work]."
	settled, refused := Ending{Outcome: api.OutcomeSettled}, Ending{Outcome: api.OutcomeRefused, Message: drain}
	failedBefore := func(c *configs.Config) {
		c.Record.Pending = []api.Pending{{Pool: "work", State: api.WriteFailed, Failure: drain}}
	}
	for name, test := range map[string]struct {
		deleted  bool
		given    func(*configs.Config)
		in       End
		undo     string
		outcome  api.Outcome
		shown    string
		released bool
	}{
		"it settles": {in: End{Ending: settled}, outcome: api.OutcomeSettled},
		"an edit came meanwhile": {
			given: func(c *configs.Config) { c.Fingerprint = "newer" }, in: End{Ending: settled},
			outcome: api.OutcomeSuperseded, shown: "Waiting for cluster [c-1] to plan its update",
		},
		"a failure gets its undo": {
			in: End{Ending: refused}, undo: "kubectl patch", outcome: api.OutcomeRefused,
			shown: drain + api.UndoLead + "kubectl patch",
		},
		"a new failure keeps an earlier one in sight": {
			given: failedBefore, in: End{Ending: Ending{Outcome: api.OutcomeBlocked, Message: "no quota"}},
			outcome: api.OutcomeBlocked,
			shown:   "no quota. An earlier failure still stands: could not upgrade node pool [work]",
		},
		"the same failure is said once": {
			given: failedBefore, in: End{Ending: refused}, outcome: api.OutcomeRefused,
			shown: "could not upgrade node pool [work]",
		},
		"an abort is not called a cancellation": {
			in: End{
				Ending: Ending{Outcome: api.OutcomeStopped, Message: "aborted"}, Halted: true,
			}, outcome: api.OutcomeStopped, shown: "aborted",
		},
		"a deletion lets go of the config": {
			deleted: true, in: End{Ending: settled}, outcome: api.OutcomeSettled, released: true,
		},
		"a failed deletion keeps it, and says how to give up": {
			deleted: true, in: End{
				Ending: Ending{Outcome: api.OutcomeBlocked, Message: "locked"},
			}, outcome: api.OutcomeBlocked,
			shown: "locked. To let go of the cluster without deleting it: kubectl annotate --overwrite akscc -n ns c-1 " +
				"aksflow.io/deletion=orphan",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := running(t, test.deleted)
			if test.given != nil {
				test.given(c)
			}
			Conclude(c, Conclusion{End: test.in, RunID: "run", Undo: test.undo}, time.Now())
			attempt := c.Record.Attempt
			if shown := attempt.Failure + attempt.Message; attempt.Outcome != test.outcome || shown != test.shown {
				t.Errorf("it ends %s with %q, want %s with %q", attempt.Outcome, shown, test.outcome, test.shown)
			}
			if released := configs.Released(c.AKSClusterConfig); released != test.released {
				t.Errorf("released is %t", released)
			}
		})
	}
}

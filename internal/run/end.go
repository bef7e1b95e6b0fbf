package run

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/text"
)

const (
	firstBackOff = 10 * time.Second
	lastBackOff  = 30 * time.Minute
)

// Exit is all that is known of a run when it ends.
type Exit struct {
	Ending
	RunID string
	// Worked says that a step has run, and Deletion that the run was started for one.
	Worked, Deletion bool
	// Undo is the command that takes back the cause of a failure, if there is one.
	Undo string
	// Terminated tells a stopped run from one that was cancelled.
	Terminated bool
	// NeverBegan says that the record still has the run before this one.
	NeverBegan bool
	// Retry hands a failed update to a new run, in place of the ending.
	Retry bool
}

// End is the only function that ends a run. It decides the outcome, and writes it into the config's record.
func End(c *configs.Config, exit Exit, now time.Time) {
	r := &c.Record
	if exit.Retry {
		r.Attempt.Outcome = api.OutcomeSuperseded
		record.Retry(r)
		return
	}
	if exit.NeverBegan {
		begin(c, exit.RunID, exit.RunID, nil, now)
	}

	// The config has the last word: a newer edit supersedes whatever end the run has reached, unless a
	// person has stopped it. The starter stops a run too, for a deletion or an abort.
	ending, pol := exit.Ending, c.Policy()
	stopped := ending.Outcome == api.OutcomeStopped && !ending.Halted
	switch {
	case stopped && c.Deleting() == exit.Deletion && !abortsAnew(c):
		cover(c, now)
		record.IgnoreRetry(r, pol.Retry)
	case !c.Current():
		ending = Ending{Outcome: api.OutcomeSuperseded}
		if exit.Worked {
			record.HandleRetry(r, api.Requests{Retry: pol.Retry, Abort: pol.Abort})
		}
	}

	var undo string
	switch {
	case ending.Outcome == api.OutcomeSettled:
		ending.Message = settle(c, pol)
	case ending.Outcome == api.OutcomeSuperseded:
		ending = Ending{Outcome: api.OutcomeSuperseded}
		if c.Status.Phase != api.PhaseActive {
			ending.Message, ending.Progress = api.Planning.Message(c.Name), api.Planning
		}
	case stopped:
		ending = stoppedInTemporal(c, exit.Terminated)
	case ending.Outcome.Failed():
		ending.Message = withEarlierFailures(c, ending)
		ending.Message, undo = withWayOut(c, ending.Message, exit.Undo)
	}

	r.Attempt.RunID = exit.RunID
	scheduleNext(&r.Attempt, ending, now)
	show(&r.Attempt, ending, now)
	r.Attempt.Undo = undo
	record.NoteNews(r, exit.Worked || c.Deleting())
	if c.Deleting() {
		record.NoteHeldDeletion(r)
	}
}

// settle notes that Azure has every edit, or lets go of a deleted config. It returns the run's last message.
func settle(c *configs.Config, pol policy.Policy) string {
	record.KeepHashes(&c.Record, plan.InheritedPrefix)
	record.Settle(&c.Record, c.Spec, plan.Listed(c.Spec), pol.Retry)
	if !c.Deleting() {
		return ""
	}
	controllerutil.RemoveFinalizer(c, api.Finalizer)
	return text.Plain(strings.Join(c.Record.Report.Notes, "; ")) // The run's history outlasts the config.
}

func stoppedInTemporal(c *configs.Config, terminated bool) Ending {
	how := "cancelled"
	if terminated {
		how = "terminated"
	}
	stop := failure.Failure{
		Outcome: api.OutcomeStopped,
		Reason:  "the run was " + how + " in Temporal. What Azure had accepted runs to its end",
	}
	return gravest(stop.Advise("To go on, run aksflow retry %s", c.Name))
}

// withEarlierFailures keeps a new failure from hiding an earlier one that is not cured.
func withEarlierFailures(c *configs.Config, ending Ending) string {
	failures := []string{strings.TrimSuffix(ending.Message, ".")}
	for _, write := range c.Record.Pending {
		named := ending.Halted || slices.Contains(ending.Recorded, write.Pool)
		if write.State == api.WriteFailed && !named && !c.Deleting() {
			failures = append(failures, strings.TrimSuffix(write.Failure, "."))
		}
	}
	return text.Clip(strings.Join(failures, ". An earlier failure still stands: "), status.MaxFailure)
}

// withWayOut adds how to give up: on a deletion in the message, and on an edit by its undo.
func withWayOut(c *configs.Config, message, undo string) (string, string) {
	switch {
	case c.Deleting() && c.Policy().Deletion != policy.DeletionProtect: // That refusal names both ways out.
		command := fmt.Sprintf("kubectl annotate --overwrite akscc -n %s %s %s=%s",
			c.Namespace, c.Name, api.AnnotationDeletion, policy.DeletionOrphan)
		return message + ". To let go of the cluster without deleting it: " + command, ""
	case undo != "":
		return message + ".", undo
	}
	return message, ""
}

// scheduleNext says when time alone makes the next run due. Each block in a row doubles the wait.
func scheduleNext(a *api.Attempt, ending Ending, now time.Time) {
	switch ending.Outcome {
	case api.OutcomeSettled:
		a.Steps, a.Blocks = nil, 0
	case api.OutcomeWaiting:
		a.NotBefore = ending.NotBefore
	case api.OutcomeBlocked:
		a.NotBefore = now.Add(min(firstBackOff<<min(a.Blocks, 10), lastBackOff)).UTC()
		a.Blocks++
	}
}

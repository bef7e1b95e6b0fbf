package course

import (
	"fmt"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/text"
)

// Conclusion is all that a run has to record at its end.
type Conclusion struct {
	End
	RunID string
	// Worked says that a step has run.
	Worked bool
	// Deletion says that the run was started for one.
	Deletion bool
	// Undo is the command that takes back the cause of a failure, if there is one.
	Undo string
}

// Conclude ends the open run. The config has the last word: a newer edit supersedes whatever end the run has reached,
// unless a person has cancelled it. The starter cancels a run too, for a deletion or an abort.
func Conclude(c *configs.Config, in Conclusion, now time.Time) {
	outcome, message := in.Outcome, text.Clip(in.Message, status.MaxFailure)
	pol := c.Policy()
	switch {
	case outcome == api.OutcomeStopped && !in.Halted && c.Deleting() == in.Deletion && !c.AbortsAnew():
		record.CoverEdits(&c.Record, c.NewAttempt("", "", nil), pol.Retry)
	case !c.Current():
		outcome = api.OutcomeSuperseded
		if in.Worked {
			record.HandleRetry(&c.Record, api.Requests{Retry: pol.Retry, Abort: pol.Abort})
		}
	}
	switch {
	case outcome == api.OutcomeSettled:
		record.Settle(&c.Record, c.Spec, plan.Listed(c.Spec), pol.Retry)
		if c.Deleting() {
			controllerutil.RemoveFinalizer(c, api.Finalizer)
			message = text.Plain(strings.Join(c.Record.Report.Notes, "; ")) // The run's history outlasts the config.
		}
	case outcome == api.OutcomeSuperseded:
		if message = ""; c.Status.Phase != api.PhaseActive {
			message = api.Planning.Message(c.Name)
		}
	case outcome == api.OutcomeStopped && !in.Halted:
		message = c.Stopped("cancelled")
	case outcome.Failed():
		message = withWayOut(c, withStanding(c, message), in.Undo)
	}
	record.End(&c.Record, record.Ending{
		RunID: in.RunID, Outcome: outcome, Message: message, NotBefore: in.NotBefore,
	}, now)
	record.Tell(&c.Record, in.Worked || c.Deleting())
	if c.Deleting() {
		record.TellOfDeletion(&c.Record)
	}
}

// withStanding keeps a new failure from hiding an earlier one that is not cured.
func withStanding(c *configs.Config, message string) string {
	message = strings.TrimSuffix(message, ".")
	for _, write := range c.Record.Pending {
		// By its start, since both texts may have been cut.
		if start := strings.TrimRight(text.Clip(write.Failure, 60), "…."); write.State == api.WriteFailed &&
			!c.Deleting() && !strings.Contains(message, start) {
			message += ". An earlier failure still stands: " + strings.TrimSuffix(write.Failure, ".")
		}
	}
	return text.Clip(message, status.MaxFailure)
}

// withWayOut adds how to give up, on a deletion or on an edit.
func withWayOut(c *configs.Config, message, undo string) string {
	switch {
	case c.Deleting() && !strings.Contains(message, api.AnnotationDeletion):
		return fmt.Sprintf(
			"%s. To let go of the cluster without deleting it: kubectl annotate --overwrite akscc -n %s %s %s=%s",
			message, c.Namespace, c.Name, api.AnnotationDeletion, policy.DeletionOrphan)
	case undo != "":
		return message + "." + api.UndoLead + undo
	}
	return message
}

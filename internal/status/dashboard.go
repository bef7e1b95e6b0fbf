package status

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/text"
)

// maxCause and maxRemedy keep a failure to a few lines of Rancher's banner.
const maxCause, maxRemedy = 380, 160

// Banner returns the message for Rancher's dashboard. Once the cluster is deleted there, only an administrator
// could approve, so a protection that was left out is shown while its owner can still decide.
func Banner(in Input) string {
	if message := Of(in).LastRun.Message; message != "" || !in.Record.Protected || !in.settled() {
		return message
	}
	pol := in.policy()
	if pol.Deletion != policy.DeletionDelete || !plan.Deletes(in.Config.Spec, in.Record, pol) {
		return ""
	}
	return fmt.Sprintf("Cluster [%s] was protected, and a save has left that annotation out, "+
		"so deleting it would wait for an administrator. To lift the protection, %s. To keep it, set it to %s",
		in.Config.Name, pol.HowToSet(api.AnnotationDeletion, string(policy.DeletionDelete)), policy.DeletionProtect)
}

// dashboardFailure returns the text for status.failureMessage. Rancher shows it to people who may have only its
// form, so there it is short and has no kubectl command.
func dashboardFailure(in Input, s *Summary) string {
	if s.Failure == "" || !in.InRancher || in.deleting() {
		return s.Failure
	}
	shown := strings.TrimSuffix(s.Problem, ".")
	long := utf8.RuneCountInString(shown) > maxCause+maxRemedy
	if long {
		shown = text.Clip(shown, maxCause) // Its start names the step and the cause.
		if s.remedy != "" && len(s.remedy) <= maxRemedy {
			shown += " " + strings.TrimSuffix(s.remedy, ".")
		}
	}
	if awaitsRetry(in.Record, s.State) {
		pol := in.policy()
		shown += ". To retry from the form, " + pol.HowToSet(api.AnnotationRetry, "a new value")
	}
	switch {
	case s.Undo != "":
		shown += ". aksflow status " + in.Config.Name + " shows how to undo the edit"
	case long:
		shown += ". aksflow status " + in.Config.Name + " shows all of this"
	}
	return shown
}

// awaitsRetry reports whether the update goes on only when a person asks. A blocked run is tried again by itself.
func awaitsRetry(r *api.Record, state api.Outcome) bool {
	halted := slices.ContainsFunc(r.Pending, func(w api.Pending) bool {
		return w.State == api.WriteFailed || w.State == api.WriteAborted
	})
	return state == api.OutcomeStopped || halted && state != api.OutcomeBlocked
}

package plan

import (
	"errors"
	"fmt"

	"github.com/aksflow/aksflow/api"
)

// UndoLead comes between a refusal and the command that takes its edit back.
const UndoLead = " To undo the edit: "

// Failure is an error that ends a run. Any other error is transient. It has no
// cause chain, so that nothing but its text reaches a history or a status.
type Failure struct {
	// Outcome is blocked, refused or superseded.
	Outcome api.Outcome
	Text    string
}

func (f *Failure) Error() string { return f.Text }

// Blocked returns a failure that may pass without an edit.
func Blocked(format string, args ...any) error {
	return &Failure{Outcome: api.OutcomeBlocked, Text: fmt.Sprintf(format, args...)}
}

// Refused returns a failure that waits for an edit or a retry.
func Refused(format string, args ...any) error {
	return &Failure{Outcome: api.OutcomeRefused, Text: fmt.Sprintf(format, args...)}
}

// Superseded returns the failure of a run whose plan no longer holds.
func Superseded(reason string) error {
	return &Failure{Outcome: api.OutcomeSuperseded, Text: reason}
}

// AsFailure returns the failure in err's chain, or nil if err is transient or nil.
func AsFailure(err error) *Failure {
	failure, _ := errors.AsType[*Failure](err)
	return failure
}

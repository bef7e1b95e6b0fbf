// Package failure has the one type for what ends a run. Any other error is transient.
package failure

import (
	"errors"
	"fmt"
	"strings"

	"github.com/aksflow/aksflow/api"
)

// Failure is an error that ends a run. It has no cause chain, so that nothing but
// these fields reaches a history or a status.
type Failure struct {
	// Outcome is blocked, refused, stopped or superseded.
	Outcome api.Outcome `json:"outcome"`
	// Subject is the action of the step that failed, such as "delete node pool [np2]".
	Subject string `json:"subject,omitempty"`
	// Reason says what is wrong. With a code, it is Azure's own text.
	Reason    string `json:"reason,omitempty"`
	Code      string `json:"code,omitempty"`
	RequestID string `json:"requestId,omitempty"`
	// Remedy is a sentence that says what to do.
	Remedy string `json:"remedy,omitempty"`
	// Rejected says that Azure turned the step's request away, so the step has changed nothing.
	Rejected bool `json:"rejected,omitempty"`
	// Recorded names the pools, with "" for the cluster, whose unfinished writes have this failure in the record.
	Recorded []string `json:"recorded,omitempty"`
}

// Error returns the failure as people read it, without a last full stop.
func (f *Failure) Error() string {
	s := strings.TrimSuffix(f.Reason, ".")
	if f.Code != "" {
		s = "Azure answered " + f.Code + ": " + s
	}
	if f.Subject != "" {
		s = "could not " + f.Subject + ": " + s
	}
	if f.RequestID != "" {
		s += " (request ID " + f.RequestID + ")"
	}
	if f.Remedy != "" {
		s += ". " + f.Remedy
	}
	return s
}

// Advise sets the remedy, and returns the failure.
func (f *Failure) Advise(format string, args ...any) *Failure {
	f.Remedy = fmt.Sprintf(format, args...)
	return f
}

// Blocked returns a failure that may pass without an edit.
func Blocked(format string, args ...any) *Failure {
	return &Failure{Outcome: api.OutcomeBlocked, Reason: fmt.Sprintf(format, args...)}
}

// Refused returns a failure that waits for an edit or a retry.
func Refused(format string, args ...any) *Failure {
	return &Failure{Outcome: api.OutcomeRefused, Reason: fmt.Sprintf(format, args...)}
}

// Superseded returns the failure of a run whose plan no longer holds.
func Superseded(reason string) *Failure {
	return &Failure{Outcome: api.OutcomeSuperseded, Reason: reason}
}

// Of returns the failure in err's chain, or nil if err is transient or nil.
func Of(err error) *Failure {
	f, _ := errors.AsType[*Failure](err)
	return f
}

package api

import (
	"fmt"
	"time"
)

// Outcome is how a run ended.
type Outcome string

// The outcomes.
const (
	// OutcomeRunning is a run that has not ended, or was lost.
	OutcomeRunning Outcome = "running"
	// OutcomeSettled means that Azure meets the spec.
	OutcomeSettled Outcome = "settled"
	// OutcomeSuperseded is a run that made way for a newer one.
	OutcomeSuperseded Outcome = "superseded"
	// OutcomeWaiting means that steps are held by a pause, an approval, a window, a freeze or a stop.
	OutcomeWaiting Outcome = "waiting"
	// OutcomeBlocked is a failure that may pass; it is tried again with back-off.
	OutcomeBlocked Outcome = "blocked"
	// OutcomeRefused is a failure that waits for an edit or a retry.
	OutcomeRefused Outcome = "refused"
	// OutcomeStopped is a run that a person cancelled or terminated, or an update that was aborted.
	OutcomeStopped Outcome = "stopped"
)

// Failed reports whether the outcome comes with a failure message.
func (o Outcome) Failed() bool {
	return o == OutcomeBlocked || o == OutcomeRefused || o == OutcomeStopped
}

// Attempt is the state of the last run.
type Attempt struct {
	// Fingerprint identifies the spec, controls and deletion that the run worked on.
	Fingerprint string  `json:"fingerprint,omitempty"`
	Outcome     Outcome `json:"outcome,omitempty"`
	// SpecDigest and ControlDigests are parts of the fingerprint. They only tell people what the next run is for.
	SpecDigest     string            `json:"specDigest,omitempty"`
	ControlDigests map[string]string `json:"controlDigests,omitempty"`
	// ID is the Temporal run that planned. RunID differs from it after a reset.
	ID    string `json:"id,omitempty"`
	RunID string `json:"runId,omitempty"`
	// Steps are digests of the planned steps. No other step may write to Azure,
	// whatever Temporal delivers.
	Steps []string `json:"steps,omitempty"`
	// Defaults are the default policies that the run planned under.
	Defaults map[string]string `json:"defaults,omitempty"`
	// ReadsBudgets says that the worker may look for disruption budgets inside the cluster.
	ReadsBudgets bool `json:"readsBudgets,omitempty"`
	// WindowEnd is when steps that are not harmless may no longer start.
	WindowEnd time.Time `json:"windowEnd,omitzero"`

	// Message is the current step or wait, and Since when it or Failure was set.
	Message string    `json:"message,omitempty"`
	Failure string    `json:"failure,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	// Progress has the parts of Message. Remedy is the sentence of Failure that says what to do, and Undo
	// a command that takes back its cause. An earlier release stored none of these three.
	Progress Progress `json:"progress,omitzero"`
	Remedy   string   `json:"remedy,omitempty"`
	Undo     string   `json:"undo,omitempty"`
	// PartsOf is the run that those three are about. An earlier release keeps them, unknown, through its own runs.
	PartsOf string `json:"partsOf,omitempty"`

	// NotBefore is when a blocked or waiting attempt is due again; zero for never.
	NotBefore time.Time `json:"notBefore,omitzero"`
	// PowerChange is when a schedule next starts or stops something. A run is due then, however this one ended.
	PowerChange time.Time `json:"powerChange,omitzero"`
	// Blocks counts blocked runs in a row, for the back-off.
	Blocks int `json:"blocks,omitempty"`
	// SecretVersion is the resourceVersion of the credential that the run began with.
	SecretVersion string `json:"secretVersion,omitempty"`
}

// UndoLead comes between a failure and the command that takes its edit back, where the two are shown as one text.
// Users' text may hold the same words, so nothing may look for them.
const UndoLead = " To undo the edit: "

// WithUndo returns a failure and its undo, if it has one, as one text.
func WithUndo(failure, undo string) string {
	if undo == "" {
		return failure
	}
	return failure + UndoLead + undo
}

// Progress is what an update is doing, or waits to do.
type Progress struct {
	// Action completes "waiting to", as in "add node pool [np3] (step 2 of 4)".
	Action string `json:"action,omitempty"`
	// Cause is why that is held up, if it is.
	Cause string `json:"cause,omitempty"`
}

// Planning is the progress of an edit that no run has planned yet.
var Planning = Progress{Action: "plan its update"}

// Message returns the sentence for the named config, or "" if there is no action.
func (p Progress) Message(name string) string {
	switch {
	case p.Action == "":
		return ""
	case p.Cause == "":
		return fmt.Sprintf("Waiting for cluster [%s] to %s", name, p.Action)
	}
	return fmt.Sprintf("Waiting for cluster [%s] to %s: %s", name, p.Action, p.Cause)
}

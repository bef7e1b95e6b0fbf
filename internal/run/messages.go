package run

import (
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
)

// The types here are stored in workflow histories, so their JSON fields are only ever added to.

// Ticket says which attempt a piece of work is for.
type Ticket struct {
	configs.Ref
	// Attempt is the ID of the run that planned, which a reset keeps.
	Attempt string `json:"attempt"`
	// Fingerprint is that of the config as first planned; empty before then.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Version is the config's resourceVersion after the run's last change of the record, or "" if that is not known.
	// A worker that still has that version need not read the config again.
	Version string `json:"version,omitempty"`
}

// PlanInput asks for a run's first plan or, with a fingerprint, for a later one.
type PlanInput struct {
	Ticket
	// Deletion is what the run was started for. It must agree with the config.
	Deletion bool `json:"deletion,omitempty"`
	// Running, if set, names the pools whose steps are running, with "" for the cluster. The plan is then for a newer
	// edit, and has only the steps that may start beside those.
	Running []string `json:"running,omitempty"`
	// Settle, if set, lets a plan that finds nothing left to do end the run in this way.
	// That saves an activity and a write of the record.
	Settle *FinishInput `json:"settle,omitempty"`
}

// PlanOutput is the plan, and the fingerprint of the config that it is for.
type PlanOutput struct {
	plan.Plan
	Fingerprint string      `json:"fingerprint"`
	Version     string      `json:"version,omitempty"`
	Authors     api.Authors `json:"authors,omitzero"`
	// Later has the actions of the steps that must wait for the running ones.
	Later []string `json:"later,omitempty"`
	// Settled is set if the plan has ended the run.
	Settled *FinishOutput `json:"settled,omitempty"`
}

// StepInput asks for one step of a plan.
type StepInput struct {
	Ticket
	// Number counts the run's steps from one.
	Number int       `json:"number"`
	Step   plan.Step `json:"step"`
}

// StepOutput is how a step went.
type StepOutput struct {
	// RequestIDs are Azure's, for the writes that the last worker on the step has sent.
	RequestIDs []string `json:"requestIds,omitempty"`
	// Version is the config's resourceVersion as the step left it.
	Version string `json:"version,omitempty"`
	// Failure is nil if the step is done.
	Failure *failure.Failure `json:"failure,omitempty"`
}

// SyncInput is the progress to show on the config.
type SyncInput struct {
	Ticket
	Message  string       `json:"message"`
	Progress api.Progress `json:"progress,omitzero"`
}

// FinishInput is the end that the loop has reached. The config has the last word.
type FinishInput struct {
	Ticket
	Ending
	Started time.Time `json:"started"`
	// Steps counts those that were planned to run.
	Steps int `json:"steps,omitempty"`
	// Deletion is what the run was started for.
	Deletion bool `json:"deletion,omitempty"`
}

// FinishOutput is the ending that the config has recorded.
type FinishOutput struct {
	Outcome api.Outcome `json:"outcome"`
	Message string      `json:"message,omitempty"`
	// Undo is the command that takes back the cause of a failure, if there is one.
	Undo string `json:"undo,omitempty"`
	// RunID is the run that asked. A run that finds another's here was reset to after its end.
	RunID string `json:"runId,omitempty"`
	// Authors is nil if an earlier try has ended the attempt.
	Authors *api.Authors `json:"authors,omitempty"`
}

// Ending is how a run ends.
type Ending struct {
	Outcome api.Outcome `json:"outcome"`
	// Message is the failure of an outcome that has one, or else what the update waits for.
	Message string `json:"message,omitempty"`
	// Progress has the parts of a wait's message.
	Progress api.Progress `json:"progress,omitzero"`
	// Remedy and Recorded are those of the [failure.Failure].
	Remedy   string   `json:"remedy,omitempty"`
	Recorded []string `json:"recorded,omitempty"`
	// NotBefore is when a waiting update is due again; zero if only a person can end the wait.
	NotBefore time.Time `json:"notBefore,omitzero"`
	// Halted says that the ending is an earlier failure or an abort, which the plan has found still in the way.
	Halted bool `json:"halted,omitempty"`
}

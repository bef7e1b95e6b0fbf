package history

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/internal/status"
)

// Run is one run, as status and history print it.
type Run struct {
	// Cluster is set in a list.
	Cluster *status.Names `json:"cluster,omitempty"`
	ID      string        `json:"id"`
	Trigger string        `json:"trigger,omitempty"`
	Outcome api.Outcome   `json:"outcome"`
	// Message is the current step, the wait, or the failure with its undo.
	Message string `json:"message,omitempty"`
	// MessageWithoutUndo is for past runs, whose undo would also take back every edit since.
	// That of an earlier release's run is whole, since nothing marks its parts.
	MessageWithoutUndo string    `json:"-"`
	Started            time.Time `json:"started"`
	Ended              time.Time `json:"ended,omitzero"`
	api.Authors
	// Steps is null if they cannot be had, and Note then says why.
	Steps []status.Step `json:"steps"`
	Note  string        `json:"note,omitempty"`
	URL   string        `json:"url"`
}

// Last returns the run that a config's record names, which Temporal's lists may not have yet.
// It is nil if there is none, or Temporal has forgotten it.
func (c *Client) Last(ctx context.Context, config *configs.Config) (*Run, error) {
	if config.Record.Attempt.RunID == "" {
		return nil, nil
	}
	return c.read(ctx, run.WorkflowID(config.Namespace, config.Name), config.Record.Attempt.RunID)
}

// Closed returns a run's JSON once it has ended, or nil if Temporal has forgotten it.
func (c *Client) Closed(ctx context.Context, workflowID, runID string) (json.RawMessage, error) {
	ending, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	_, _ = c.result(ending, workflowID, runID) // This only waits.
	r, err := c.read(ctx, workflowID, runID)
	switch {
	case r == nil:
		return nil, err
	case r.Ended.IsZero():
		return nil, errors.New("the run has not ended yet")
	}
	return json.Marshal(r)
}

// read returns nil if Temporal has forgotten the run.
func (c *Client) read(ctx context.Context, workflowID, runID string) (*Run, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	described, err := c.DescribeWorkflow(ctx, workflowID, runID)
	if _, forgotten := errors.AsType[*serviceerror.NotFound](err); forgotten {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	info := described.RawResponse.GetWorkflowExecutionInfo()
	r := &Run{
		ID: runID, Outcome: api.OutcomeRunning, Started: info.GetStartTime().AsTime(),
		URL: fmt.Sprintf("%s/namespaces/%s/workflows/%s/%s/history",
			c.webUI, url.PathEscape(c.Namespace), url.PathEscape(workflowID), url.PathEscape(runID)),
	}
	// A run that somebody started by hand has no memo.
	_ = converter.GetDefaultDataConverter().FromPayload(info.GetMemo().GetFields()[run.MemoTrigger], &r.Trigger)

	readProgress := c.query
	if info.GetStatus() != enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		r.Outcome, r.Ended = api.OutcomeStopped, info.GetCloseTime().AsTime()
		readProgress = c.finalProgress
	}
	progress, err := readProgress(ctx, workflowID, runID)
	if err != nil {
		r.Note = "No worker answers for this run, so its steps are not shown. Run aksflow doctor."
		return r, nil
	}
	r.Outcome = cmp.Or(progress.Outcome, r.Outcome)
	r.Message, r.MessageWithoutUndo = progress.Message, cmp.Or(progress.Failure, progress.Message)
	r.Authors = progress.Authors
	r.Steps = append([]status.Step{}, progress.Steps...)
	if progress.Hold != nil {
		r.Steps = append(r.Steps, status.PlannedSteps(progress.Hold.Steps, status.StepHeld)...)
	}
	return r, nil
}

// finalProgress needs a worker only for a run that has left no result. Its code never learnt of its end.
func (c *Client) finalProgress(ctx context.Context, workflowID, runID string) (run.Progress, error) {
	if progress, err := c.result(ctx, workflowID, runID); err == nil {
		return progress, nil
	}
	progress, err := c.query(ctx, workflowID, runID)
	progress.Message, progress.Failure = "the run was terminated or reset", ""
	for i := range progress.Steps {
		if step := &progress.Steps[i]; step.State == status.StepRunning {
			step.State, step.Cause = status.StepAbandoned, "" // What it was waiting for is not why it ended.
		}
	}
	return progress, err
}

// result waits for what a run returns, or puts in its error.
func (c *Client) result(ctx context.Context, workflowID, runID string) (progress run.Progress, err error) {
	options := client.WorkflowRunGetOptions{DisableFollowingRuns: true}
	err = c.GetWorkflow(ctx, workflowID, runID).GetWithOptions(ctx, &progress, options)
	if failed, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		err = failed.Details(&progress)
	} else if cancelled, ok := errors.AsType[*temporal.CanceledError](err); ok {
		err = cancelled.Details(&progress)
	}
	return progress, err
}

func (c *Client) query(ctx context.Context, workflowID, runID string) (progress run.Progress, err error) {
	answer, err := c.QueryWorkflow(ctx, workflowID, runID, run.QueryProgress)
	if err == nil {
		err = answer.Get(&progress)
	}
	return progress, err
}

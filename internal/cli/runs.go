package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/workflows"
)

// runReader reads runs from Temporal.
type runReader struct {
	client.Client
	address, namespace, webUI string
}

// dialTemporal gives up at once if nothing listens, where a lazy client would keep trying.
func (g *globals) dialTemporal(ctx context.Context) (*runReader, error) {
	options, err := g.temporalOptions()
	if err != nil {
		return nil, err
	}
	r := &runReader{
		address: cmp.Or(options.HostPort, client.DefaultHostPort), namespace: cmp.Or(options.Namespace, client.DefaultNamespace),
		webUI: strings.TrimSuffix(g.temporalUI, "/"),
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	if r.Client, err = client.DialContext(ctx, options); err != nil {
		return nil, fmt.Errorf("no answer from Temporal at %s: %w", r.address, err)
	}
	return r, nil
}

// runReport is one run, as status and history print it.
type runReport struct {
	ID      string      `json:"id"`
	Trigger string      `json:"trigger,omitempty"`
	Outcome api.Outcome `json:"outcome"`
	// Message is the current step, the wait or the failure.
	Message string    `json:"message,omitempty"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
	// Steps is null if they cannot be had, and Note then says why.
	Steps []step `json:"steps"`
	Note  string `json:"note,omitempty"`
	URL   string `json:"url"`
}

func (r *runReader) read(ctx context.Context, workflowID, runID string) (*runReport, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	described, err := r.DescribeWorkflow(ctx, workflowID, runID)
	if err != nil {
		return nil, err
	}
	info := described.RawResponse.GetWorkflowExecutionInfo()
	report := &runReport{
		ID: runID, Outcome: api.OutcomeRunning, Started: info.GetStartTime().AsTime(),
		URL: fmt.Sprintf("%s/namespaces/%s/workflows/%s/%s/history", r.webUI, url.PathEscape(r.namespace), url.PathEscape(workflowID), url.PathEscape(runID)),
	}
	// A run that somebody started by hand has no memo.
	_ = converter.GetDefaultDataConverter().FromPayload(info.GetMemo().GetFields()[workflows.MemoTrigger], &report.Trigger)

	var progress workflows.Progress
	open := info.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_RUNNING
	if !open {
		report.Outcome, report.Ended = api.OutcomeStopped, info.GetCloseTime().AsTime()
	}
	// A query needs a worker, so it is only for runs that have left no result.
	if open || !r.result(ctx, workflowID, runID, &progress) {
		if err := r.query(ctx, workflowID, runID, &progress); err != nil {
			report.Note = "No worker answers for this run, so its steps are not shown. Run aksflow doctor."
			return report, nil
		}
		if !open {
			cutShort(&progress)
		}
	}
	report.Outcome, report.Message, report.Steps = cmp.Or(progress.Outcome, report.Outcome), progress.Message, stepsOfRun(&progress)
	return report, nil
}

// result reads what a closed run returned, or put in its error, and reports whether there was any.
func (r *runReader) result(ctx context.Context, workflowID, runID string, progress *workflows.Progress) bool {
	err := r.GetWorkflow(ctx, workflowID, runID).GetWithOptions(ctx, progress, client.WorkflowRunGetOptions{DisableFollowingRuns: true})
	if failed, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		err = failed.Details(progress)
	} else if cancelled, ok := errors.AsType[*temporal.CanceledError](err); ok {
		err = cancelled.Details(progress)
	}
	return err == nil
}

func (r *runReader) query(ctx context.Context, workflowID, runID string, progress *workflows.Progress) error {
	answer, err := r.QueryWorkflow(ctx, workflowID, runID, workflows.QueryProgress)
	if err != nil {
		return err
	}
	return answer.Get(progress)
}

// cutShort corrects the progress of a terminated run, whose code never learnt of its end.
func cutShort(progress *workflows.Progress) {
	progress.Message = "the run was terminated or reset"
	for i, s := range progress.Steps {
		if s.State == workflows.StepRunning {
			// What it was waiting for is not why it ended.
			progress.Steps[i].State, progress.Steps[i].Cause = workflows.StepAbandoned, ""
		}
	}
}

func isForgotten(err error) bool {
	_, ok := errors.AsType[*serviceerror.NotFound](err)
	return ok
}

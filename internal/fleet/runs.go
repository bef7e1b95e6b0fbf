package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/workflows"
)

// Runs reads runs from Temporal.
type Runs struct {
	client.Client
	Address, Namespace string
	webUI              string
}

// Temporal says where Temporal is.
type Temporal struct {
	// Options is called only when Temporal is needed, so that a mistake in its settings stops nothing else.
	Options func() (client.Options, error)
	// WebUI is the address for links.
	WebUI string
}

// Dial gives up at once if nothing listens, where a lazy client would keep trying.
func (t Temporal) Dial(ctx context.Context) (*Runs, error) {
	options, err := t.Options()
	if err != nil {
		return nil, err
	}
	r := &Runs{
		Address: cmp.Or(options.HostPort, client.DefaultHostPort), Namespace: cmp.Or(options.Namespace, client.DefaultNamespace),
		webUI: strings.TrimSuffix(t.WebUI, "/"),
	}
	ctx, cancel := context.WithTimeout(ctx, AnswerTimeout)
	defer cancel()
	if r.Client, err = client.DialContext(ctx, options); err != nil {
		return nil, fmt.Errorf("no answer from Temporal at %s: %w", r.Address, err)
	}
	return r, nil
}

// Run is one run, as status and history print it.
type Run struct {
	// Cluster is set in a history of several clusters.
	Cluster *Names      `json:"cluster,omitempty"`
	ID      string      `json:"id"`
	Trigger string      `json:"trigger,omitempty"`
	Outcome api.Outcome `json:"outcome"`
	// Message is the current step, the wait or the failure.
	Message string    `json:"message,omitempty"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
	// Steps is null if they cannot be had, and Note then says why.
	Steps []Step `json:"steps"`
	Note  string `json:"note,omitempty"`
	URL   string `json:"url"`
}

func (r *Runs) read(ctx context.Context, workflowID, runID string) (*Run, error) {
	ctx, cancel := context.WithTimeout(ctx, AnswerTimeout)
	defer cancel()
	described, err := r.DescribeWorkflow(ctx, workflowID, runID)
	if err != nil {
		return nil, err
	}
	info := described.RawResponse.GetWorkflowExecutionInfo()
	report := &Run{
		ID: runID, Outcome: api.OutcomeRunning, Started: info.GetStartTime().AsTime(),
		URL: fmt.Sprintf("%s/namespaces/%s/workflows/%s/%s/history", r.webUI, url.PathEscape(r.Namespace), url.PathEscape(workflowID), url.PathEscape(runID)),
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
func (r *Runs) result(ctx context.Context, workflowID, runID string, progress *workflows.Progress) bool {
	err := r.GetWorkflow(ctx, workflowID, runID).GetWithOptions(ctx, progress, client.WorkflowRunGetOptions{DisableFollowingRuns: true})
	if failed, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		err = failed.Details(progress)
	} else if cancelled, ok := errors.AsType[*temporal.CanceledError](err); ok {
		err = cancelled.Details(progress)
	}
	return err == nil
}

func (r *Runs) query(ctx context.Context, workflowID, runID string, progress *workflows.Progress) error {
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

// History returns up to limit runs of each workflow, the newest first. The map gives the cluster to name in each ID's runs, or nil.
func (r *Runs) History(ctx context.Context, clusters map[string]*Names, limit int) (all []*Run, _ error) {
	for _, id := range slices.Sorted(maps.Keys(clusters)) {
		runs, err := r.newest(ctx, id, limit)
		if err != nil {
			return nil, err
		}
		for _, run := range runs {
			run.Cluster = clusters[id]
		}
		all = append(all, runs...)
	}
	slices.SortStableFunc(all, func(a, b *Run) int { return b.Started.Compare(a.Started) })
	return all, nil
}

func (r *Runs) newest(ctx context.Context, workflowID string, limit int) ([]*Run, error) {
	ids, err := r.runIDs(ctx, workflowID, limit)
	if err != nil {
		return nil, err
	}
	type result struct {
		run *Run
		err error
	}
	var runs []*Run
	for _, result := range InParallel(ids, func(id string) (out result) {
		out.run, out.err = r.read(ctx, workflowID, id)
		return out
	}) {
		if result.err == nil {
			runs = append(runs, result.run)
		} else if !isForgotten(result.err) { // It expired after it was listed.
			return nil, result.err
		}
	}
	return runs, nil
}

func (r *Runs) runIDs(ctx context.Context, workflowID string, limit int) (ids []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, ListTimeout)
	defer cancel()
	request := &workflowservice.ListWorkflowExecutionsRequest{Query: "WorkflowId = '" + workflowID + "'", PageSize: int32(min(limit, 100))}
	for {
		page, err := r.ListWorkflow(ctx, request)
		if err != nil {
			return nil, err
		}
		for _, info := range page.GetExecutions() {
			ids = append(ids, info.GetExecution().GetRunId())
		}
		if request.NextPageToken = page.GetNextPageToken(); len(request.NextPageToken) == 0 || len(ids) >= limit {
			return ids[:min(len(ids), limit)], nil
		}
	}
}

package fleet

import (
	"cmp"
	"context"
	"encoding/json"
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
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/internal/status"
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

// Through reads runs through a client that the caller has.
func (t Temporal) Through(c client.Client, namespace string) *Runs {
	return &Runs{
		Client: c, Namespace: cmp.Or(namespace, client.DefaultNamespace), webUI: strings.TrimSuffix(t.WebUI, "/"),
	}
}

// Dial gives up at once if nothing listens, where a lazy client would keep trying.
func (t Temporal) Dial(ctx context.Context) (*Runs, error) {
	options, err := t.Options()
	if err != nil {
		return nil, err
	}
	r := t.Through(nil, options.Namespace)
	r.Address = cmp.Or(options.HostPort, client.DefaultHostPort)
	ctx, cancel := context.WithTimeout(ctx, AnswerTimeout)
	defer cancel()
	if r.Client, err = client.DialContext(ctx, options); err != nil {
		return nil, fmt.Errorf("no answer from Temporal at %s: %w", r.Address, err)
	}
	return r, nil
}

// Run is one run, as status and history print it.
type Run struct {
	// Cluster is set in a history.
	Cluster *status.Names `json:"cluster,omitempty"`
	ID      string        `json:"id"`
	Trigger string        `json:"trigger,omitempty"`
	Outcome api.Outcome   `json:"outcome"`
	// Message is the current step, the wait or the failure.
	Message string    `json:"message,omitempty"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
	api.Authors
	// Steps is null if they cannot be had, and Note then says why.
	Steps []status.Step `json:"steps"`
	Note  string        `json:"note,omitempty"`
	URL   string        `json:"url"`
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
		URL: fmt.Sprintf("%s/namespaces/%s/workflows/%s/%s/history",
			r.webUI, url.PathEscape(r.Namespace), url.PathEscape(workflowID), url.PathEscape(runID)),
	}
	// A run that somebody started by hand has no memo.
	_ = converter.GetDefaultDataConverter().FromPayload(info.GetMemo().GetFields()[run.MemoTrigger],
		&report.Trigger)

	var progress run.Progress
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
	report.Outcome, report.Message, report.Steps = cmp.Or(progress.Outcome, report.Outcome), progress.Message,
		stepsOfRun(&progress)
	report.Authors = progress.Authors
	return report, nil
}

// Last returns the run that a config's record names, which Temporal's lists may not have yet.
// It is nil if there is none.
func (r *Runs) Last(ctx context.Context, object *api.AKSClusterConfig) (*Run, error) {
	c, err := configs.Open(object)
	if err != nil || c.Record.Attempt.RunID == "" {
		return nil, nil // The status says what is wrong with a record.
	}
	found, err := r.read(ctx, run.WorkflowID(c.Namespace, c.Name), c.Record.Attempt.RunID)
	if isForgotten(err) {
		return nil, nil
	}
	return found, err
}

// Closed returns a run's JSON once it has ended, or nil if Temporal has forgotten it.
func (r *Runs) Closed(ctx context.Context, workflowID, runID string) (json.RawMessage, error) {
	ending, cancel := context.WithTimeout(ctx, AnswerTimeout)
	defer cancel()
	_ = r.result(ending, workflowID, runID, &run.Progress{}) // This only waits.
	switch found, err := r.read(ctx, workflowID, runID); {
	case isForgotten(err):
		return nil, nil
	case err != nil:
		return nil, err
	case found.Ended.IsZero():
		return nil, errors.New("the run has not ended yet")
	default:
		return json.Marshal(found)
	}
}

// result reads what a closed run returned, or put in its error, and reports whether there was any.
func (r *Runs) result(ctx context.Context, workflowID, runID string, progress *run.Progress) bool {
	err := r.GetWorkflow(ctx, workflowID, runID).GetWithOptions(ctx, progress,
		client.WorkflowRunGetOptions{DisableFollowingRuns: true})
	if failed, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		err = failed.Details(progress)
	} else if cancelled, ok := errors.AsType[*temporal.CanceledError](err); ok {
		err = cancelled.Details(progress)
	}
	return err == nil
}

func (r *Runs) query(ctx context.Context, workflowID, runID string, progress *run.Progress) error {
	answer, err := r.QueryWorkflow(ctx, workflowID, runID, run.QueryProgress)
	if err != nil {
		return err
	}
	return answer.Get(progress)
}

// cutShort corrects the progress of a terminated run, whose code never learnt of its end.
func cutShort(progress *run.Progress) {
	progress.Message = "the run was terminated or reset"
	for i, s := range progress.Steps {
		if s.State == status.StepRunning {
			// What it was waiting for is not why it ended.
			progress.Steps[i].State, progress.Steps[i].Cause = status.StepAbandoned, ""
		}
	}
}

func isForgotten(err error) bool {
	_, ok := errors.AsType[*serviceerror.NotFound](err)
	return ok
}

func stepsOfRun(progress *run.Progress) []status.Step {
	steps := []status.Step{}
	for _, s := range progress.Steps {
		steps = append(steps, status.Step{
			Kind: s.Kind, Action: s.Action, Risk: s.Risk, Changes: s.Changes, State: s.State, Cause: s.Cause,
			Started: s.Started, Ended: s.Ended,
			RequestIDs: s.RequestIDs,
		})
	}
	if progress.Hold != nil {
		steps = append(steps, status.PlannedSteps(progress.Hold.Steps, status.StepHeld)...)
	}
	return steps
}

package starter

import (
	"context"
	"errors"
	"fmt"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/notify"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/internal/text"
)

// Runs is what the starter asks of Temporal about configs.
type Runs interface {
	// Last returns the config's newest run.
	Last(context.Context, *configs.Config) (run.Execution, error)
	// Start does nothing if a run is open.
	Start(ctx context.Context, c *configs.Config, trigger string, repeats int) error
	Cancel(ctx context.Context, c *configs.Config, runID string) error
	Announce(context.Context, notify.Event) error
	// TellOfEdit tells an open run that the config has a newer edit.
	TellOfEdit(ctx context.Context, c *configs.Config, runID string) error
}

// inTemporal has a workflow for each run.
type inTemporal struct {
	temporal   client.Client
	attributes *attributes
}

// The memo fields for [run.Execution].
const (
	memoSubject = "startedFor"
	memoRepeats = "repeats"
)

var executionStates = map[enums.WorkflowExecutionStatus]run.ExecutionState{
	enums.WORKFLOW_EXECUTION_STATUS_RUNNING:    run.Open,
	enums.WORKFLOW_EXECUTION_STATUS_CANCELED:   run.Cancelled,
	enums.WORKFLOW_EXECUTION_STATUS_TERMINATED: run.Terminated,
}

// Last asks about the workflow itself, since lists of workflows lag.
func (k inTemporal) Last(ctx context.Context, c *configs.Config) (run.Execution, error) {
	resp, err := k.temporal.DescribeWorkflow(ctx, run.WorkflowID(c.Namespace, c.Name), "")
	if isNotFound(err) {
		return run.Execution{}, nil
	} else if err != nil {
		return run.Execution{}, err
	}
	info := resp.RawResponse.GetWorkflowExecutionInfo()
	last := run.Execution{
		ID:       info.GetExecution().GetRunId(),
		State:    executionStates[info.GetStatus()],
		Deletion: info.GetType().GetName() == run.TypeDelete,
		Started:  info.GetStartTime().AsTime(),
		Ended:    info.GetCloseTime().AsTime(),
	}
	// A run that somebody started by hand has no memo.
	memo := info.GetMemo().GetFields()
	_ = converter.GetDefaultDataConverter().FromPayload(memo[memoSubject], &last.Subject)
	_ = converter.GetDefaultDataConverter().FromPayload(memo[memoRepeats], &last.Repeats)

	// A run that is blocked or refused fails too, but only after it has recorded that.
	if info.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_FAILED && !last.Recorded(c) {
		err := k.temporal.GetWorkflow(ctx, run.WorkflowID(c.Namespace, c.Name), last.ID).Get(ctx, nil)
		if _, closed := errors.AsType[*temporal.WorkflowExecutionError](err); !closed {
			return run.Execution{}, err
		}
		if failed, ok := errors.AsType[*temporal.ApplicationError](err); !ok || !api.Outcome(failed.Type()).Failed() {
			last.State = run.Crashed
		}
	}
	return last, nil
}

func (k inTemporal) Start(ctx context.Context, c *configs.Config, trigger string, repeats int) error {
	kind := run.TypeUpdate
	if c.Deleting() {
		kind = run.TypeDelete
	}
	options := client.StartWorkflowOptions{
		ID: run.WorkflowID(c.Namespace, c.Name), TaskQueue: run.TaskQueue,
		WorkflowExecutionErrorWhenAlreadyStarted: true,
		EnableEagerStart:                         true, // A worker in this process then gets the run without a task queue.

		StaticSummary: fmt.Sprintf("Cluster %s: %s", text.Markdown(text.Clip(c.Spec.ClusterName, 63)), trigger),
		StaticDetails: fmt.Sprintf("Config %s, resource group %s. The cluster's present state is in %s.",
			text.Markdown(c.Namespace+"/"+c.Name), text.Markdown(text.Clip(c.Spec.ResourceGroup, 90)),
			text.Markdown("aksflow status "+c.Name)),
		Memo: map[string]any{
			run.MemoTrigger: trigger,
			run.MemoSpec:    plan.SpecDigest(c.Spec),
			run.MemoCluster: text.Clip(c.Spec.ClusterName, 63),
			memoSubject:     run.Subject(c), memoRepeats: repeats,
		},
		TypedSearchAttributes: k.attributes.ofRun(ctx, c.Spec.ClusterName, trigger),
	}
	var started client.WorkflowRun
	err := k.attributes.start(options, func(options client.StartWorkflowOptions) (err error) {
		started, err = k.temporal.ExecuteWorkflow(ctx, options, kind, configs.RefTo(c.AKSClusterConfig))
		return err
	})
	if _, raced := errors.AsType[*serviceerror.WorkflowExecutionAlreadyStarted](err); raced {
		return nil
	} else if err != nil {
		return fmt.Errorf("starting a run: %w", err)
	}
	log.FromContext(ctx).Info("Run started", "trigger", trigger, "runId", started.GetRunID())
	return nil
}

func (k inTemporal) Cancel(ctx context.Context, c *configs.Config, runID string) error {
	return k.temporal.CancelWorkflow(ctx, run.WorkflowID(c.Namespace, c.Name), runID)
}

func (k inTemporal) TellOfEdit(ctx context.Context, c *configs.Config, runID string) error {
	return k.temporal.SignalWorkflow(ctx, run.WorkflowID(c.Namespace, c.Name), runID, run.SignalEdited, nil)
}

func (k inTemporal) Announce(ctx context.Context, e notify.Event) error {
	return notify.Start(ctx, k.temporal, run.TaskQueue, e)
}

func isNotFound(err error) bool {
	_, ok := errors.AsType[*serviceerror.NotFound](err)
	return ok
}

package starter

import (
	"context"
	"errors"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/converter"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/workflows"
)

const (
	// memoFor holds the [subject] that a run was started for.
	memoFor = "startedFor"
	// memoRepeats counts the runs in a row before it that were started for that subject and did not end the need for one.
	memoRepeats = "repeats"

	// freeRepeats may come at once: a run can rightly make way for another.
	freeRepeats = 3
	maxRest     = 2 * time.Minute
)

// subject identifies a config in one state.
func subject(c *configs.Config) string { return string(c.UID) + "/" + c.Fingerprint }

// run is the newest run of a config. The zero value is none.
type run struct {
	id, kind, subject string
	status            enums.WorkflowExecutionStatus
	repeats           int
	started, closed   time.Time
}

// lastRun asks about the workflow itself, since lists of workflows lag.
func (k *runReconciler) lastRun(ctx context.Context, c *configs.Config) (run, error) {
	resp, err := k.temporal.DescribeWorkflow(ctx, workflows.ID(c.Namespace, c.Name), "")
	if isNotFound(err) {
		return run{}, nil
	} else if err != nil {
		return run{}, err
	}
	info := resp.RawResponse.GetWorkflowExecutionInfo()
	last := run{
		id: info.GetExecution().GetRunId(), kind: info.GetType().GetName(), status: info.GetStatus(),
		started: info.GetStartTime().AsTime(),
	}
	last.closed = info.GetCloseTime().AsTime()
	// A run that somebody started by hand has no memo, and so no subject.
	_ = converter.GetDefaultDataConverter().FromPayload(info.GetMemo().GetFields()[memoFor], &last.subject)
	_ = converter.GetDefaultDataConverter().FromPayload(info.GetMemo().GetFields()[memoRepeats], &last.repeats)
	return last, nil
}

// next returns the repeats of the run after r, and how long that must still wait.
// Without it, a starter and a worker of two releases that disagree on a config's
// fingerprint would start runs as fast as those end.
func (r run) next(c *configs.Config, due record.Due, now time.Time) (repeats int, wait time.Duration) {
	timed := due == record.DueBackOff || due == record.DueWindow || due == record.DueCredential ||
		due == record.DuePower || due == record.DueDefaults
	if timed || r.subject != subject(c) || now.Sub(r.started) > 2*maxRest {
		return 0, 0
	}
	if repeats = r.repeats + 1; repeats <= freeRepeats {
		return repeats, 0
	}
	return repeats, r.started.Add(min(time.Second<<min(repeats-freeRepeats, 10), maxRest)).Sub(now)
}

// stoppedBy returns how a person ended the run, if the record does not say so yet. An edit that came
// during the run changes nothing about that. A deletion, an abort or a later retry does.
func (r run) stoppedBy(c *configs.Config) string {
	attempt := &c.Record.Attempt
	unrecorded := r.subject == subject(c)
	if attempt.RunID == r.id {
		overruled := c.Deleting() != (r.kind == workflows.TypeDelete) || c.AbortsAnew() || c.RetriedSince(r.closed)
		unrecorded = attempt.Outcome == api.OutcomeRunning && (c.Current() || !overruled)
	}
	switch {
	case unrecorded && r.status == enums.WORKFLOW_EXECUTION_STATUS_TERMINATED:
		return "terminated"
	case unrecorded && r.status == enums.WORKFLOW_EXECUTION_STATUS_CANCELED:
		return "cancelled"
	}
	return ""
}

func isNotFound(err error) bool {
	_, ok := errors.AsType[*serviceerror.NotFound](err)
	return ok
}

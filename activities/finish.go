package activities

import (
	"cmp"
	"context"
	"errors"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/course"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/metrics"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/text"
)

// Ending is how a run ended, and what it leaves on display.
type Ending struct {
	Outcome api.Outcome `json:"outcome"`
	Message string      `json:"message,omitempty"`
}

// FinishInput is the end that the workflow reached. The config has the last word.
type FinishInput struct {
	Ticket
	Ending
	// NotBefore is when a waiting update is due again; zero if only a person can end the wait.
	NotBefore time.Time `json:"notBefore,omitzero"`
	Started   time.Time `json:"started"`
	// Steps counts those that ran.
	Steps int `json:"steps,omitempty"`
	// Halted says that the ending is an earlier failure or an abort, which the plan has found still in the way.
	Halted bool `json:"halted,omitempty"`
	// Deletion is what the workflow was started for.
	Deletion bool `json:"deletion,omitempty"`
}

// FinishOutput is the ending that the config has recorded.
type FinishOutput struct {
	Ending
	// RunID is the run that asked. A run that finds another's here was reset to after its end.
	RunID string `json:"runId,omitempty"`
	// Authors is nil if an earlier try has ended the attempt.
	Authors *api.Authors `json:"authors,omitempty"`
}

// finish writes a run's outcome to the record, the status and Rancher's clusters. It
// ends every run but one whose last plan has done that: see [PlanInput.Settle].
func (a *activities) finish(ctx context.Context, in FinishInput) (out FinishOutput, err error) {
	err = keepAlive(ctx, func(ctx context.Context) (err error) {
		out, err = a.end(ctx, in)
		return err
	})
	out.RunID = runID(ctx)
	return out, forTemporal(err)
}

func (a *activities) end(ctx context.Context, in FinishInput) (FinishOutput, error) {
	replayed, err := failedBeforeReset(ctx, in)
	if err != nil {
		return FinishOutput{}, err
	}
	undo := a.undo(ctx, in)
	var ours, requeued bool
	var authors *api.Authors
	c, err := a.update(ctx, in.Ticket, func(c *configs.Config) error {
		attempt := &c.Record.Attempt
		ours = attempt.ID == in.Attempt && (attempt.Outcome == api.OutcomeRunning || attempt.RunID == runID(ctx))
		open := ours && attempt.Outcome == api.OutcomeRunning
		// A run that was reset to a point from which it could do nothing hands over to the starter,
		// since whoever did that wants the failed update retried.
		requeued = open && replayed ||
			!ours && attempt.Outcome.Failed() && (attempt.ID == in.Attempt || attempt.Fingerprint == in.Fingerprint)
		if requeued {
			record.Requeue(&c.Record)
		} else if open {
			authors = new(c.Record.Authors)
			conclude(ctx, c, in, undo)
		}
		if open && configs.Released(c.AKSClusterConfig) { // A second try would find no config to tell of.
			return a.tell(ctx, c)
		}
		return nil
	})
	superseded := func(why string) (FinishOutput, error) {
		return FinishOutput{Ending: Ending{Outcome: api.OutcomeSuperseded, Message: why}, Authors: authors}, nil
	}
	failed := failure.Of(err)
	switch {
	case errors.Is(err, configs.ErrGone):
		return superseded(err.Error())
	case failed != nil: // The record is unreadable, which the starter reports.
		return FinishOutput{Ending: Ending{Outcome: failed.Outcome, Message: failed.Error()}}, nil
	case err != nil:
		return FinishOutput{}, err
	case requeued:
		return superseded("a new run tries again")
	case !ours && in.Outcome == api.OutcomeStopped:
		return FinishOutput{Ending: in.Ending}, nil // Cancelled before it began, which the starter records.
	case !ours:
		return superseded("this run no longer speaks for the config")
	}
	return a.publishEnd(ctx, c, in, authors)
}

// publishEnd tells Rancher, people and Prometheus how the config's attempt has ended.
func (a *activities) publishEnd(
	ctx context.Context, c *configs.Config, in FinishInput, authors *api.Authors,
) (FinishOutput, error) {
	a.mirror(ctx, c)
	a.forgetSignatures(ctx, c, authors)
	if !configs.Released(c.AKSClusterConfig) { // For a deletion, end has told before it removed the finalizer.
		if err := a.tell(ctx, c); err != nil {
			return FinishOutput{}, err
		}
	}
	attempt := c.Record.Attempt
	ending := Ending{Outcome: attempt.Outcome, Message: cmp.Or(attempt.Failure, attempt.Message)}
	a.announce(ctx, c, ending, in.Steps)
	metrics.Runs.WithLabelValues(string(ending.Outcome)).Observe(time.Since(in.Started).Seconds())
	return FinishOutput{Ending: ending, Authors: authors}, nil
}

// undo returns the command that takes back the cause of a failure, which Rancher's form cannot always do, or "".
func (a *activities) undo(ctx context.Context, in FinishInput) string {
	if in.Outcome != api.OutcomeRefused && (!in.Halted || in.Outcome != api.OutcomeStopped) {
		return ""
	}
	// The failure matters more than the command, which needs Azure.
	ctx, cancel := context.WithTimeout(ctx, time.Until(activity.GetInfo(ctx).Deadline)/3)
	defer cancel()
	c, err := a.Configs.Get(ctx, in.Ref)
	if err != nil || !c.Current() {
		return ""
	}
	return text.Plain(a.Undo(ctx, c))
}

func conclude(ctx context.Context, c *configs.Config, in FinishInput, undo string) {
	end := course.End{Ending: course.Ending(in.Ending), NotBefore: in.NotBefore, Halted: in.Halted}
	course.Conclude(c, course.Conclusion{
		End: end, RunID: runID(ctx), Worked: in.Steps > 0, Deletion: in.Deletion, Undo: undo,
	}, time.Now())
}

package run

import (
	"cmp"
	"context"
	"time"

	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/plan"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/text"
)

// These leave time to record a failure, which matters more than its undo and than what Azure has after it.
const (
	undoTimeout   = 20 * time.Second
	rereadTimeout = 10 * time.Second
)

// Reset is what is known of a run that somebody has reset in Temporal. It is empty for any other run.
type Reset struct {
	// Replayed says that the run has only repeated an ending from before the reset.
	Replayed bool
	// SpecDigest is that of the spec for which the run was started.
	SpecDigest string
}

// Finish has [End] record the ending, if the run still speaks for the config, and announces it.
func (r *Runner) Finish(ctx context.Context, runID string, in FinishInput, reset Reset) (FinishOutput, error) {
	exit := in.exit(runID)
	exit.Undo = r.undo(ctx, in)
	live, reread := r.readAfterFailure(ctx, in)
	var ours bool
	var authors *api.Authors
	c, err := r.Objects.Update(ctx, in.Ref, func(c *configs.Config) error {
		a := c.Record.Attempt
		ours = a.ID == in.Attempt && (a.Outcome == api.OutcomeRunning || a.RunID == runID)
		open := ours && a.Outcome == api.OutcomeRunning
		sameUpdate := a.ID == in.Attempt || a.Fingerprint == in.Fingerprint ||
			reset.SpecDigest != "" && reset.SpecDigest == a.SpecDigest
		// A run that was reset to a point from which it could do nothing hands over to the starter,
		// since whoever did that wants the failed update retried.
		exit.Retry = open && reset.Replayed || !ours && a.Outcome.Failed() && sameUpdate
		if !open && !exit.Retry {
			return nil
		}
		if !exit.Retry {
			authors = new(c.Record.Authors)
		}
		End(c, exit, time.Now())
		if open && reread {
			c.Record.Seen = plan.See(&c.Record, c.Spec, live)
		}
		if open && configs.Released(c.AKSClusterConfig) {
			return r.Audience.Releasing(ctx, c)
		}
		return nil
	})

	unrecorded := FinishOutput{Outcome: api.OutcomeSuperseded, RunID: runID, Authors: authors}
	switch failed := failure.Of(orGone(err)); {
	case failed != nil: // The config is gone, or its record is unreadable, which the starter reports.
		unrecorded.Outcome, unrecorded.Message = failed.Outcome, Sentence(failed)
	case err != nil:
		return FinishOutput{}, err
	case exit.Retry:
		unrecorded.Message = "a new run tries again"
	case ours:
		return r.announce(ctx, c, in, authors)
	case in.Outcome == api.OutcomeStopped: // It was cancelled before it began, which the starter records.
		unrecorded.Outcome, unrecorded.Message = in.Outcome, in.Message
	default:
		unrecorded.Message = "this run no longer speaks for the config"
	}
	return unrecorded, nil
}

func (in *FinishInput) exit(runID string) Exit {
	return Exit{Ending: in.Ending, RunID: runID, Worked: in.Steps > 0, Deletion: in.Deletion}
}

// announce tells the audience how the config's attempt has ended.
func (r *Runner) announce(
	ctx context.Context, c *configs.Config, in FinishInput, authors *api.Authors,
) (FinishOutput, error) {
	a := c.Record.Attempt
	out := FinishOutput{
		Outcome: a.Outcome, Message: cmp.Or(a.Failure, a.Message), Undo: a.Undo, RunID: a.RunID, Authors: authors,
	}
	return out, r.Audience.Ended(ctx, c, in, out)
}

// undo returns the command that takes back the cause of a failure, which Rancher's form cannot always do, or "".
func (r *Runner) undo(ctx context.Context, in FinishInput) string {
	halted := in.Halted && in.Outcome == api.OutcomeStopped
	if in.Outcome != api.OutcomeRefused && !halted {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, undoTimeout)
	defer cancel()
	c, err := r.Objects.Recall(ctx, in.Ref, "")
	if err != nil || !c.Current() {
		return ""
	}
	return text.Plain(r.Planner.Undo(ctx, c))
}

// readAfterFailure reads what failed steps have left in Azure, since no plan follows them. It reports whether it has.
func (r *Runner) readAfterFailure(ctx context.Context, in FinishInput) (_ *aks.Cluster, read bool) {
	if !in.Outcome.Failed() || in.Steps == 0 || in.Halted {
		return nil, false
	}
	ctx, cancel := context.WithTimeout(ctx, rereadTimeout)
	defer cancel()
	c, err := r.Objects.Recall(ctx, in.Ref, "")
	if err != nil {
		return nil, false
	}
	live, err := r.Planner.Reread(ctx, c)
	return live, err == nil
}

package run

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/inputs"
)

// slowPlan is how long a run's beginning waits to be stored in one write with its first plan.
const slowPlan = time.Second

// Plan makes the run's next plan, and stores all that its steps may do before the first of them runs.
// The first plan begins the run. Plan outwaits transient errors until ctx ends.
func (r *Runner) Plan(ctx context.Context, call Call, in PlanInput) (out PlanOutput, _ error) {
	p := &planning{Runner: r, PlanInput: in, runID: call.RunID}
	err := r.Planner.Azure.Retry(ctx, call.Waiting, func() (err error) {
		out, err = p.try(ctx)
		p.Version = ""
		if errors.Is(err, errConfigChanged) { // That is no reason to wait, the first time.
			out, err = p.try(ctx)
		}
		p.Settle = nil // A later try may have said why it is late, and that message could land after the run's end.
		return orGone(err)
	})
	return out, err
}

// planning is one call of [Runner.Plan].
type planning struct {
	*Runner
	PlanInput
	runID string
	// predecessor is the run that the record had at the first try.
	predecessor *string
}

func (p *planning) try(ctx context.Context) (PlanOutput, error) {
	read, err := p.Objects.Recall(ctx, p.Ref, p.Version)
	if err != nil {
		return PlanOutput{}, err
	}
	if p.Running != nil {
		return p.tryBeside(ctx, read)
	}
	c := read.Clone()
	if err := p.enter(ctx, c); err != nil {
		return PlanOutput{}, err
	}
	writer := &recordWriter{objects: p.Objects, basis: read, fingerprint: c.Fingerprint}
	if p.first() {
		// Only a run that has begun can record its end. So the beginning is stored
		// by itself if the plan is slow, panics or cannot be stored.
		begun := c.Record
		storeBeginning := func() { writer.storeIfFirst(ctx, begun) }
		defer time.AfterFunc(slowPlan, storeBeginning).Stop()
		defer storeBeginning()
	}

	result, planErr := p.Planner.Plan(ctx, c)
	if planErr == nil || result.Observed != nil {
		learn(c, result.Record) // What was learnt about the cluster holds even if the edit is refused.
	} else if result.Record.Seen.Gone {
		c.Record.Seen = result.Record.Seen
	}
	if planErr != nil {
		_, err := writer.store(ctx, c.Record, nil)
		return PlanOutput{}, cmp.Or(err, planErr)
	}
	stored, err := writer.store(ctx, c.Record, func(c *configs.Config) error { return p.adopt(c, &result) })
	if err != nil {
		return PlanOutput{}, err
	}

	out := PlanOutput{
		Plan: result.Plan, Fingerprint: c.Fingerprint, Version: stored.ResourceVersion, Authors: result.Record.Authors,
	}
	if stored.Settled() {
		// If this fails, the run goes on to Finish, which tries until it succeeds.
		if settled, err := p.announce(ctx, stored, *p.Settle, &out.Authors); err == nil {
			out.Settled = &settled
		}
	}
	return out, nil
}

func (p *planning) first() bool { return p.Fingerprint == "" }

// enter begins the run at its first plan. At a later one, it fails unless the run's work is still wanted.
func (p *planning) enter(ctx context.Context, c *configs.Config) error {
	if err := p.Objects.Inherit(ctx, c); err != nil {
		return err
	}
	if p.first() {
		return p.begin(ctx, c)
	}
	if err := resume(c, p.Ticket, p.runID); err != nil {
		return err
	}
	return checkCurrent(c)
}

func (p *planning) begin(ctx context.Context, c *configs.Config) error {
	last := c.Record.Attempt
	p.predecessor = cmp.Or(p.predecessor, &last.RunID)
	switch {
	case c.Deleting() != p.Deletion || configs.Released(c.AKSClusterConfig):
		return failure.Superseded("this is not the kind of run that the config needs")
	case last.RunID == p.runID && last.Outcome != api.OutcomeRunning:
		return failure.Superseded(hasEnded) // An earlier try has settled it, or it was terminated.
	case last.RunID != p.runID && last.RunID != *p.predecessor:
		return failure.Superseded(overtaken)
	}
	// Read before it is used, so that a fix made during the run is seen as a change.
	secret, err := p.Objects.CredentialVersion(ctx, c.Spec.AzureCredentialSecret)
	if err != nil {
		return err
	}
	begin(c, p.Attempt, p.runID, p.Planner.Defaults, time.Now())
	c.Record.Attempt.SecretVersion = secret
	c.Record.Attempt.ReadsBudgets = p.Planner.ReadsBudgets
	// This must be noted even if planning fails early. Planning asks again, and reports an error.
	_ = c.NoteShown(ctx, p.Planner.Lookup.Provenance)
	return p.Objects.NoteEditors(ctx, c)
}

// adopt makes the plan the open run's.
func (p *planning) adopt(c *configs.Config, result *inputs.Result) error {
	if result.Observed != nil && result.Observed.RBAC != nil {
		c.Status.RBACEnabled = result.Observed.RBAC
	}
	if err := permit(c, &result.Plan); err != nil {
		return err
	}
	switch {
	case result.Empty() && p.Settle != nil:
		End(c, p.Settle.exit(p.runID), time.Now())
	case len(result.Stages) > 0 && p.first():
		// The first Sync then writes only the status, while the first step is already under way.
		c.StatusFollows = true
		first := result.FirstProgress()
		running := Ending{Outcome: api.OutcomeRunning, Message: first.Message(c.Name), Progress: first}
		show(&c.Record.Attempt, running, time.Now())
	}
	return nil
}

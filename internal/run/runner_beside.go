package run

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/plan"
)

// tryBeside plans a newer edit while steps are running. Only if some of its steps may start beside those does the run
// take that edit on. Otherwise the record stays as it is.
func (p *planning) tryBeside(ctx context.Context, read *configs.Config) (PlanOutput, error) {
	c := read.Clone()
	if err := cmp.Or(p.Objects.Inherit(ctx, c), resume(c, p.Ticket, p.runID)); err != nil {
		return PlanOutput{}, err
	}
	if c.Fingerprint == p.Fingerprint || c.Deleting() || abortsAnew(c) { // The starter cancels the run for those two.
		return PlanOutput{}, nil
	}
	cover(c, time.Now())
	if err := p.Objects.NoteEditors(ctx, c); err != nil {
		return PlanOutput{}, err
	}
	result, err := p.Planner.Plan(ctx, c)
	if err != nil {
		return PlanOutput{}, err
	}
	now, later := result.Beside(p.Running)
	out := PlanOutput{Later: plan.Actions(later), Fingerprint: c.Fingerprint, Authors: result.Record.Authors}
	if len(now) == 0 {
		return out, nil
	}
	// A running step's write may be on its way, so what Azure shows says nothing of it.
	running := func(w api.Pending) bool { return slices.Contains(p.Running, w.Pool) }
	result.Record.Pending = slices.Concat(slices.DeleteFunc(slices.Clone(result.Record.Pending), running),
		collect.Filter(c.Record.Pending, running))
	learn(c, result.Record)
	result.Stages = [][]plan.Step{now}
	writer := &recordWriter{objects: p.Objects, basis: read, fingerprint: c.Fingerprint}
	stored, err := writer.store(ctx, c.Record, func(c *configs.Config) error {
		c.StatusFollows = true // The message of the new steps comes next.
		return permit(c, &result.Plan)
	})
	if err != nil {
		return PlanOutput{}, err
	}
	out.Stages, out.Version = result.Stages, stored.ResourceVersion
	return out, nil
}

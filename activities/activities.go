// Package activities holds what a run does to the outside world: plan, carry out
// a step, publish progress, and finish. Every activity is safe to run twice.
//
// The inputs and outputs here are stored in workflow histories, so their fields
// are only ever added to.
package activities

import (
	"context"
	"time"

	"go.temporal.io/sdk/activity"
	sdkworker "go.temporal.io/sdk/worker"

	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/course"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/inputs"
	"github.com/aksflow/aksflow/internal/notify"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/record"
)

// The names of the activities that are not steps. A step's is its kind.
const (
	Plan   = "Plan"
	Sync   = "Sync"
	Finish = "Finish"
)

// Ticket says which attempt an activity works for.
type Ticket struct {
	configs.Ref
	// Attempt is the ID of the run that planned, which a reset keeps.
	Attempt string `json:"attempt"`
	// Fingerprint is that of the config as first planned; empty before then.
	Fingerprint string `json:"fingerprint,omitempty"`
}

type activities struct {
	*inputs.Reader
	stepTimeout time.Duration
	sender      *notify.Sender
}

// Register adds every activity to a worker. A step that takes longer than
// stepTimeout fails its run, to be awaited again by the next.
func Register(
	registry sdkworker.ActivityRegistry, reader *inputs.Reader, sender *notify.Sender, stepTimeout time.Duration,
) {
	a := &activities{Reader: reader, sender: sender, stepTimeout: stepTimeout}
	sender.Register(registry)
	registry.RegisterActivityWithOptions(a.plan, activity.RegisterOptions{Name: Plan})
	registry.RegisterActivityWithOptions(a.sync, activity.RegisterOptions{Name: Sync})
	registry.RegisterActivityWithOptions(a.finish, activity.RegisterOptions{Name: Finish})
	for _, kind := range plan.Kinds {
		registry.RegisterActivityWithOptions(a.step, activity.RegisterOptions{Name: string(kind)})
	}
}

// update is the only way from an activity to a write, in Kubernetes or in Azure.
func (a *activities) update(
	ctx context.Context, t Ticket, change func(*configs.Config) error,
) (*configs.Config, error) {
	if err := a.Rancher.CheckOldOperator(ctx); err != nil {
		return nil, err
	}
	return a.Configs.Update(ctx, t.Ref, change)
}

// checkOpen fails unless the record's attempt is the ticket's and still open.
func (t Ticket) checkOpen(ctx context.Context, c *configs.Config) error {
	if err := record.Continue(&c.Record, t.Attempt, runID(ctx), c.Fingerprint); err != nil {
		return failure.Superseded(err.Error())
	}
	return nil
}

// checkCurrent is checkOpen for work that a newer edit, a pause or a deletion makes wrong.
func (t Ticket) checkCurrent(ctx context.Context, c *configs.Config) error {
	if err := t.checkOpen(ctx, c); err != nil {
		return err
	}
	return course.CheckCurrent(c)
}

func runID(ctx context.Context) string { return activity.GetInfo(ctx).WorkflowExecution.RunID }

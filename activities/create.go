package activities

import (
	"context"
	"errors"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/plan"
)

// creation keeps the record's claim to a new cluster exact: made before the
// request, so that no crash leaks a cluster, and withdrawn if Azure rejects it,
// so that no deletion hits somebody else's.
type creation struct {
	*stepRun
	accepted bool
}

func (s *stepRun) create(ctx context.Context) error {
	err := s.azure.Create(ctx, s.id, &s.in.Step, s.config.Record.Created, &creation{stepRun: s})
	if errors.Is(err, azure.ErrNameTaken) {
		return plan.NameTaken(plan.Label(s.config.Name, s.config.Spec))
	}
	return err
}

// Intend implements [azure.Supervisor].
func (c *creation) Intend(ctx context.Context) error {
	return c.guard(ctx, func(config *configs.Config) {
		record := &config.Record
		record.Cluster, record.Created, record.CreateSent = c.id.String(), true, time.Now().UTC()
		record.Origin = config.Spec.DeepCopy()
		plan.Intend(record, &c.in.Step)
	})
}

// Accepted implements [azure.Creator].
func (c *creation) Accepted(ctx context.Context) error {
	if c.accepted {
		return nil
	}
	err := c.amend(ctx, func(record *api.Record) { record.CreateSent = time.Time{} })
	c.accepted = err == nil
	return err
}

// Rejected implements [azure.Creator].
func (c *creation) Rejected(ctx context.Context) error { return c.amend(ctx, plan.Unbind) }

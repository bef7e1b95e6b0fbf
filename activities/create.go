package activities

import (
	"cmp"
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
type creation struct{ *stepRun }

func (s *stepRun) create(ctx context.Context) error {
	c := creation{s}
	err := s.azure.Create(ctx, s.id, &s.in.Step, s.config.Record.Created, c)
	if !errors.Is(err, azure.ErrNotOurs) {
		return err
	}
	return cmp.Or(s.retry(ctx, func() error { return c.Rejected(ctx) }), plan.NameTaken(plan.Label(s.config.Name, s.config.Spec)))
}

// Owns implements [azure.Supervisor].
func (c creation) Owns(cluster *plan.Cluster) bool {
	return c.config.Record.Created && c.stepRun.Owns(cluster)
}

// Mark implements [azure.Creator].
func (c creation) Mark() string { return cmp.Or(c.config.Record.CreateMark, string(c.config.UID)) }

// Intend implements [azure.Supervisor].
func (c creation) Intend(ctx context.Context) error {
	return c.guard(ctx, func(config *configs.Config) {
		plan.IntendCreate(&config.Record, c.id, config.Spec, c.Mark(), time.Now())
		plan.Intend(&config.Record, &c.in.Step)
	})
}

// Accepted implements [azure.Creator].
func (c creation) Accepted(ctx context.Context, cluster *plan.Cluster) error {
	if c.config.Record.CreateSent.IsZero() {
		return nil
	}
	return c.amend(ctx, func(record *api.Record) { plan.Confirm(record, cluster) })
}

// Rejected implements [azure.Creator].
func (c creation) Rejected(ctx context.Context) error { return c.amend(ctx, plan.Unbind) }

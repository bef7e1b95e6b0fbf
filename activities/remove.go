package activities

import (
	"context"

	"github.com/aksflow/aksflow/internal/plan"
)

// remove deletes the cluster that the record names, whatever the spec says by now.
func (s *stepRun) remove(ctx context.Context) error {
	return s.azure.Delete(ctx, s.id, s.config.Record.CreateSent.Add(plan.CreateDoubt), s)
}

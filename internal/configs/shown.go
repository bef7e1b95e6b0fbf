package configs

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
)

// NoteShown puts in the record what Rancher shows now, if the spec has just
// taken over a field. Whoever first sees the edit calls it: a later reading might
// hold pools that the user never saw, and they would be deleted.
func (c *Config) NoteShown(
	ctx context.Context, read func(context.Context, *api.AKSClusterConfig) (*api.Provenance, error),
) error {
	if !plan.TakesOverField(&c.Record, c.Spec) {
		c.Record.Shown = nil
		return nil
	}
	if c.Record.Shown != nil {
		return nil
	}
	from, err := read(ctx, c.AKSClusterConfig)
	if apierrors.IsForbidden(err) {
		return failure.Blocked("aksflow must read Rancher's management cluster to tell what this edit removed: %v", err)
	} else if err != nil {
		return fmt.Errorf("reading what Rancher showed: %w", err)
	}
	plan.NoteShown(&c.Record, c.Spec, from)
	return nil
}

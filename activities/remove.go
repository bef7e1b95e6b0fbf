package activities

import (
	"context"
	"errors"
	"fmt"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/plan"
)

type removal struct{ *stepRun }

// remove deletes the cluster that the record names, whatever the spec says by now.
func (s *stepRun) remove(ctx context.Context) error {
	err := s.azure.Delete(ctx, s.id, s.config.Record.CreateSent.Add(plan.CreateDoubt), removal{s})
	if !errors.Is(err, azure.ErrNotOurs) {
		return err
	}
	note := fmt.Sprintf("the cluster %s in Azure is not the one that this config created, so it was left alone", s.id)
	return s.retry(ctx, func() error {
		return s.amend(ctx, func(record *api.Record) { record.Report.Notes = []string{note} })
	})
}

// Owns implements [azure.Supervisor].
func (r removal) Owns(cluster *plan.Cluster) bool { return plan.MayDelete(&r.config.Record, cluster) }

package cli

import (
	"context"

	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/plan"
)

// plan returns what a run would do about a config now.
func (s *selection) plan(ctx context.Context, config *configs.Config) (plan.Plan, error) {
	ctx, cancel := context.WithTimeout(ctx, azureTimeout)
	defer cancel()
	result, err := s.Plan(ctx, config)
	return result.Plan, err
}

// readCluster returns the config's cluster as Azure has it, or nil.
func (s *selection) readCluster(ctx context.Context, config *configs.Config) (*plan.Cluster, error) {
	ctx, cancel := context.WithTimeout(ctx, azureTimeout)
	defer cancel()
	az, id, err := s.Connect(ctx, config)
	if err != nil {
		return nil, err
	}
	return az.Observe(ctx, id)
}

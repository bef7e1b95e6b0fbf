package cli

import (
	"context"

	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/survey"
)

// plan returns what a run would do about a config now.
func (s *selection) plan(ctx context.Context, config *configs.Config) (plan.Plan, error) {
	ctx, cancel := context.WithTimeout(ctx, azureTimeout)
	defer cancel()
	result, err := planPatiently(ctx, s.Surveyor, config)
	return result.Plan, err
}

// planPatiently keeps one throttled request from failing the plans of a whole subscription.
func planPatiently(ctx context.Context, s *survey.Surveyor, config *configs.Config) (result survey.Result, err error) {
	err = s.Azure.OutwaitThrottling(ctx, func() error {
		result, err = s.Plan(ctx, config)
		return err
	})
	return result, err
}

func (s *selection) observe(ctx context.Context, az *azure.Client, id plan.ID) (cluster *plan.Cluster, err error) {
	err = s.Azure.OutwaitThrottling(ctx, func() error {
		cluster, err = az.Observe(ctx, id)
		return err
	})
	return cluster, err
}

// readCluster returns the config's cluster as Azure has it, or nil.
func (s *selection) readCluster(ctx context.Context, config *configs.Config) (*plan.Cluster, error) {
	ctx, cancel := context.WithTimeout(ctx, azureTimeout)
	defer cancel()
	az, id, err := s.Connect(ctx, config)
	if err != nil {
		return nil, err
	}
	return s.observe(ctx, az, id)
}

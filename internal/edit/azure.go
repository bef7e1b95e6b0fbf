package edit

import (
	"context"

	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/inputs"
)

// plan returns what a run would do about a config now.
func (f *Editor) plan(ctx context.Context, config *configs.Config) (inputs.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, AzureTimeout)
	defer cancel()
	return f.PlanPatiently(ctx, config)
}

// Observe reads a cluster, and waits while Azure is throttling. It returns nil if there is none.
func (f *Editor) Observe(ctx context.Context, az *azure.Client, id aks.ID) (cluster *aks.Cluster, err error) {
	err = f.Azure.OutwaitThrottling(ctx, func() error {
		cluster, err = az.Observe(ctx, id)
		return err
	})
	return cluster, err
}

// readCluster returns the config's cluster as Azure has it, or nil.
func (f *Editor) readCluster(ctx context.Context, config *configs.Config) (*aks.Cluster, error) {
	ctx, cancel := context.WithTimeout(ctx, AzureTimeout)
	defer cancel()
	az, id, err := f.Connect(ctx, config)
	if err != nil {
		return nil, err
	}
	return f.Observe(ctx, az, id)
}

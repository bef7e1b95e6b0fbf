package activities

import (
	"context"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/inputs"
)

// objects is the [run.Objects] in Kubernetes. Every write, also one to Azure, begins with a change of
// the record, so nothing is written while aks-operator is at work.
type objects struct {
	*configs.Store
	*inputs.Reader
}

func (o objects) Update(
	ctx context.Context, ref configs.Ref, change func(*configs.Config) error,
) (*configs.Config, error) {
	if err := o.Rancher.CheckOldOperator(ctx); err != nil {
		return nil, err
	}
	return o.Store.Update(ctx, ref, change)
}

func (o objects) Amend(
	ctx context.Context, c *configs.Config, change func(*configs.Config) error,
) (*configs.Config, error) {
	if err := o.Rancher.CheckOldOperator(ctx); err != nil {
		return nil, err
	}
	return o.Store.Amend(ctx, c, change)
}

func (o objects) SaveEndpoint(ctx context.Context, config *api.AKSClusterConfig, server string, ca []byte) error {
	return o.Rancher.SaveEndpoint(ctx, config, server, ca)
}

func (o objects) WatchNodes(ctx context.Context, config *api.AKSClusterConfig, see func(context.Context, []aks.Node)) {
	o.Rancher.WatchNodes(ctx, config, see)
}

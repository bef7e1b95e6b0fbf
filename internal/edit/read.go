package edit

import (
	"cmp"
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/inputs"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/rancher"
)

// Rancher passes an edit on to the config within a moment, if it runs.
const (
	rancherPatience = 10 * time.Second
	rancherInterval = 100 * time.Millisecond
)

var errNotPassedOn = errors.New("the config has yet to get its last edit from Rancher. Try again when it has")

// reread returns the config as it is now, and as a run would see it.
func (e *Editor) reread(ctx context.Context, object *api.AKSClusterConfig) (*configs.Config, error) {
	now, err := e.Configs.Object(ctx, configs.RefTo(object))
	if err != nil {
		return nil, err
	}
	return e.Open(ctx, now)
}

// awaitSpec is reread once the config has the spec that Rancher has. With errNotPassedOn it returns the config too.
func (e *Editor) awaitSpec(ctx context.Context, object *api.AKSClusterConfig) (c *configs.Config, err error) {
	passedOn := func(context.Context) (bool, error) {
		c, err = e.reread(ctx, object) // The patience is for Rancher, and must not cut a read short.
		return err == nil && plan.SpecDigest(stateOf(c).Spec) == plan.SpecDigest(c.Spec), err
	}
	if wait.PollUntilContextTimeout(ctx, rancherInterval, rancherPatience, true, passedOn) != nil {
		return c, cmp.Or(err, errNotPassedOn)
	}
	return c, nil
}

// owned returns the object that has the config's spec. It fails if that is Rancher's cluster and may not be read.
func (e *Editor) owned(ctx context.Context, c *configs.Config) (*rancher.Owned, error) {
	if c.Cluster != nil {
		return c.Cluster, nil
	}
	return e.Rancher.Owned(ctx, c.AKSClusterConfig)
}

// plan returns what a run would do about a config now.
func (e *Editor) plan(ctx context.Context, config *configs.Config) (inputs.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, AzureTimeout)
	defer cancel()
	return e.PlanPatiently(ctx, config)
}

// Observe reads a cluster, and waits while Azure is throttling. It returns nil if there is none.
func (e *Editor) Observe(ctx context.Context, az *azure.Client, id aks.ID) (cluster *aks.Cluster, err error) {
	err = e.Azure.OutwaitThrottling(ctx, func() error {
		cluster, err = az.Observe(ctx, id)
		return err
	})
	return cluster, err
}

// ReadCluster returns the config's cluster as Azure has it, or nil, and the client that has read it.
func (e *Editor) ReadCluster(ctx context.Context, config *configs.Config) (*aks.Cluster, *azure.Client, error) {
	ctx, cancel := context.WithTimeout(ctx, AzureTimeout)
	defer cancel()
	az, id, err := e.Connect(ctx, config)
	if err != nil {
		return nil, nil, err
	}
	live, err := e.Observe(ctx, az, id)
	return live, az, err
}

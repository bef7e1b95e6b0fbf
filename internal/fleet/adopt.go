package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/client-go/util/retry"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/rancher"
	"github.com/aksflow/aksflow/internal/text"
)

// ErrListed means that there is nothing to adopt.
var ErrListed = errors.New("the spec lists the pool already")

// Adopt lists a foreign pool in the spec, as it is in Azure, and returns every pool that it added.
func (f *Fleet) Adopt(ctx context.Context, object *api.AKSClusterConfig, pool string) (adopted []api.NodePool, err error) {
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		config, err := f.Configs.Get(ctx, configs.RefTo(object))
		if err != nil {
			return err
		}
		owned, err := f.Rancher.Owned(ctx, config.AKSClusterConfig)
		if err != nil {
			return err
		}
		if adopted, err = f.choosePools(ctx, config, &owned.Spec, pool); err != nil {
			return err
		}
		edited := owned.Spec
		edited.NodePools = slices.Concat(edited.NodePools, adopted)
		if err := f.checkNoWrite(ctx, config, edited); err != nil {
			return err
		}
		return f.save(ctx, config, owned, edited, "", nil)
	})
	return adopted, err
}

// choosePools returns the pools to add to the spec, with their live settings.
func (f *Fleet) choosePools(ctx context.Context, config *configs.Config, spec *api.Spec, name string) ([]api.NodePool, error) {
	if slices.ContainsFunc(spec.NodePools, func(p api.NodePool) bool { return p.Name == name }) {
		return nil, ErrListed
	}
	if config.Deleting() {
		return nil, errors.New("the cluster is being deleted")
	}
	if slices.ContainsFunc(config.Record.Rotations, func(r api.Rotation) bool { return r.Temporary == name }) {
		return nil, errors.New("it is aksflow's own temporary pool, for a rotation")
	}
	live, err := f.readCluster(ctx, config)
	if err != nil {
		return nil, err
	} else if live == nil {
		return nil, errors.New("the cluster does not exist in Azure")
	}
	// Rancher's form saves a first list as "all pools but the deleted ones", and so it is read.
	wholeList := spec.NodePools == nil && rancher.Owner(config.AKSClusterConfig) != nil
	var pools []api.NodePool
	var names []string
	for _, pool := range live.Pools {
		if names = append(names, pool.Name); pool.Name != name && !wholeList {
			continue
		}
		if pool.State.Busy() {
			return nil, fmt.Errorf("node pool [%s] is %s in Azure: try again when that has ended", pool.Name, pool.State)
		}
		pools = append(pools, pool.NodePool)
	}
	if live.Pool(name) == nil {
		return nil, fmt.Errorf("the cluster has no such pool in Azure; it has %s", strings.Join(names, ", "))
	}
	return pools, nil
}

// checkNoWrite plans the edit before it is made. Any edit starts a run, and that
// would also undo what somebody else has changed in Azure.
func (f *Fleet) checkNoWrite(ctx context.Context, config *configs.Config, spec api.Spec) error {
	edited := *config
	edited.AKSClusterConfig = config.DeepCopy()
	edited.Spec = spec
	planned, err := f.plan(ctx, &edited)
	if err != nil || planned.Empty() {
		return err
	}
	actions := plan.Actions(slices.Concat(planned.Steps(), planned.Held()))
	return fmt.Errorf("the run that follows would also %s. See aksflow plan %s, and adopt the pool once that shows no changes", text.List(actions, 5), config.Name)
}

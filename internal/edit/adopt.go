package edit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/rancher"
	"github.com/aksflow/aksflow/internal/text"
)

// ErrListed means that there is nothing to adopt.
var ErrListed = errors.New("the spec lists the pool already")

// Adopt makes a foreign pool ours.
// It lists it in the spec as it is in Azure, unless Rancher has done so, and returns every pool that it added.
func (f *Editor) Adopt(
	ctx context.Context, object *api.AKSClusterConfig, pool string,
) (adopted []api.NodePool, err error) {
	p := f.propose(ctx, object, func(ctx context.Context, p *Proposal) (err error) {
		if err := f.editSpec(ctx, p); err != nil {
			return err
		}
		plan.Adopt(&p.request, pool)
		if !p.lists(pool) {
			adopted, err = f.choosePools(ctx, p.config, &p.after, pool)
			p.after.NodePools = append(p.after.NodePools, adopted...)
		} else if !slices.Contains(p.config.Record.Report.ForeignPools, pool) &&
			(plan.IsOurs(&p.config.Record, pool) || p.config.Current()) {
			p.Needless = ErrListed.Error()
		}
		return err
	})
	switch {
	case p.Needless != "":
		return nil, ErrListed
	case !p.Ready():
		return nil, errors.New(cmp.Or(p.Failure, p.Error))
	case len(p.Steps) > 0:
		var actions []string
		for _, step := range p.Steps {
			actions = append(actions, step.Action)
		}
		return nil,
			fmt.Errorf(
				"the run that follows would also %s. See aksflow plan %s, and adopt the pool once that shows no changes",
				text.List(actions, 5), p.Name)
	}
	return adopted, f.Apply(ctx, p)
}

// choosePools returns the pools to add to the spec, with their live settings.
func (f *Editor) choosePools(
	ctx context.Context, config *configs.Config, spec *api.Spec, name string,
) ([]api.NodePool, error) {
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

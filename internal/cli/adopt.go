package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/client-go/util/retry"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/rancher"
	"github.com/aksflow/aksflow/internal/text"
)

var errListed = errors.New("the spec lists the pool already")

type adoptCommand struct{ selection }

func newAdopt(g *globals) *cobra.Command {
	c := &adoptCommand{selection{globals: g}}
	cmd := c.command(&cobra.Command{
		Use: "adopt CLUSTER POOL", Args: takes("CLUSTER", "POOL"),
		Short: "List a foreign node pool in the spec, as it is in Azure",
		Long: `Adds a node pool that was made outside aksflow to the spec, with its live settings.
Where Rancher owns the spec, its cluster object is edited. From then on, dropping
the pool from the spec deletes it.

It refuses if any write to Azure would follow. Where Rancher's spec lists no pools
yet, it lists them all, since a pool that the first list leaves out is deleted.`,
		Example: "  aksflow adopt shop-eu gpu",
		RunE: func(cmd *cobra.Command, args []string) error {
			return c.run(cmd.Context(), newPrinter(cmd.OutOrStdout()), args[0], args[1])
		},
	})
	cmd.ValidArgsFunction = c.complete
	return cmd
}

func (c *adoptCommand) complete(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) != 1 {
		return c.completeCluster(cmd, args, typed)
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), answerTimeout)
	defer cancel()
	var pools []cobra.Completion
	if config, err := c.find(ctx, args[0]); err == nil {
		for _, pool := range statusOf(config).ForeignPools {
			pools = append(pools, text.Plain(pool))
		}
	}
	return pools, cobra.ShellCompDirectiveNoFileComp
}

func (c *adoptCommand) run(ctx context.Context, p *printer, name, pool string) error {
	if pool == "" {
		return errors.New("the pool's name is empty")
	}
	object, err := c.find(ctx, name)
	if err != nil {
		return err
	}
	var adopted []api.NodePool
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		config, err := c.Configs.Get(ctx, configs.RefTo(object))
		if err != nil {
			return err
		}
		return c.Rancher.SetPools(ctx, config.AKSClusterConfig, func(spec *api.Spec) ([]api.NodePool, error) {
			if adopted, err = c.choosePools(ctx, config, spec, pool); err != nil {
				return nil, err
			}
			pools := slices.Concat(spec.NodePools, adopted)
			return pools, c.checkNoWrite(ctx, config, spec, pools)
		})
	})
	if errors.Is(err, errListed) {
		p.line("%s lists node pool [%s] already.", titleOf(object), pool)
		return nil
	} else if err != nil {
		return fmt.Errorf("node pool [%s] of %s was not adopted: %w", pool, titleOf(object), err)
	}
	if len(adopted) > 1 {
		p.line("The spec listed no pools, so it gets them all: one that it left out would be deleted.")
	}
	for _, pool := range adopted {
		p.line("%s now lists node pool [%s]:", titleOf(object), pool.Name)
		edit := plan.PoolEdit{NodePool: pool}
		for _, setting := range edit.Changes(&plan.Pool{}) {
			p.line("  %s: %s", setting.Field, setting.To)
		}
	}
	return nil
}

// choosePools returns the pools to add to the spec, with their live settings.
func (c *adoptCommand) choosePools(ctx context.Context, config *configs.Config, spec *api.Spec, name string) ([]api.NodePool, error) {
	if slices.ContainsFunc(spec.NodePools, func(p api.NodePool) bool { return p.Name == name }) {
		return nil, errListed
	}
	if config.Deleting() {
		return nil, errors.New("the cluster is being deleted")
	}
	if slices.ContainsFunc(config.Record.Rotations, func(r api.Rotation) bool { return r.Temporary == name }) {
		return nil, errors.New("it is aksflow's own temporary pool, for a rotation")
	}
	live, err := c.readCluster(ctx, config)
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
func (c *adoptCommand) checkNoWrite(ctx context.Context, config *configs.Config, spec *api.Spec, pools []api.NodePool) error {
	edited := *config
	edited.AKSClusterConfig = config.DeepCopy()
	edited.Spec = *spec.DeepCopy()
	edited.Spec.NodePools = pools
	planned, err := c.plan(ctx, &edited)
	if err != nil || planned.Empty() {
		return err
	}
	actions := plan.Actions(slices.Concat(planned.Steps(), planned.Held()))
	return fmt.Errorf("the run that follows would also %s. See aksflow plan %s, and adopt the pool once that shows no changes", text.List(actions, 5), config.Name)
}

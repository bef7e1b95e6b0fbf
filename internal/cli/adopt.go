package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/text"
)

type adoptCommand struct{ selection }

func newAdopt(g *globals) *cobra.Command {
	c := &adoptCommand{selection{globals: g}}
	cmd := c.command(&cobra.Command{
		Use: "adopt CLUSTER POOL", Args: exactArgs("CLUSTER", "POOL"),
		Short: "List a foreign node pool in the spec, as it is in Azure",
		Long: `Adds a node pool that was made outside aksflow to the spec, with its live settings.
Where Rancher owns the spec, its cluster object is edited. From then on, dropping
the pool from the spec deletes it without an approval. That goes for a pool which
Rancher has copied into the spec too.

It refuses if any write to Azure would follow. Where Rancher's spec lists no pools
yet, it lists them all, since a pool that the first list leaves out is deleted.`,
		Example: "  aksflow adopt shop-eu gpu",
		RunE: func(cmd *cobra.Command, args []string) error {
			return c.run(cmd.Context(), newPrinter(cmd.OutOrStdout()), args[0], args[1])
		},
	})
	cmd.ValidArgsFunction = fromServer(c.complete)
	return cmd
}

func (c *adoptCommand) complete(ctx context.Context, args []string, typed string) []cobra.Completion {
	if len(args) != 1 {
		return c.clusterNames(ctx, args, typed)
	}
	config, err := c.find(ctx, args[0])
	if err != nil {
		return nil
	}
	return collect.Map(configs.StatusOf(config).ForeignPools, text.Plain)
}

func (c *adoptCommand) run(ctx context.Context, p *printer, name, pool string) error {
	if pool == "" {
		return errors.New("the pool's name is empty")
	}
	object, err := c.find(ctx, name)
	if err != nil {
		return err
	}
	adopted, err := c.Adopt(ctx, object, pool)
	if errors.Is(err, edit.ErrListed) {
		p.line("%s lists node pool [%s] already.", status.TitleOf(object), pool)
		return nil
	} else if err != nil {
		return fmt.Errorf("node pool [%s] of %s was not adopted: %w", pool, status.TitleOf(object), err)
	}
	if len(adopted) == 0 {
		p.line("%s now owns node pool [%s], so dropping it from the spec deletes it.", status.TitleOf(object), pool)
	} else if len(adopted) > 1 {
		p.line("The spec listed no pools, so it gets them all: one that it left out would be deleted.")
	}
	for _, pool := range adopted {
		p.line("%s now lists node pool [%s]:", status.TitleOf(object), pool.Name)
		added := aks.PoolEdit{NodePool: pool}
		for _, setting := range added.Changes(&aks.Pool{}) {
			p.line("  %s: %s", setting.Field, setting.To)
		}
	}
	return nil
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/text"
)

type approveCommand struct {
	selection
	yes, now bool
	hash     string
}

func newApprove(g *globals) *cobra.Command {
	c := &approveCommand{selection: selection{globals: g}}
	cmd := c.command(&cobra.Command{
		Use: "approve CLUSTER", Args: takes("CLUSTER"),
		Short: "Show the steps that wait for approval, and let them start",
		Long: `Shows the held steps, asks, and approves them. The approval names the hash of
those steps: it holds across retries, and lapses if the steps change.`,
		Example: `  aksflow approve shop-eu

  # Without waiting for the maintenance window
  aksflow approve shop-eu --now

  # In a pipeline: only the steps that aksflow plan showed to the reviewer
  aksflow approve shop-eu --hash 5f2c9a81d07be364`,
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd, args[0]) },
	})
	cmd.Flags().BoolVarP(&c.yes, "yes", "y", false, "approve whatever is held, without asking")
	cmd.Flags().StringVar(&c.hash, "hash", "", "approve without asking, but only steps with this hash")
	cmd.Flags().BoolVar(&c.now, "now", false, "also override the maintenance window")
	return cmd
}

func (c *approveCommand) run(cmd *cobra.Command, name string) error {
	if cmd.Flags().Changed("hash") && c.hash == "" {
		return errors.New("--hash is empty") // Or an unset variable beside --yes would approve anything.
	}
	ctx, p := cmd.Context(), newPrinter(cmd.OutOrStdout())
	config, err := c.find(ctx, name)
	if err != nil {
		return err
	}
	held, err := c.Held(ctx, config)
	if err != nil {
		return err
	}
	if held == nil {
		if given := strings.TrimSuffix(config.Annotations[api.AnnotationApprove], policy.NowSuffix); c.hash != "" && c.hash != given {
			return fmt.Errorf("%s holds no steps, so none with the hash %s", fleet.TitleOf(config), c.hash)
		}
		p.line("%s has no steps that wait for approval.", fleet.TitleOf(config))
		return nil
	}

	p.line("%s holds %s, with the hash %s:", painted{fleet.TitleOf(config), bold}, text.Count(len(held.Steps), "step"), held.Hash)
	p.checklist(fleet.PlannedSteps(held.Steps, fleet.StepHeld), false)
	if c.hash != "" && c.hash != held.Hash {
		return fmt.Errorf("nothing was approved: these are not the steps with the hash %s", c.hash)
	}
	if !held.Opens.IsZero() {
		p.window("  Maintenance window: ", held.Window)
	}
	if !held.Unapproved && held.Opens.IsZero() {
		p.line("They need no approval. They wait for aksflow retry %s", config.Name)
		return nil
	}
	if !held.Unapproved && !c.now {
		p.line("They wait only for the maintenance window, which opens %s. Add --now to override it.", held.OpensText)
		return nil
	}
	if !c.yes && c.hash == "" {
		if err := confirm(cmd, "Approve?", "nothing was approved", "--hash or --yes"); err != nil {
			return err
		}
	}
	return c.approve(ctx, p, config, held.Hold)
}

func (c *approveCommand) approve(ctx context.Context, p *printer, config *api.AKSClusterConfig, held *plan.Hold) error {
	if err := c.Approve(ctx, config, held.Hash, c.now); err != nil {
		return err
	}
	if c.now || held.Opens.IsZero() {
		p.line("Approved.")
	} else {
		p.line("Approved. The steps start when the maintenance window opens, %s.", held.OpensText)
	}
	if held.Halted {
		p.line("  After a failure or an abort they also wait for aksflow retry %s", config.Name)
	}
	p.remindOfPause(config)
	return nil
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/parallel"
	"github.com/aksflow/aksflow/internal/text"
)

// changeCommand is a command that shows what it would do to each cluster, asks, and does it.
type changeCommand struct {
	control
	format      format
	yes, dryRun bool
}

func newChange(g *globals) *changeCommand {
	return &changeCommand{control: control{selection: selection{globals: g}}}
}

// command makes cmd propose the change for the chosen configs. Done follows the name of each that was changed.
func (c *changeCommand) command(cmd *cobra.Command, done string, change edit.Change) *cobra.Command {
	cmd.Flags().BoolVarP(&c.yes, "yes", "y", false, "go ahead without asking")
	cmd.Flags().BoolVar(&c.dryRun, "dry-run", false, "only show what would happen")
	c.format.addFlag(cmd)
	return c.control.command(cmd, func(ctx context.Context, p *printer, chosen []*api.AKSClusterConfig) error {
		proposals := withProgress(cmd, chosen,
			func(config *api.AKSClusterConfig) *edit.Proposal { return c.Propose(ctx, config, change) })
		if err := errors.Join(ctx.Err(), printList(p, c.format, proposals, (*printer).proposals)); err != nil {
			return err
		}
		if c.format != forPeople {
			p = newPrinter(cmd.ErrOrStderr())
		}
		if err := c.apply(cmd, p, done, proposals); err != nil {
			return err
		}
		unchanged := slices.DeleteFunc(slices.Clone(proposals), (*edit.Proposal).Ready)
		return cmp.Or(
			exitFor(collect.Map(unchanged, func(proposal *edit.Proposal) edit.Preview { return proposal.Preview })),
			exitIfAny(exitFailed, proposals, func(proposal *edit.Proposal) bool { return proposal.Lacks != nil }))
	})
}

func (p *printer) proposals(all []*edit.Proposal) {
	for _, proposal := range all {
		name := painted{proposal.Title(), bold}
		switch {
		case proposal.Needless != "":
			p.line("%s: %s", name, proposal.Needless)
			p.notes(proposal.Notes...)
		case proposal.Failure != "" && !proposal.Ready():
			p.line("%s: %s: %s", name, painted{"nothing is changed", red}, proposal.Failure)
		default:
			p.preview(&proposal.Preview)
		}
	}
}

func (c *changeCommand) apply(cmd *cobra.Command, p *printer, done string, proposals []*edit.Proposal) error {
	ready := collect.Filter(proposals, (*edit.Proposal).Ready)
	if c.dryRun || len(ready) == 0 {
		return nil
	}
	apply := c.Apply
	if !c.yes {
		apply = c.Reapply
		question := "Go ahead with " + text.Count(len(ready), "cluster") + "?"
		if err := confirm(cmd, question, "nothing was changed", "--yes or --dry-run"); err != nil {
			return err
		}
	}
	errs := parallel.Map(ready, func(proposal *edit.Proposal) error { return apply(cmd.Context(), proposal) })
	for i, proposal := range ready {
		if errs[i] == nil {
			p.line("%s %s. Follow it with aksflow status %s --watch", proposal.Title(), done, proposal.Name)
		}
	}
	return errors.Join(errs...)
}

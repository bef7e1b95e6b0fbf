package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/text"
)

type approveCommand struct {
	control
	yes, now bool
	hash     string
	steps    []int
	reason   reason
}

func newApprove(g *globals) *cobra.Command {
	c := &approveCommand{control: control{selection: selection{globals: g}}}
	cmd := &cobra.Command{
		Use:   "approve [CLUSTER]",
		Short: "Show the steps that wait for approval, and let them start",
		Long: `Shows the held steps, asks, and approves them. The approval names the hash of
those steps: it holds across retries, and lapses if the steps change.
It needs neither the Azure credential nor Temporal once a run has found the steps.`,
		Example: `  aksflow approve shop-eu --reason CHG-1234
  aksflow approve -l env=staging

  # Only the first two of the steps that it shows
  aksflow approve shop-eu --step 1,2

  # Without waiting for the maintenance window, or the end of a freeze
  aksflow approve shop-eu --now

  # In a pipeline: only the steps that aksflow plan showed to the reviewer
  aksflow approve shop-eu --hash 5f2c9a81d07be364`,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case cmd.Flags().Changed("hash") && c.hash == "":
				return errors.New("--hash is empty") // Or an unset variable beside --yes would approve anything.
			case c.hash != "" && c.several():
				return errors.New("--hash names the steps of one cluster, so name that cluster")
			case cmd.Flags().Changed("step") && c.several():
				return errors.New("--step names steps of one cluster, so name that cluster")
			}
			return nil
		},
	}
	cmd.Flags().BoolVarP(&c.yes, "yes", "y", false, "approve whatever is held, without asking")
	cmd.Flags().StringVar(&c.hash, "hash", "", "approve without asking, but only steps with this hash")
	cmd.Flags().IntSliceVar(&c.steps, "step", nil, "approve only the step with this `number`; may be repeated")
	cmd.Flags().BoolVar(&c.now, "now", false, "also override the maintenance window and a freeze")
	cmd.Flags().Var(&c.reason, "reason", "why, such as the number of a change ticket; it is kept in the history")
	return c.command(cmd, func(ctx context.Context, p *printer, chosen []*api.AKSClusterConfig) error {
		requests := withProgress(cmd, chosen, func(config *api.AKSClusterConfig) request { return c.request(ctx, config) })
		return c.decide(cmd, p, requests)
	})
}

// request is what one cluster holds, or why that is not known.
type request struct {
	config *api.AKSClusterConfig
	held   *edit.Held
	err    error
	// refusal is why this person cannot approve it.
	refusal error
}

func (c *approveCommand) request(ctx context.Context, config *api.AKSClusterConfig) request {
	r := request{config: config}
	r.held, r.err = c.Held(ctx, config)
	if r.held != nil && (r.held.NeedsApproval || c.now) {
		r.refusal = c.CheckApprover(ctx, config, r.held.Hold)
	}
	return r
}

func (c *approveCommand) decide(cmd *cobra.Command, p *printer, requests []request) error {
	var open []request
	var errs []error
	for _, r := range requests {
		asks, err := c.show(p, r)
		errs = append(errs, err)
		if asks {
			open = append(open, r)
		}
	}
	if len(open) > 0 && !c.yes && c.hash == "" {
		question := "Approve?"
		if c.steps != nil {
			question = "Approve only step " + text.List(collect.Map(collect.Union(c.steps), strconv.Itoa), len(c.steps)) + "?"
		}
		if err := confirm(cmd, question, "nothing was approved", "--hash or --yes"); err != nil {
			return errors.Join(append(errs, err)...)
		}
	}
	for _, r := range open {
		errs = append(errs, c.approve(cmd.Context(), p, r))
	}
	return errors.Join(errs...)
}

// show prints a cluster's held steps, and reports whether an approval would change anything for them.
func (c *approveCommand) show(p *printer, r request) (asks bool, _ error) {
	title, held := status.TitleOf(r.config), r.held
	if r.err != nil {
		return false, r.err
	} else if held == nil {
		given := strings.TrimSuffix(policy.ApprovalOf(r.config.Annotations[api.AnnotationApprove]), policy.NowSuffix)
		if c.hash != "" && c.hash != given {
			return false, fmt.Errorf("%s holds no steps, so none with the hash %s", title, c.hash)
		}
		p.line("%s has no steps that wait for approval.", title)
		return false, nil
	}

	p.line("%s holds %s, with the hash %s:",
		painted{title, bold}, text.Count(len(held.Steps), "step"), cmp.Or(held.Hash, "none"))
	p.checklist(status.HeldSteps(&held.Held), false)
	p.sizeAndChecks(held.Size, held.Checks)
	p.reasons(held.Why)
	p.lines("  Edited by %s.", status.Editors(configs.StatusOf(r.config).Authors))
	p.notes(held.Notes...)
	if held.Opens != "" {
		p.window("  Maintenance window: ", held.Window)
	}
	switch {
	case c.hash != "" && c.hash != held.Hash:
		return false, fmt.Errorf("nothing was approved: these are not the steps with the hash %s", c.hash)
	case held.NeedsApproval, c.now && held.Opens != "":
		refusal := cmp.Or(r.refusal, c.approval(held).Check(held.Hold))
		return refusal == nil, refusal
	case held.Opens != "":
		p.line("They wait only for %s %s. Add --now to override it.", awaitedOpening(held.Frozen), held.Opens)
	case held.NeedsRetry:
		p.line("They need no approval. They wait for aksflow retry %s", r.config.Name)
	default:
		p.line("They need no approval, but %s", held.Obstacle)
	}
	return false, nil
}

func (c *approveCommand) approve(ctx context.Context, p *printer, r request) error {
	err := c.Approve(ctx, r.config, c.approval(r.held))
	if err != nil {
		return err
	}
	approved := "Approved."
	if c.several() {
		approved = status.TitleOf(r.config) + " is approved."
	} else if c.steps != nil {
		actions := collect.Map(collect.Union(c.steps), func(n int) string { return r.held.Steps[n-1].Action })
		approved = fmt.Sprintf("Approved %s of %d: %s.",
			text.Count(len(actions), "step"), len(r.held.Steps), strings.Join(actions, "; "))
	}
	switch {
	case c.now || r.held.Opens == "":
		p.line("%s", approved)
	case r.held.Frozen:
		p.line("%s The steps start after the freeze, %s.", approved, r.held.Opens)
	default:
		p.line("%s The steps start when the maintenance window opens, %s.", approved, r.held.Opens)
	}
	if r.held.NeedsRetry {
		p.line("  After a failure or an abort they also wait for aksflow retry %s", r.config.Name)
	}
	p.remindOfPause(r.config)
	return nil
}

func (c *approveCommand) approval(held *edit.Held) edit.Approval {
	return edit.Approval{Hash: held.Hash, Now: c.now, Steps: c.steps, Reason: string(c.reason)}
}

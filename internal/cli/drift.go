package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/text"
)

func newDrift(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "drift", Args: cobra.NoArgs,
		Short: "List what was changed in Azure, and say which value is wanted",
		Long: `Drift is a field that was changed in Azure and not in the spec. aksflow leaves it
as it is until somebody fixes it, accepts it, or edits that field.`,
		RunE: showHelp,
	}
	cmd.AddCommand(
		newDriftList(g),
		newDriftDecision(g, &edit.ResolveDrift{}, "is being fixed", &cobra.Command{
			Use: "fix [CLUSTER]", Short: "Give Azure the values from before the drift again",
			Long: `Shows the plan and asks. Where Rancher has copied Azure's value into the spec, the
earlier one is put back. Approvals, windows and freezes hold the steps as usual.`,
			Example: "  aksflow drift fix shop-eu --field nodePools.work.count",
		}),
		newDriftDecision(g, &edit.ResolveDrift{Accept: true}, "has Azure's values in its spec", &cobra.Command{
			Use: "accept [CLUSTER]", Short: "Keep Azure's values, and put them in the spec",
			Long: `Shows what the spec and the settings would get, and asks. It also adopts the pools
that Rancher has copied into the spec. If Git or Terraform has the spec, change it there too.`,
			Example: "  aksflow drift accept shop-eu",
		}),
	)
	return cmd
}

func addFieldFlag(cmd *cobra.Command, fields *[]string) {
	cmd.Flags().StringSliceVar(fields, "field", nil,
		"only this `field`, such as nodePools.work.count or tags; may be repeated")
}

func newDriftDecision(g *globals, resolve *edit.ResolveDrift, done string, cmd *cobra.Command) *cobra.Command {
	c := newChange(g)
	addFieldFlag(cmd, &resolve.Fields)
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		resolve.Strict = !c.several()
		if cmd.Flags().Changed("field") && len(resolve.Fields) == 0 {
			return errors.New("--field is empty") // Or an unset variable would mean every field.
		}
		return nil
	}
	return c.command(cmd, done, resolve)
}

type driftList struct {
	control
	format   format
	fields   []string
	exitCode bool
}

func newDriftList(g *globals) *cobra.Command {
	c := &driftList{control: control{selection: selection{globals: g}}}
	cmd := &cobra.Command{
		Use: "list [CLUSTER]", Short: "Read Azure, and list each field that has drifted",
		Example: "  aksflow drift list --all --exit-code",
	}
	addFieldFlag(cmd, &c.fields)
	c.format.addFlag(cmd)
	cmd.Flags().BoolVar(&c.exitCode, "exit-code", false, "exit 2 if there is drift")
	return c.command(cmd, func(ctx context.Context, p *printer, chosen []*api.AKSClusterConfig) error {
		reports := withProgress(cmd, chosen, func(config *api.AKSClusterConfig) edit.DriftReport {
			return c.Drift(ctx, config, c.fields)
		})
		err := printList(p, c.format, reports, (*printer).drift)
		return cmp.Or(ctx.Err(), err,
			exitIfAny(exitError, reports, func(r edit.DriftReport) bool { return r.Error != "" }),
			exitIfAny(exitChanges, reports, func(r edit.DriftReport) bool {
				return c.exitCode &&
					len(r.Fields)+len(r.Others) > 0
			}))
	})
}

func (p *printer) drift(reports []edit.DriftReport) {
	for _, report := range reports {
		switch name := (painted{report.Title(), bold}); {
		case report.Error != "":
			p.line("%s: %s: %s", name, painted{"could not be compared", red}, report.Error)
		case len(report.Fields) == 0 && len(report.Others) > 0:
			p.line("%s: no field has drifted, but:", name)
		case len(report.Fields) == 0:
			p.line("%s: no drift", name)
		default:
			p.line("%s: drift in %s", name, text.Count(len(report.Fields), "field"))
		}
		for _, found := range report.Fields {
			if found.InAzure == "" {
				p.line("  %s: missing in Azure", found.Field)
			} else {
				p.line("  %s: %q in Azure, %q wanted", found.Field, found.InAzure, found.Wanted)
			}
		}
		p.lines("  %s", report.Others...)
		p.notes(report.Note)
	}
}

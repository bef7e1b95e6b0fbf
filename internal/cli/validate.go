package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/specfile"
	"github.com/aksflow/aksflow/internal/standard/keeper"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/text"
)

func newValidate() *cobra.Command {
	var input files
	var output format
	cmd := &cobra.Command{
		Use: "validate -f FILE", Args: onlyFileFlags, ValidArgsFunction: cobra.NoFileCompletions,
		Short: "Check the specs in a file, without any server",
		Long: `Checks each spec and its aksflow.io annotations, and exits 1 if there is a
problem. A spec that is not imported is judged as that of a new cluster. What
depends on Azure, such as the versions on offer, is left to aksflow plan.

A file is YAML or JSON. It may hold configs, a list from kubectl get, Rancher
management clusters, a bare aksConfig block or Standards.`,
		Example: `  aksflow validate -f shop-eu.yaml

  # Every spec as aksflow understands it
  kubectl get akscc -A -o yaml | aksflow validate -f - -o json`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			entries, err := input.read(cmd)
			if err != nil {
				return err
			}
			p := newPrinter(cmd.OutOrStdout())
			// One spec can have many thousands of problems, and a write for each is slow.
			out := bufio.NewWriter(p.out)
			p.out = out
			stays := func(entry specfile.Entry) bool { return entry.Fate != specfile.Deleted }
			verdicts := collect.Map(collect.Filter(entries, stays), validate)
			err = printList(p, output, verdicts, (*printer).verdicts)
			return cmp.Or(err, out.Flush(), exitIfAny(exitError, verdicts, func(v edit.Verdict) bool { return !v.Valid }))
		},
	}
	input.addFlag(cmd)
	output.addFlag(cmd)
	_ = cmd.MarkFlagRequired("filename") // It fails only for a flag that does not exist.
	return cmd
}

func validate(entry specfile.Entry) edit.Verdict {
	if entry.Standard == nil {
		return edit.Validate(entry)
	}
	problems := keeper.Validate(entry.Standard)
	return edit.Verdict{
		Place: entry.Place, Kind: v1alpha1.StandardKind.Kind, Namespace: entry.Namespace, Name: entry.Name,
		Valid: problems == nil, Problems: problems,
	}
}

func (p *printer) verdicts(all []edit.Verdict) {
	for _, v := range all {
		title := strings.TrimSpace(v.Kind + " " + status.Title(v.Spec.ClusterName, v.Name))
		if v.Valid {
			p.line("%s: %s is %s.", v.Place, title, painted{"valid", green})
		} else {
			p.line("%s: %s has %s:", v.Place, title, painted{text.Count(len(v.Problems), "problem"), red})
		}
		p.lines("  - %s", v.Problems...)
		p.lines("  Note: by default, %s", v.Notes...)
		p.warnings(v.Warnings...)
		if v.Window != nil {
			p.window("  Maintenance window: ", v.Window)
			p.warnings(v.Window.Warning)
		}
	}
}

func onlyFileFlags(_ *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("give each file with -f, as in -f %s", text.Shell(args[0]))
	}
	return nil
}

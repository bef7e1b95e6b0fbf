package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/internal/edit"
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
management clusters or a bare aksConfig block.`,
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
			verdicts := make([]edit.Verdict, len(entries))
			for i, entry := range entries {
				verdicts[i] = edit.Validate(entry)
				if output == forPeople {
					p.verdict(entry.Place, verdicts[i])
				}
			}
			if output == forPeople {
				_ = out.Flush() // Nothing can be done about a terminal that takes no more text.
			} else {
				err = cmp.Or(encodeList(out, output, verdicts), out.Flush())
			}
			if err == nil && slices.ContainsFunc(verdicts, func(v edit.Verdict) bool { return !v.Valid }) {
				return &exit{code: exitError}
			}
			return err
		},
	}
	input.addFlag(cmd)
	output.addFlag(cmd)
	_ = cmd.MarkFlagRequired("filename") // It fails only for a flag that does not exist.
	return cmd
}

func (p *printer) verdict(place string, v edit.Verdict) {
	title := status.Title(v.Spec.ClusterName, v.Name)
	if v.Valid {
		p.line("%s: %s is %s.", place, title, painted{"valid", green})
	} else {
		p.line("%s: %s has %s:", place, title, painted{text.Count(len(v.Problems), "problem"), red})
	}
	for _, problem := range v.Problems {
		p.line("  - %s", problem)
	}
	for _, note := range v.Notes {
		p.line("  Note: by default, %s", note)
	}
	for _, warning := range v.Warnings {
		p.line("  %s: %s", painted{"Warning", yellow}, warning)
	}
	p.window("  Maintenance window: ", v.Window)
	if v.Window != nil && v.Window.Warning != "" {
		p.line("  %s: %s", painted{"Warning", yellow}, v.Window.Warning)
	}
}

func onlyFileFlags(_ *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("give each file with -f, as in -f %s", text.Shell(args[0]))
	}
	return nil
}

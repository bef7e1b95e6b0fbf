package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/internal/settings"
)

func newExplain() *cobra.Command {
	var output format
	cmd := &cobra.Command{
		Use: "explain [SETTING]", Args: cobra.MaximumNArgs(1), ValidArgsFunction: completeSetting,
		Short: "List the AKS settings, with their types, values and risks",
		Long: `Lists what the annotation aksflow.io/settings and aksflow set --setting can set, at
or below a name. The names are Azure's own, and its REST API reference says what
each means. It needs no server.`,
		Example: `  aksflow explain cluster.securityProfile
  aksflow explain 'pools.*.kubeletConfig'`,
		RunE: func(cmd *cobra.Command, args []string) error {
			entries, err := settings.Explain(strings.TrimSuffix(strings.Join(args, ""), "."))
			if err != nil {
				return err
			}
			return printList(newPrinter(cmd.OutOrStdout()), output, entries, (*printer).settings)
		},
	}
	output.addFlag(cmd)
	return cmd
}

func (p *printer) settings(entries []settings.Entry) {
	for _, e := range entries {
		change := painted{string(e.Risk), riskColors[e.Risk]}
		switch {
		case e.Refused != "":
			change = painted{"cannot be set, since " + e.Refused, faint}
		case e.Fixed && strings.HasPrefix(e.Name, string(settings.Pools)):
			change = painted{"needs a rotation", yellow}
		case e.Fixed:
			change = painted{"only at creation", yellow}
		}
		p.line("%s (%s): %s", painted{e.Name, bold}, e.Type, change)
		p.lines("  Values: %s", strings.Join(e.Values, ", "))
		p.lines("  Goes after: %s", e.After)
		p.lines("  Warning: %s", e.Warning)
	}
}

func completeSetting(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return settings.Complete(typed), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

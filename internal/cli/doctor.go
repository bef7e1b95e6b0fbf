package cli

import (
	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/doctor"
	"github.com/aksflow/aksflow/internal/text"
)

type doctorCommand struct {
	reporter
	// as and process say whose permissions to check, and for which command.
	as, process string
}

func newDoctor(g *globals) *cobra.Command {
	d := &doctorCommand{reporter: newReporter(g)}
	cmd := d.command(&cobra.Command{
		Use: "doctor", Args: cobra.NoArgs,
		Short: "Check all that aksflow depends on, and say how to fix it",
		Long: `Checks Kubernetes, permissions, the CRD, Rancher's kinds, the old operator, each
config's record, each credential, Temporal, its workers and the starter. It changes
nothing, and exits 1 if it finds a problem.

Credentials are tried from this machine, so one that stands for a workload or
managed identity passes only where the operator runs.`,
		Example: `  aksflow doctor

  # Check the operator's permissions, not your own
  aksflow doctor --as system:serviceaccount:cattle-system:aksflow-worker --process worker`,
		RunE: d.run,
	})
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	cmd.Flags().StringVar(&d.as, "as", "",
		"check the permissions of this `user`, such as system:serviceaccount:NAMESPACE:NAME")
	cmd.Flags().StringVar(&d.process, "process", "run",
		"check the permissions that this `command` needs: run, starter or worker")
	return cmd
}

func (d *doctorCommand) run(cmd *cobra.Command, _ []string) error {
	findings, err := doctor.Check(cmd.Context(), doctor.Options{
		KubeConfig: d.kubeConfig, Connect: d.fleet, Temporal: d.temporal(), Selection: d.chosen(), As: d.as,
		Process: d.process,
	})
	if err != nil {
		return err
	}
	if err := printList(newPrinter(cmd.OutOrStdout()), d.format, findings, (*printer).findings); err != nil {
		return err
	}
	problems := collect.Filter(findings, func(f doctor.Finding) bool { return f.Status == doctor.Broken })
	if len(problems) > 0 {
		return &exit{exitError, "found " + text.Count(len(problems), "problem")}
	}
	return nil
}

func (p *printer) findings(findings []doctor.Finding) {
	marks := map[doctor.Health]painted{
		doctor.Healthy: {"✓", green}, doctor.Notable: {"!", yellow}, doctor.Broken: {"✗", red},
	}
	for _, f := range findings {
		p.line("%s %s: %s", marks[f.Status], painted{f.Check, bold}, f.Detail)
		p.lines("  Fix: %s", f.Fix)
	}
}

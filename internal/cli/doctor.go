package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
)

// health is how a check came out. Only a problem makes doctor fail.
type health string

const (
	healthy health = "ok"
	notable health = "note"
	broken  health = "problem"
)

// finding is the result of one check.
type finding struct {
	Check  string `json:"check"`
	Status health `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

func passed(check, format string, args ...any) finding {
	return finding{Check: check, Status: healthy, Detail: fmt.Sprintf(format, args...)}
}

func problem(check, detail, fix string) finding {
	return finding{Check: check, Status: broken, Detail: detail, Fix: fix}
}

type doctor struct {
	selection
	format format
	// as and process say whose permissions to check, and for which command.
	as, process string
}

func newDoctor(g *globals) *cobra.Command {
	d := &doctor{selection: selection{globals: g}}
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
	d.addSelectorFlag(cmd)
	d.format.addFlag(cmd)
	cmd.Flags().StringVar(&d.as, "as", "", "check the permissions of this `user`, such as system:serviceaccount:NAMESPACE:NAME")
	cmd.Flags().StringVar(&d.process, "process", processRun, "check the permissions that this `command` needs: run, starter or worker")
	return cmd
}

func (d *doctor) run(cmd *cobra.Command, _ []string) error {
	if !slices.Contains([]string{processRun, processStarter, processWorker}, d.process) {
		return fmt.Errorf("--process %q is not run, starter or worker", d.process)
	}
	ctx, p := cmd.Context(), newPrinter(cmd.OutOrStdout())
	checks := []func(context.Context) []finding{d.checkKubernetes, d.checkTemporal}
	findings := slices.Concat(inParallel(checks, func(check func(context.Context) []finding) []finding { return check(ctx) })...)
	findings = append(findings, d.checkStarter(ctx)...)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if d.format == forPeople {
		p.findings(findings)
	} else if err := encode(p.out, d.format, listOf(findings)); err != nil {
		return err
	}
	if n := countFunc(findings, func(f finding) bool { return f.Status == broken }); n > 0 {
		return &exit{exitError, "found " + count(n, "problem")}
	}
	return nil
}

func (p *printer) findings(findings []finding) {
	marks := map[health]painted{healthy: {"✓", green}, notable: {"!", yellow}, broken: {"✗", red}}
	for _, f := range findings {
		p.line("%s %s: %s", marks[f.Status], painted{f.Check, bold}, f.Detail)
		if f.Fix != "" {
			p.line("  Fix: %s", f.Fix)
		}
	}
}

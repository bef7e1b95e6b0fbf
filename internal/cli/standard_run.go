package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/specfile"
	"github.com/aksflow/aksflow/internal/standard"
	"github.com/aksflow/aksflow/internal/standard/keeper"
	"github.com/aksflow/aksflow/internal/status"
)

func newStandardRun(g *globals) *cobra.Command {
	l := launch{fromFile: true}
	cmd := &cobra.Command{
		Use: "run STANDARD", Args: exactArgs("STANDARD"),
		Short: "Start a rollout now, whatever the schedule",
		Long: `Reads Azure, plans each cluster that does not meet the Standard, and starts a rollout
for them. On a terminal it asks first. Their own windows and approvals still apply.
It also takes the clusters that aksflow has stopped trying, and those of a rollout that
was aborted or undone.`,
		Example: "  aksflow standard run patched",
	}
	l.addFlags(cmd)
	return g.onStandard(cmd, func(s *rolloutSession, of *v1alpha1.Standard, _ []string) error {
		report, err := s.judgeNow(of)
		if err != nil {
			return err
		} else if open := report.Open(); open != "" {
			return fmt.Errorf("its rollout %s is open. Wait for that, or run aksflow rollout abort %[1]s", open)
		}
		r, err := report.Next(true)
		if errors.Is(err, standard.ErrNothingToChange) {
			newPrinter(cmd.ErrOrStderr()).line("%s, and %s.", standard.DescribeTally(new(report.Status().Tally)), err)
			return nil
		} else if err != nil {
			return fmt.Errorf("nothing was started, because %w", err)
		}
		l.yes = l.yes || !canAsk(cmd)
		return l.run(s, r)
	})
}

// judgeNow fails on a mistake, and only warns of a subscription that cannot be read.
func (s *rolloutSession) judgeNow(of *v1alpha1.Standard) (*standard.Report, error) {
	report, unread, err := s.fleet.JudgeNow(s.cmd.Context(), of)
	if err != nil {
		return nil, err
	} else if report.Mistakes != nil {
		return nil, fmt.Errorf("the Standard %s has a mistake in %s", of.Name, strings.Join(report.Mistakes, "; and in "))
	}
	if unread != nil {
		newPrinter(s.cmd.ErrOrStderr()).warnings("not all of Azure could be read: " + unread.Error())
	}
	return report, nil
}

// planStandard prints how a Standard from a file stands, and returns the plans of the rollout that it would start.
func (s *rolloutSession) planStandard(entry *specfile.Entry, scope string) (_ []edit.Preview, err error) {
	of := entry.Standard
	if problems := keeper.Validate(of); problems != nil {
		return nil, fmt.Errorf("%s: %s", entry.Place, strings.Join(problems, "; "))
	}
	of.Namespace = cmp.Or(of.Namespace, scope)
	if of.Namespace == "" {
		of.Namespace, err = onlyNamespace(s.cmd.Context(), s.fleet)
		if err != nil {
			return nil, err
		}
	}
	report, err := s.judgeNow(of)
	if err != nil {
		return nil, err
	}
	of.Status = report.Status()
	s.line("Standard %s: %s.", painted{of.Name, bold}, of.Status.Message)
	if rows := collect.Map(of.Status.Clusters, func(c v1alpha1.ClusterVerdict) standard.Row {
		return standard.Row{Names: status.Names{Name: c.Name, ClusterName: c.ClusterName}, Verdict: c.Verdict}
	}); rows != nil {
		s.table(verdictRows(rows[:min(len(rows), listedMembers)], func(v v1alpha1.Verdict) string { return age(v.Since) }))
	}
	r, err := report.Next(of.Spec.Schedule == "")
	if err != nil {
		s.line("It would start no rollout now, because %s.", err)
		return nil, nil
	}
	if of.Spec.Schedule == "" || report.Standard.Spec.Suspend {
		s.line("aksflow standard run would start this rollout:")
	} else {
		s.line("It would start this rollout:")
	}
	members, err := s.previewRollout(r)
	return collect.Map(members, func(m *edit.Proposal) edit.Preview { return m.Preview }), err
}

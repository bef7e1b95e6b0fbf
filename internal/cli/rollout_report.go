package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/rollout"
)

func newRolloutReport(g *globals) *cobra.Command {
	output := format(asMarkdown)
	cmd := &cobra.Command{
		Use: "report ROLLOUT", Args: exactArgs("ROLLOUT"),
		Short: "Say for each member what changed in Azure, when, and who stood behind it",
		Long: `Prints each member's values before and after, its times, its editors and approvers
with their reasons, and each skip, failure and exemption. It reads the members' runs,
so save it before Temporal forgets those.`,
		Example: `  aksflow rollout report q1 > q1.md
  aksflow rollout report q1 -o csv > q1.csv`,
	}
	output.addFlag(cmd, asCSV, asMarkdown)
	return g.onRollout(cmd, func(s *rolloutSession, r *v1alpha1.Rollout, _ []string) error { return s.audit(r, output) })
}

func (s *rolloutSession) audit(r *v1alpha1.Rollout, output format) error {
	a, err := s.fleet.Audit(s.cmd.Context(), r)
	if err != nil {
		return err
	}
	newPrinter(s.cmd.ErrOrStderr()).lines("Warning: %s", a.Note)
	switch output {
	case asCSV:
		return writeCells(s.out, auditRows(a))
	case asMarkdown:
		s.rolloutReport(r, s.rollouts.Outsiders(s.cmd.Context(), r), output)
		s.auditAsMarkdown(a)
		return nil
	}
	return encode(s.out, output, a)
}

// auditColumns are released: new ones go at the end.
const auditColumns = "rollout namespace config cluster stage state why started ended author author_reason editor " +
	"stage_approver stage_reason approver reason failures resource field before after confirmed"

// auditRows has one for each value that a member has changed.
func auditRows(a *fleet.Audit) [][]string {
	rows := [][]string{strings.Fields(auditColumns)}
	for _, m := range a.Members {
		stage := cmp.Or(m.StageApproval, &v1alpha1.StageApproval{})
		about := []string{
			a.Name, m.Namespace, m.Name, m.ClusterName, m.Stage, m.State, m.Why, timestamp(m.Started), timestamp(m.Ended),
			a.Author, a.Reason, strings.Join(m.Editors, ", "), stage.By, stage.Reason,
			strings.Join(collect.Map(m.Approvals, func(one v1alpha1.StageApproval) string { return one.By }), " | "),
			strings.Join(collect.Map(m.Approvals, func(one v1alpha1.StageApproval) string { return one.Reason }), " | "),
			strings.Join(m.Failures, " | "),
		}
		for _, c := range atLeastOne(m.Changes) {
			confirmed := ""
			if c.Field != "" {
				confirmed = strconv.FormatBool(c.Confirmed)
			}
			rows = append(rows, slices.Concat(about, []string{c.Resource, c.Field, c.Before, c.After, confirmed}))
		}
	}
	return rows
}

func (p *printer) auditAsMarkdown(a *fleet.Audit) {
	say := func(label string, values ...string) {
		for _, value := range collect.Filter(values, func(s string) bool { return s != "" }) {
			fmt.Fprintf(p.out, "- %s: %s\n", label, inMarkdown(value))
		}
	}
	fmt.Fprintln(p.out)
	say("Author", a.Author)
	say("Reason", a.Reason)
	say("Started", timestamp(a.Started))
	say("Ended", timestamp(a.Ended))
	say("Warning", a.Note)
	for _, m := range a.Members {
		fmt.Fprintf(p.out, "\n### %s: %s\n\n", inMarkdown(m.Title()), m.State)
		say("Stage", m.Stage)
		say("Why", m.Why)
		say("Started", timestamp(m.Started))
		say("Ended", timestamp(m.Ended))
		say("Edited by", strings.Join(m.Editors, ", "))
		say("Stage approved", rollout.Credit(m.StageApproval))
		say("Steps approved", collect.Map(m.Approvals,
			func(one v1alpha1.StageApproval) string { return rollout.Credit(&one) })...)
		say("Failed", m.Failures...)
		rows := [][]painted{cells(bold, "RESOURCE", "FIELD", "BEFORE", "AFTER", "READ FROM AZURE")}
		for _, c := range m.Changes {
			rows = append(rows, cells(uncolored, c.Resource, c.Field, c.Before, c.After,
				map[bool]string{true: "yes", false: "no"}[c.Confirmed]))
		}
		if len(rows) > 1 {
			fmt.Fprintln(p.out)
			p.markdownTable(rows)
		}
	}
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/rollout/driver"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/text"
)

const asMarkdown = "markdown"

var phaseColors = map[v1alpha1.Phase]color{
	v1alpha1.Progressing: cyan, v1alpha1.Waiting: yellow, v1alpha1.Paused: yellow, v1alpha1.Halted: red,
	v1alpha1.Aborted: red, v1alpha1.Completed: green,
}

func paintedState(r *v1alpha1.Rollout) painted {
	switch state := rollout.StateOfRollout(r); state {
	case rollout.CompletedWithFailures:
		return painted{string(state), red}
	case rollout.CompletedInPart:
		return painted{string(state), yellow}
	default:
		return painted{string(state), phaseColors[r.Status.Phase]}
	}
}

func newRolloutList(g *globals) *cobra.Command {
	var output format
	cmd := &cobra.Command{
		Use: "list", Args: cobra.NoArgs, Short: "List the rollouts",
		Long:    "Lists the rollouts, the oldest first.",
		Example: "  aksflow rollout list",
	}
	output.addFlag(cmd)
	return g.rolloutCommand(cmd, func(s *rolloutSession, _ []string) error {
		all, err := s.rollouts.List(cmd.Context(), g.namespace)
		if err != nil {
			return err
		}
		if len(all) == 0 && output == forPeople {
			s.line("No rollouts found%s.", status.InNamespace(g.namespace))
			return nil
		}
		return printList(s.printer, output, all, (*printer).rollouts)
	})
}

func (p *printer) rollouts(all []v1alpha1.Rollout) {
	rows := [][]painted{cells(bold, "NAME", "NAMESPACE", "PHASE", "DONE", "AGE", "MESSAGE")}
	for _, r := range all {
		row := cells(uncolored, r.Name, r.Namespace, "", fmt.Sprintf("%d/%d", r.Status.Done, r.Status.Total),
			duration.HumanDuration(time.Since(r.CreationTimestamp.Time)), rollout.Message(&r))
		row[2] = paintedState(&r)
		rows = append(rows, row)
	}
	p.table(rows)
}

func newRolloutStatus(g *globals) *cobra.Command {
	var output format
	var watch bool
	cmd := &cobra.Command{
		Use: "status ROLLOUT", Args: exactArgs("ROLLOUT"),
		Short: "Show each stage's progress, what has failed, and what is awaited",
		Long: `With --watch it follows the rollout until that ends or halts. It then exits 0 only
if the rollout has completed with no failed or partial member.
As Markdown or CSV it prints what aksflow rollout report does.`,
		Example: `  aksflow rollout status q1 --watch
  aksflow rollout status q1 -o markdown`,
	}
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "follow it until it ends or halts")
	output.addFlag(cmd, asCSV, asMarkdown)
	return g.onRollout(cmd, func(s *rolloutSession, r *v1alpha1.Rollout, _ []string) (err error) {
		if watch {
			r, err = s.follow(r, output)
			if err != nil {
				return err
			}
		}
		switch output {
		case asJSON, asYAML:
			err = encode(s.out, output, r)
		case asCSV, asMarkdown:
			err = s.audit(r, output)
		default:
			s.rolloutReport(r, s.rollouts.Outsiders(cmd.Context(), r), output)
		}
		if output == forPeople && !r.Status.Phase.Ended() { // A soak goes by what the watch has read.
			if oldest := s.rollouts.Configs.Readings(cmd.Context(), r.Namespace).Oldest(r.Namespace); oldest != nil {
				s.line("\nAzure was %s.", oldest.String())
			}
		}
		if err == nil && watch && !meta.IsStatusConditionTrue(r.Status.Conditions, api.ConditionReady) {
			return &exit{code: exitFailed}
		}
		return err
	})
}

// follow returns the rollout once it has ended or needs a person. A retry that is under way needs none.
func (s *rolloutSession) follow(r *v1alpha1.Rollout, output format) (*v1alpha1.Rollout, error) {
	display := screen{printer: s.printer}
	defer display.erase()
	var said string
	done := func(ctx context.Context) (bool, error) {
		switch now, err := s.rollouts.Get(ctx, rollout.RefTo(r)); {
		case errors.Is(err, driver.ErrDeleted):
			return false, err
		case err != nil:
			r.Status.Message = "What follows may be out of date, since Kubernetes does not answer"
		default:
			r = now
		}
		switch {
		case r.Status.Phase == v1alpha1.Aborted, rollout.Over(r), rollout.NeedsPerson(r):
			return true, nil
		case output != forPeople:
		case s.terminal != nil:
			display.draw(func(p *printer) { p.rolloutReport(r, nil, output) }, r.Status.Done, r.Status.Total, "cluster")
		case rollout.Message(r) != said:
			said = rollout.Message(r)
			s.line("%s", said)
		}
		return false, nil
	}
	err := wait.PollUntilContextCancel(s.cmd.Context(), 500*time.Millisecond, true, done)
	return r, err
}

func (p *printer) rolloutReport(r *v1alpha1.Rollout, outsiders []string, output format) {
	state, table := paintedState(r), p.table
	if output == asMarkdown {
		table = p.markdownTable
		fmt.Fprintf(p.out, "## Rollout %s: %s\n\n%s\n", inMarkdown(r.Name), state.text, inMarkdown(rollout.Message(r)))
	} else {
		p.line("Rollout %s: %s", painted{r.Name, bold}, state)
		p.line("%s", rollout.Message(r))
	}
	for _, rows := range [][][]painted{stageRows(r), memberRows(r)} {
		if len(rows) > 1 {
			fmt.Fprintln(p.out)
			table(rows)
		}
	}
	if output == forPeople {
		p.longFailures(r)
	}
	for _, note := range rolloutNotes(r) {
		if output == asMarkdown {
			note = inMarkdown(note)
		}
		p.line("\n%s", note)
	}
	if len(outsiders) > 0 {
		fmt.Fprintf(p.out, "\nThese are left out, because no stage selected them or they came later: %s\n",
			text.List(outsiders, 10))
	}
	if r.Status.Failed > 0 && rollout.Retry.Possible(r) && output == forPeople {
		others := []string{"skip"}
		if !r.Status.Phase.Ended() {
			others = append(others, "abort")
		}
		if !r.Spec.Releases() {
			others = append(others, "undo")
		}
		p.line("\naksflow status CLUSTER shows a whole failure. Fix the cause, and run aksflow rollout retry %s. "+
			"Or use %s.", r.Name, strings.Replace(text.List(others, len(others)), " and ", " or ", 1))
	}
}

// rolloutNotes says who has approved each stage, and which stages run what was not tried.
func rolloutNotes(r *v1alpha1.Rollout) (notes []string) {
	for _, s := range r.Status.Stages {
		if credit := rollout.Credit(s.Approval); credit != "" {
			notes = append(notes, "Stage "+s.Name+" was approved "+credit)
		}
	}
	return append(notes, rollout.Novelties(r)...)
}

// longFailures prints the failures and the lacks that a table may cut, unless the rollout's message has them.
func (p *printer) longFailures(r *v1alpha1.Rollout) {
	var long []v1alpha1.Member
	for _, s := range r.Status.Stages {
		members := slices.Concat(s.Members, s.PartialAs, s.SkippedAs)
		long = append(long, collect.Filter(members, func(m v1alpha1.Member) bool {
			return (m.Failed || m.State == v1alpha1.MemberPartial) && len(m.Reason) > minLastColumn &&
				!strings.HasSuffix(r.Status.Message, m.Reason)
		})...)
	}
	for _, m := range long[:min(len(long), rollout.WholeReasons)] {
		p.line("\n%s: %s", painted{rollout.Title(&m), bold}, m.Reason)
	}
}

func stageRows(r *v1alpha1.Rollout) [][]painted {
	rows := [][]painted{cells(bold, "STAGE", "DONE", "FAILED", "SKIPPED", "PARTIAL", "STATE")}
	for _, s := range rollout.Summarize(r).Stages {
		done := fmt.Sprintf("%d/%d", s.Done, s.Total)
		rows = append(rows, cells(uncolored, s.Name, done,
			strconv.Itoa(s.Failed), strconv.Itoa(s.Skipped), strconv.Itoa(s.Partial), s.State))
	}
	return rows
}

func memberRows(r *v1alpha1.Rollout) [][]painted {
	rows := [][]painted{cells(bold, "CLUSTER", "STAGE", "STATE", "REASON")}
	for _, s := range r.Status.Stages {
		for _, m := range slices.Concat(s.Members, rollout.Partial(&s)) {
			row := cells(uncolored, rollout.Title(&m), s.Name, rollout.StateOf(&m), m.Reason)
			if m.Failed {
				row[2].color = red
			}
			rows = append(rows, row)
		}
		for _, m := range rollout.Skipped(&s) {
			rows = append(rows, cells(uncolored, rollout.Title(&m), s.Name, "skipped", m.Reason))
		}
	}
	return rows
}

// plainWords matches text in which Markdown finds nothing to act on.
var plainWords = regexp.MustCompile(`^([A-Za-z0-9 (),-]|[0-9][/:][0-9])*$`)

func inMarkdown(s string) string {
	if plainWords.MatchString(s) {
		return s
	}
	return text.Markdown(s)
}

func (p *printer) markdownTable(rows [][]painted) {
	for i, row := range rows {
		line := collect.Map(row, func(cell painted) string { return strings.ReplaceAll(inMarkdown(cell.text), "|", `\|`) })
		fmt.Fprintf(p.out, "| %s |\n", strings.Join(line, " | "))
		if i == 0 {
			fmt.Fprintln(p.out, strings.Repeat("|---", len(row))+"|")
		}
	}
}

package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/text"
)

const asMarkdown format = "markdown"

var phaseColors = map[v1alpha1.Phase]color{
	v1alpha1.Progressing: cyan, v1alpha1.Waiting: yellow, v1alpha1.Paused: yellow, v1alpha1.Halted: red,
	v1alpha1.Aborted: red, v1alpha1.Completed: green,
}

func newRolloutList(g *globals) *cobra.Command {
	var output format
	cmd := &cobra.Command{
		Use: "list", Args: cobra.NoArgs, Short: "List the rollouts",
		Long:    "Lists the rollouts, the oldest first.",
		Example: "  aksflow rollout list",
	}
	output.addFlag(cmd)
	return g.rolloutCommand(cmd, func(ctx context.Context, f *fleet.Fleet, p *printer, _ []string) error {
		all, err := f.Rollouts(ctx, g.namespace)
		switch {
		case err != nil:
			return err
		case output != forPeople:
			return encodeList(p.out, output, all)
		case len(all) == 0:
			p.line("No rollouts found%s.", status.InNamespace(g.namespace))
			return nil
		}
		rows := [][]painted{cells(bold, "NAME", "NAMESPACE", "PHASE", "DONE", "AGE", "MESSAGE")}
		for i := range all {
			r := &all[i]
			row := cells(uncolored, r.Name, r.Namespace, string(r.Status.Phase),
				fmt.Sprintf("%d/%d", r.Status.Done, r.Status.Total),
				duration.HumanDuration(time.Since(r.CreationTimestamp.Time)), rollout.Message(r))
			row[2].color, rows = phaseColors[r.Status.Phase], append(rows, row)
		}
		p.table(rows)
		return nil
	})
}

func cells(c color, texts ...string) (row []painted) {
	for _, text := range texts {
		row = append(row, painted{text, c})
	}
	return row
}

func newRolloutStatus(g *globals) *cobra.Command {
	var output format
	var watch bool
	cmd := &cobra.Command{
		Use: "status ROLLOUT", Args: takes("ROLLOUT"),
		Short: "Show each stage's progress, what has failed, and what is awaited",
		Long: `With --watch it follows the rollout until that ends or halts. It then exits 0 only
if the rollout has completed with no failed member.`,
		Example: `  aksflow rollout status q1 --watch
  aksflow rollout status q1 -o markdown`,
	}
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "follow it until it ends or halts")
	output.addFlag(cmd, asMarkdown)
	return g.rolloutCommand(cmd, func(ctx context.Context, f *fleet.Fleet, p *printer, args []string) error {
		r, err := f.Rollout(ctx, g.namespace, args[0])
		if err == nil && watch {
			r, err = followRollout(ctx, f, p, r, output)
		}
		if err != nil {
			return err
		}
		if output == asJSON || output == asYAML {
			err = encode(p.out, output, r)
		} else {
			report := rolloutReport{Rollout: r}
			report.outsiders, _ = f.Outsiders(ctx, r) // Whoever may read only the rollout still gets the rest.
			report.print(p, output)
		}
		if err == nil && watch && !meta.IsStatusConditionTrue(r.Status.Conditions, "Ready") {
			return &exit{code: exitFailed}
		}
		return err
	})
}

// followRollout returns the rollout once it has ended or needs a person. A retry that is under way needs none.
func followRollout(
	ctx context.Context, f *fleet.Fleet, p *printer, r *v1alpha1.Rollout, output format,
) (*v1alpha1.Rollout, error) {
	display, said := screen{printer: p}, ""
	err := wait.PollUntilContextCancel(ctx, 500*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		now := &v1alpha1.Rollout{}
		if err := f.Kube.Get(ctx, client.ObjectKeyFromObject(r), now); apierrors.IsNotFound(err) {
			return false, fmt.Errorf("rollout %s has been deleted", r.Name)
		} else if err != nil {
			now = r
			r.Status.Message = "What follows may be out of date, since Kubernetes does not answer"
		}
		r.Annotations, r.Status = now.Annotations, now.Status
		switch news := rollout.Message(r); {
		case r.Status.Phase.Ended(), rollout.NeedsPerson(r):
			return true, nil
		case output != forPeople:
		case p.terminal != nil:
			display.draw(func(p *printer) {
				rolloutReport{Rollout: r}.print(p, output)
			}, r.Status.Done, r.Status.Total, "cluster")
		case news != said:
			said = news
			p.line("%s", news)
		}
		return false, nil
	})
	display.erase()
	return r, err
}

type rolloutReport struct {
	*v1alpha1.Rollout
	outsiders []string
}

func (r rolloutReport) print(p *printer, output format) {
	stages, members := r.tables()
	if output == asMarkdown {
		fmt.Fprintf(p.out, "## Rollout %s: %s\n\n%s\n",
			inMarkdown(r.Name), r.Status.Phase, inMarkdown(rollout.Message(r.Rollout)))
	} else {
		p.line("Rollout %s: %s", painted{r.Name, bold}, painted{
			string(cmp.Or(r.Status.Phase, "New")), phaseColors[r.Status.Phase],
		})
		p.line("%s", rollout.Message(r.Rollout))
	}
	for _, rows := range [][][]painted{stages, members} {
		if len(rows) == 1 {
			continue
		}
		if fmt.Fprintln(p.out); output == asMarkdown {
			markdownTable(p.out, rows)
		} else {
			p.table(rows)
		}
	}
	if len(r.outsiders) > 0 {
		fmt.Fprintf(p.out, "\nThese are left out, because no stage selected them or they came later: %s\n",
			text.List(r.outsiders, 10))
	}
	if r.Status.Phase == v1alpha1.Halted && r.Status.Failed > 0 && output == forPeople {
		p.line("\naksflow status CLUSTER shows a whole failure. Fix the cause, and run aksflow rollout retry %s. "+
			"Or use skip, abort or undo.", r.Name)
	}
}

func (r rolloutReport) tables() (stages, members [][]painted) {
	stages = [][]painted{cells(bold, "STAGE", "DONE", "FAILED", "SKIPPED", "STATE")}
	members = [][]painted{cells(bold, "CLUSTER", "STAGE", "STATE", "REASON")}
	for i := range r.Status.Stages {
		s, state := &r.Status.Stages[i], "not begun"
		switch {
		case s.Passed != nil:
			state = "passed " + s.Passed.UTC().Format(time.DateTime+" MST")
		case s.HealthySince != nil:
			state = "healthy since " + s.HealthySince.UTC().Format(time.DateTime+" MST")
		case s.Began != nil:
			state = "began " + s.Began.UTC().Format(time.DateTime+" MST")
		}
		stages = append(stages, cells(uncolored, s.Name, fmt.Sprintf("%d/%d", len(s.Done), rollout.Size(s)),
			strconv.Itoa(len(rollout.Failures(s))), strconv.Itoa(len(s.Skipped)), state))
		for _, m := range s.Members {
			row := cells(uncolored, rollout.Title(&m), s.Name, rollout.StateOf(&m), m.Reason)
			row[2].color, members = map[bool]color{true: red}[m.Failed], append(members, row)
		}
		for _, name := range s.Skipped {
			members = append(members, cells(uncolored, name, s.Name, "skipped", ""))
		}
	}
	return stages, members
}

// plainWords matches text in which Markdown finds nothing to act on.
var plainWords = regexp.MustCompile(`^([A-Za-z0-9 (),-]|[0-9][/:][0-9])*$`)

func inMarkdown(s string) string {
	if plainWords.MatchString(s) {
		return s
	}
	return text.Markdown(s)
}

func markdownTable(out io.Writer, rows [][]painted) {
	for i, row := range rows {
		var line []string
		for _, cell := range row {
			line = append(line, strings.ReplaceAll(inMarkdown(cell.text), "|", `\|`))
		}
		if fmt.Fprintf(out, "| %s |\n", strings.Join(line, " | ")); i == 0 {
			fmt.Fprintln(out, strings.Repeat("|---", len(row))+"|")
		}
	}
}

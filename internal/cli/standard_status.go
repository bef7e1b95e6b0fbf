package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/rollout/driver"
	"github.com/aksflow/aksflow/internal/standard"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/text"
)

func newStandardList(g *globals) *cobra.Command {
	var output format
	cmd := &cobra.Command{
		Use: "list", Args: cobra.NoArgs, Short: "List the Standards",
		Long: "Lists the Standards, with how many clusters meet each.", Example: "  aksflow standard list",
	}
	output.addFlag(cmd)
	return g.rolloutCommand(cmd, func(s *rolloutSession, _ []string) error {
		all, err := s.fleet.Standards().List(cmd.Context(), g.namespace)
		if err != nil {
			return driver.Explain(err)
		} else if len(all) == 0 && output == forPeople {
			s.line("No Standards found%s.", status.InNamespace(g.namespace))
			return nil
		}
		return printList(s.printer, output, all, (*printer).standards)
	})
}

func (p *printer) standards(all []v1alpha1.Standard) {
	rows := [][]painted{cells(bold, "NAME", "NAMESPACE", "MET", "UNMET", "SCHEDULE", "MESSAGE")}
	for _, s := range all {
		rows = append(rows, cells(uncolored, s.Name, s.Namespace, fmt.Sprintf("%d/%d", s.Status.Met, s.Status.Total),
			strconv.Itoa(s.Status.Unmet), cmp.Or(s.Spec.Schedule, "-"), standard.Message(&s)))
	}
	p.table(rows)
}

// standardReport is what aksflow standard status prints for a program.
type standardReport struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Message   string `json:"message"`
	v1alpha1.Tally
	Clusters []standard.Row             `json:"clusters"`
	Rollouts []v1alpha1.StandardRollout `json:"rollouts,omitempty"`
	// Reading is the oldest of its clusters.
	Reading *status.Reading `json:"reading,omitempty"`
}

func newStandardStatus(g *globals) *cobra.Command {
	var output format
	var exitCode bool
	cmd := &cobra.Command{
		Use: "status STANDARD", Args: exactArgs("STANDARD"),
		Short: "Show who meets a Standard, who does not, why and since when",
		Long: `Shows each cluster as the watch last read it from Azure.

With --exit-code it exits 2 if a cluster does not meet the Standard, and 1 if that is
not known of some. One that is pending or exempt does not count.`,
		Example: `  aksflow standard status patched
  aksflow standard status patched -o csv > patched.csv`,
	}
	output.addFlag(cmd, asCSV, asMarkdown)
	cmd.Flags().BoolVar(&exitCode, "exit-code", false, "exit 2 if a cluster does not meet it")
	return g.onStandard(cmd, func(s *rolloutSession, of *v1alpha1.Standard, _ []string) error {
		clusters, err := s.fleet.Choose(cmd.Context(), fleet.Selection{Namespace: of.Namespace})
		if err != nil {
			return err
		}
		r := standardReport{
			Namespace: of.Namespace, Name: of.Name, Message: standard.Message(of), Tally: of.Status.Tally,
			Clusters: append([]standard.Row{}, fleet.RowsOf(of, clusters)...), Rollouts: of.Status.Rollouts,
			Reading: fleet.OldestReading(of, clusters, s.fleet.Configs.Readings(cmd.Context(), of.Namespace)),
		}
		switch err := s.standardReport(&r, output); {
		case err != nil || !exitCode:
			return err
		case !standard.Judged(of), standard.HasMistake(of):
			return &exit{exitError, r.Message}
		case r.Unmet > 0:
			return &exit{code: exitChanges}
		case r.Unknown > 0 || r.Reading.Stale():
			return &exit{exitError, "not every cluster has been read from Azure lately"}
		}
		return nil
	})
}

func (p *printer) standardReport(r *standardReport, output format) error {
	since := func(v v1alpha1.Verdict) string { return timestamp(cmp.Or(v.Since, &metav1.Time{}).Time) }
	switch output {
	case asJSON, asYAML:
		return encode(p.out, output, r)
	case asCSV:
		rows := [][]string{{"standard", "namespace", "config", "cluster", "state", "since", "why", "obstacle"}}
		for _, c := range r.Clusters {
			rows = append(rows,
				[]string{r.Name, c.Namespace, c.Name, c.ClusterName, string(c.State), since(c.Verdict), c.Why, c.Obstacle})
		}
		return writeCells(p.out, rows)
	case asMarkdown:
		fmt.Fprintf(p.out, "## Standard %s\n\n%s\n\n", inMarkdown(r.Name), inMarkdown(r.Message))
		p.markdownTable(verdictRows(r.Clusters, since))
		return nil
	}
	p.line("Standard %s", painted{r.Name, bold})
	p.line("%s.", r.Message)
	if len(r.Clusters) > 0 {
		p.line("")
		p.wideTable(verdictRows(r.Clusters, func(v v1alpha1.Verdict) string { return age(v.Since) }))
	}
	if r.Rollouts != nil {
		p.line("\nIts last rollouts: %s", strings.Join(collect.Map(r.Rollouts, standard.DescribeRollout), ", "))
	}
	p.lines("\nAzure was %s.", r.Reading.String())
	return nil
}

func age(since *metav1.Time) string {
	if since == nil {
		return "-"
	}
	return text.Elapsed(since.Time, time.Time{}) + " ago"
}

var standingColors = map[v1alpha1.Standing]color{
	v1alpha1.Met: green, v1alpha1.Unmet: yellow, v1alpha1.Conflicting: red, v1alpha1.Contested: red,
}

func verdictRows(clusters []standard.Row, since func(v1alpha1.Verdict) string) [][]painted {
	rows := [][]painted{cells(bold, "CLUSTER", "STATE", "SINCE", "WHY")}
	for _, c := range clusters {
		row := cells(uncolored, c.Title(), string(c.State), since(c.Verdict), standard.Reason(c.Verdict))
		row[1].color = standingColors[c.State]
		rows = append(rows, row)
	}
	return rows
}

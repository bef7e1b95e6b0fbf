package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/specfile"
	"github.com/aksflow/aksflow/internal/text"
)

type planCommand struct {
	reporter
	files                     files
	all, exitCode, countDrift bool
	prune                     bool
	failOn                    []string
	// standards are those in the files.
	standards []specfile.Entry
}

func newPlan(g *globals) *cobra.Command {
	c := &planCommand{reporter: newReporter(g)}
	cmd := c.selection.command(&cobra.Command{
		Use: "plan {CLUSTER | -f FILE|FOLDER | -l SELECTOR | --all}", Args: cobra.MaximumNArgs(1),
		Short: "Show the steps that a run would take now, and change nothing",
		Long: `Compares a spec with Azure, using the planner that runs use, and prints the steps
in order. Each is marked with its risk, such as harmless or rolls nodes. Nothing is written.

A spec in a file is planned as an edit of the live config that has its name or,
if it has none, its Azure name and resource group. Without one it is planned as new.
For a Standard, it shows who meets it and the rollout that it would start.

The exit code is 3 if a run would fail, 1 if a plan could not be made, and 5 for --fail-on.
Drift is what differs in Azure and no step would change, such as a stopped cluster.`,
		Example: `  # Before applying an edit
  aksflow plan -f shop-eu.yaml
  # In a pull request
  aksflow plan -f clusters/ -o markdown --fail-on deletes,loosens --azure-login cli
  terraform show -json tfplan | aksflow plan -f -

  # Would a run change anything? 0 if not, 2 if so
  aksflow plan --all --exit-code

  # The same, and 2 for drift as well
  aksflow plan --all --count-drift`,
		RunE: c.run,
	})
	c.addSelectorFlag(cmd)
	c.format.addFlag(cmd, asMarkdown)
	c.files.addFlag(cmd)
	g.addLoginFlag(cmd)
	cmd.Flags().BoolVar(&c.prune, "prune", false,
		"plan the deletion of each cluster that no file has, within --selector. "+
			"By default, a folder does so for those that the same Git tool has applied")
	cmd.Flags().StringSliceVar(&c.failOn, "fail-on", nil, "exit 5 for a step of this `risk` or a worse one, or for a "+
		"change that loosens a safeguard or overwrites drift: "+strings.Join(concerns, ", "))
	g.addInsideFlag(cmd)
	cmd.Flags().BoolVar(&c.all, "all", false, "plan every cluster")
	cmd.Flags().BoolVar(&c.exitCode, "exit-code", false, "exit 2 if there are steps; drift does not count")
	cmd.Flags().BoolVar(&c.countDrift, "count-drift", false, "exit 2 if there are steps or drift")
	return cmd
}

func (c *planCommand) run(cmd *cobra.Command, args []string) error {
	for _, word := range c.failOn {
		if !slices.Contains(concerns, word) {
			return fmt.Errorf("--fail-on %q is none of %s", word, strings.Join(concerns, ", "))
		}
	}
	if cmd.Flags().Changed("fail-on") && len(c.failOn) == 0 { // An unset variable must not turn the gate off.
		return errors.New("--fail-on is empty")
	}
	subjects, err := c.subjects(cmd, args)
	if err != nil {
		return err
	}
	previews := withProgress(cmd, subjects, func(s edit.Subject) edit.Preview { return c.Preview(cmd.Context(), s) })
	members, err := c.planStandards(cmd)
	if err != nil {
		return err
	}
	switch {
	case c.format == asMarkdown && cmd.Context().Err() == nil:
		_, err = io.WriteString(cmd.OutOrStdout(), planComment(slices.Concat(previews, members), c.standards))
	case c.format != forPeople:
		err = report(cmd, &c.reporter, slices.Concat(previews, members), nil)
	case len(previews) > 0 || len(c.files) == 0:
		err = report(cmd, &c.reporter, previews, (*printer).previews)
	case c.standards == nil:
		newPrinter(cmd.OutOrStdout()).line("Terraform changes no AKS cluster.")
	}
	previews = append(previews, members...)
	return cmp.Or(err, exitFor(previews), c.gate(previews), exitIfAny(exitChanges, previews, c.countsAsChange))
}

var concerns = collect.Map(edit.Concerns(), func(c edit.Concern) string { return string(c) })

// gate returns the exit for the first concern of --fail-on that a plan raises.
func (c *planCommand) gate(previews []edit.Preview) error {
	for _, word := range c.failOn {
		if raised := collect.Filter(previews,
			func(v edit.Preview) bool { return v.Raises(edit.Concern(word)) }); len(raised) > 0 {
			titles := collect.Map(raised, func(v edit.Preview) string { return v.Title() })
			return &exit{exitGated, fmt.Sprintf("--fail-on %s stops at %s", word, text.List(titles, 10))}
		}
	}
	return nil
}

// planStandards prints what each would start, and returns the plans of those rollouts' members.
func (c *planCommand) planStandards(cmd *cobra.Command) (previews []edit.Preview, _ error) {
	s := &rolloutSession{newPrinter(cmd.OutOrStdout()), cmd, c.Fleet, c.Rollouts()}
	if c.format != forPeople {
		s.printer = newPrinter(cmd.ErrOrStderr())
	}
	for i := range c.standards {
		members, err := s.planStandard(&c.standards[i], c.scope())
		if err != nil {
			return nil, err
		}
		previews = append(previews, members...)
	}
	return previews, nil
}

func (c *planCommand) countsAsChange(v edit.Preview) bool {
	return (c.exitCode || c.countDrift) && (len(v.Steps) > 0 || v.Removed || v.Unknown != nil) || c.countDrift &&
		len(v.Drift) > 0
}

func (p *printer) previews(all []edit.Preview) {
	for i := range all {
		p.preview(&all[i])
	}
}

// exitFor returns the exit of a command that has printed these plans, or nil if all could be carried out.
func exitFor(previews []edit.Preview) error {
	return cmp.Or(
		exitIfAny(exitError, previews, func(v edit.Preview) bool { return v.Error != "" }),
		exitIfAny(exitFailed, previews, func(v edit.Preview) bool { return v.Failure != "" }))
}

// looksLikePath matches what no cluster is called, with or without its namespace.
var looksLikePath = regexp.MustCompile(`^[./]|/$|\.(ya?ml|json)$`)

func (c *planCommand) subjects(cmd *cobra.Command, args []string) ([]edit.Subject, error) {
	if len(args) == 1 && looksLikePath.MatchString(args[0]) {
		return nil, onlyFileFlags(cmd, args)
	}
	ways := []bool{len(args) == 1, len(c.files) > 0, c.all || c.selector != "" && !c.prune}
	if c.prune && len(c.files) == 0 {
		return nil, errors.New("--prune is about the clusters that no file has, so it needs --filename")
	} else if len(collect.Filter(ways, func(used bool) bool { return used })) != 1 {
		return nil, errors.New("say what to plan in one way: a cluster's name, --filename, or --selector or --all")
	}
	if len(c.files) > 0 {
		entries, err := c.files.read(cmd)
		if err == nil {
			err = c.connect()
		}
		if err != nil {
			return nil, err
		}
		isStandard := func(entry specfile.Entry) bool { return entry.Standard != nil }
		c.standards = collect.Filter(entries, isStandard)
		prune := fleet.Pruning{All: c.prune, SameSource: !cmd.Flags().Changed("prune") &&
			slices.ContainsFunc(c.files, isFolder)}
		return c.SubjectsOf(cmd.Context(), c.chosen(), slices.DeleteFunc(entries, isStandard), prune)
	}
	chosen, err := c.named(cmd.Context(), args)
	return collect.Map(chosen, func(c *api.AKSClusterConfig) edit.Subject { return edit.Subject{Config: c} }), err
}

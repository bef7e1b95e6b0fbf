package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/specfile"
	"github.com/aksflow/aksflow/workflows"
)

type planCommand struct {
	selection
	format        format
	files         files
	all, exitCode bool
}

func newPlan(g *globals) *cobra.Command {
	c := &planCommand{selection: selection{globals: g}}
	cmd := c.command(&cobra.Command{
		Use: "plan {CLUSTER | -f FILE | -l SELECTOR | --all}", Args: cobra.MaximumNArgs(1),
		Short: "Show the steps that a run would take now, and change nothing",
		Long: `Compares a spec with Azure, using the planner that runs use, and prints the steps
in order. Each is marked harmless, rolls nodes or deletes. Nothing is written.

A spec in a file is planned as an edit of the live config that has its name or,
if it has none, its Azure name and resource group. Without one it is planned as new.

The exit code is 3 if a run would fail, and 1 if a plan could not be made.`,
		Example: `  # Before applying an edit
  aksflow plan -f shop-eu.yaml

  # Has anything drifted? 0 if not, 2 if so
  aksflow plan --all --exit-code`,
		RunE: c.run,
	})
	c.addSelectorFlag(cmd)
	c.files.addFlag(cmd)
	c.format.addFlag(cmd)
	cmd.Flags().BoolVar(&c.all, "all", false, "plan every cluster")
	cmd.Flags().BoolVar(&c.exitCode, "exit-code", false, "exit 2 if there are steps")
	return cmd
}

// subject is a config to plan, and the entry of a file that replaces its spec, if any.
type subject struct {
	config *api.AKSClusterConfig
	entry  *specfile.Entry
}

func (c *planCommand) run(cmd *cobra.Command, args []string) error {
	ctx, p := cmd.Context(), newPrinter(cmd.OutOrStdout())
	subjects, err := c.subjects(cmd, args)
	if err != nil {
		return err
	}
	previews := inParallel(subjects, func(s subject) preview { return c.preview(ctx, s) })
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case c.format != forPeople:
		err = encode(p.out, c.format, listOf(previews))
	case len(previews) == 0:
		c.sayNone(cmd)
	default:
		for i := range previews {
			p.preview(&previews[i])
		}
	}
	switch {
	case err != nil:
		return err
	case countFunc(previews, func(v preview) bool { return v.Error != "" }) > 0:
		return &exit{code: exitError}
	case countFunc(previews, func(v preview) bool { return v.Failure != "" }) > 0:
		return &exit{code: exitFailed}
	case c.exitCode && countFunc(previews, func(v preview) bool { return len(v.Steps) > 0 }) > 0:
		return &exit{code: exitChanges}
	}
	return nil
}

func (c *planCommand) subjects(cmd *cobra.Command, args []string) ([]subject, error) {
	ways := []bool{len(args) == 1, len(c.files) > 0, c.all || c.selector != ""}
	if countFunc(ways, func(used bool) bool { return used }) != 1 {
		return nil, errors.New("say what to plan in one way: a cluster's name, --filename, or --selector or --all")
	}
	if len(args) == 1 {
		config, err := c.find(cmd.Context(), args[0])
		return []subject{{config: config}}, err
	}
	if len(c.files) > 0 {
		return c.subjectsOfFiles(cmd)
	}
	all, err := c.list(cmd.Context())
	subjects := make([]subject, len(all))
	for i, config := range all {
		subjects[i].config = config
	}
	return subjects, err
}

func (c *planCommand) subjectsOfFiles(cmd *cobra.Command) ([]subject, error) {
	entries, err := c.files.read(cmd)
	if err != nil {
		return nil, err
	}
	live, err := c.list(cmd.Context())
	if err != nil {
		return nil, err
	}
	subjects := make([]subject, len(entries))
	for i, entry := range entries {
		if c.scope() != "" && entry.Namespace != "" && entry.Namespace != c.scope() {
			return nil, fmt.Errorf("%s: the config is in namespace %s, but --namespace is %s", entry.Place, entry.Namespace, c.scope())
		}
		config, err := only(live, cmp.Or(entry.Name, entry.Spec.ClusterName), func(config *api.AKSClusterConfig) bool { return describes(&entry, config) })
		if err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Place, err)
		}
		if config == nil {
			credentials, _, _ := strings.Cut(entry.Spec.AzureCredentialSecret, ":")
			config = &api.AKSClusterConfig{}
			config.Namespace, config.Name = cmp.Or(entry.Namespace, c.scope(), credentials), cmp.Or(entry.Name, entry.Spec.ClusterName)
		}
		subjects[i] = subject{config: config, entry: &entry}
	}
	return subjects, nil
}

// describes reports whether an entry of a file is about a live config.
func describes(entry *specfile.Entry, config *api.AKSClusterConfig) bool {
	if entry.Namespace != "" && entry.Namespace != config.Namespace {
		return false
	}
	if entry.Name != "" {
		return entry.Name == config.Name
	}
	return strings.EqualFold(entry.Spec.ClusterName, config.Spec.ClusterName) && strings.EqualFold(entry.Spec.ResourceGroup, config.Spec.ResourceGroup)
}

// preview is what plan prints about a cluster.
type preview struct {
	clusterName
	// New says that a file's spec matches no live config.
	New   bool   `json:"new,omitempty"`
	Steps []step `json:"steps"`
	Hold  *hold  `json:"hold,omitempty"`

	Drift        []string `json:"drift,omitempty"`
	ForeignPools []string `json:"foreignPools,omitempty"`
	ForeignTags  []string `json:"foreignTags,omitempty"`

	// Failure is why a run would fail, and Error why it is not known what a run would do.
	Failure string `json:"failure,omitempty"`
	Error   string `json:"error,omitempty"`
}

// hold is why the held steps may not start.
type hold struct {
	Paused        bool `json:"paused,omitempty"`
	NeedsApproval bool `json:"needsApproval,omitempty"`
	// Hash is for approve --hash.
	Hash        string    `json:"hash,omitempty"`
	WindowOpens time.Time `json:"windowOpens,omitzero"`

	windowText string
}

func (c *planCommand) preview(ctx context.Context, s subject) preview {
	v := preview{clusterName: nameOf(s.config), New: s.config.UID == "", Steps: []step{}}
	// The record is opened first, so that one seeded from the live spec shows what the file drops.
	config, err := configs.Open(s.config.DeepCopy())
	var planned plan.Plan
	if err == nil {
		if s.entry != nil {
			annotations := policy.Controls(config.Annotations)
			maps.Copy(annotations, policy.Controls(s.entry.Annotations))
			config.Spec, config.Annotations, v.ClusterName = s.entry.Spec, annotations, s.entry.Spec.ClusterName
		}
		planned, err = c.plan(ctx, config)
	}
	if failure := plan.AsFailure(err); failure != nil {
		v.Failure = failure.Text
		return v
	} else if err != nil {
		v.Error = configs.Explain(err).Error()
		return v
	}
	v.Steps = plannedSteps(planned.Steps(), workflows.StepPending)
	if h := planned.Hold; h != nil {
		v.Steps = append(v.Steps, plannedSteps(h.Steps, stepHeld)...)
		v.Hold = &hold{Paused: h.Paused, NeedsApproval: h.Unapproved, Hash: h.Hash, WindowOpens: h.Opens, windowText: h.OpensText}
	}
	v.Drift, v.ForeignPools, v.ForeignTags = planned.Report.Drift, planned.Report.ForeignPools, planned.Report.ForeignTags
	return v
}

// plan returns what a run would do about a config now.
func (s *selection) plan(ctx context.Context, config *configs.Config) (plan.Plan, error) {
	ctx, cancel := context.WithTimeout(ctx, azureTimeout)
	defer cancel()
	result, err := s.Plan(ctx, config)
	return result.Plan, err
}

func (p *printer) preview(v *preview) {
	name := painted{v.title(), bold}
	if v.New {
		name.text += ", which has no config yet"
	}
	switch {
	case v.Error != "":
		p.line("%s: %s: %s", name, painted{"could not be planned", red}, v.Error)
	case v.Failure != "":
		p.line("%s: %s: %s", name, painted{"a run would fail", red}, v.Failure)
	case len(v.Steps) == 0:
		p.line("%s: no changes", name)
	default:
		p.line("%s: %s", name, count(len(v.Steps), "step"))
		p.checklist(v.Steps, false)
	}
	if h := v.Hold; h != nil {
		if h.Paused {
			p.line("  Held steps wait for aksflow resume %s", v.Name)
		}
		if h.NeedsApproval {
			p.line("  Held steps wait for aksflow approve %s (hash %s)", v.Name, h.Hash)
		}
		if h.windowText != "" {
			p.line("  Held steps wait for the maintenance window, which opens %s", h.windowText)
		}
	}
	for _, drift := range v.Drift {
		p.line("  Drift, left alone: %s", drift)
	}
	if len(v.ForeignPools) > 0 {
		p.line("  Foreign pools, left alone: %s", strings.Join(v.ForeignPools, ", "))
	}
	if len(v.ForeignTags) > 0 {
		p.line("  Foreign tags, left alone: %s", strings.Join(v.ForeignTags, ", "))
	}
}

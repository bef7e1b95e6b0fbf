package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/history"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/text"
)

type statusCommand struct {
	reporter
	watch bool
}

func newStatus(g *globals) *cobra.Command {
	s := &statusCommand{reporter: newReporter(g)}
	cmd := s.command(&cobra.Command{
		Use: "status [CLUSTER]", Args: cobra.MaximumNArgs(1),
		Short: "Show every cluster as a table, or one cluster's steps",
		Long: `Shows every cluster as a table, or one cluster with the steps of its last run.
CLUSTER is the name of a config or of its cluster in Azure. Only the steps need
Temporal; the rest is in Kubernetes. Versions, power and pools are as the watch
or a run last read them. For what Azure has now, use aksflow plan.

Watching one cluster ends when it has settled (exit code 0) or failed (3).`,
		Example: `  # Find what is stuck, and see why
  aksflow status --needs-person
  aksflow status shop-eu

  # Follow an update
  aksflow status shop-eu --watch

  # For a script
  aksflow status -l env=prod -o json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				return s.showCluster(cmd, args[0])
			}
			return s.showFleet(cmd)
		},
	})
	s.addFailedFlag(cmd)
	cmd.Flags().BoolVar(&s.needsPerson, "needs-person", false,
		"only clusters that have failed, or that wait for an approval, a resume or a start")
	cmd.Flags().BoolVarP(&s.watch, "watch", "w", false, "keep showing progress")
	return cmd
}

func (s *statusCommand) showCluster(cmd *cobra.Command, name string) error {
	ctx, p := cmd.Context(), newPrinter(cmd.OutOrStdout())
	config, err := s.find(ctx, name)
	if err != nil {
		return err
	}
	f := s.Follower(config, true)
	defer f.Close()
	if s.watch {
		last, err := s.watchCluster(ctx, f, p)
		return exitAfterFollowing(newPrinter(cmd.ErrOrStderr()), config, last, err)
	}
	details, err := f.Details(ctx, config)
	if err != nil {
		details.Note = "This may be out of date: " + err.Error()
	}
	if s.format != forPeople {
		return encode(p.out, s.format, details)
	}
	p.cluster(details)
	return nil
}

func (s *statusCommand) watchCluster(ctx context.Context, f *fleet.Follower, p *printer) (*fleet.Details, error) {
	switch {
	case s.format != forPeople:
		shown := printed{}
		return f.Follow(ctx, func(details *fleet.Details) error {
			if !shown.isNews(details.Names, details) {
				return nil
			}
			return encodeNext(p.out, s.format, details)
		})
	case p.terminal == nil:
		return f.Follow(ctx, (&progressLines{printer: p}).see)
	}
	return f.Follow(ctx, (&livePage{screen: screen{printer: p}}).see)
}

// livePage redraws a cluster's page on a terminal.
type livePage struct {
	screen
	link string
}

func (l *livePage) see(now *fleet.Details) error {
	if now.Ended() {
		l.erase()
		l.cluster(now)
		return nil
	}
	page, run := *now, history.Run{}
	if now.Run != nil {
		run = *now.Run
		if run.URL != l.link { // The link stays above the page, whose edge would cut it.
			l.erase()
			l.line("%s", painted{run.URL, faint})
		}
		l.link = run.URL
		run.URL = ""
		page.Run = &run
	}
	done := len(collect.Filter(run.Steps, func(s status.Step) bool { return s.State == status.StepDone }))
	l.draw(func(p *printer) { p.cluster(&page) }, done, len(run.Steps), "step")
	return nil
}

// cluster prints one cluster's page.
func (p *printer) cluster(s *fleet.Details) {
	p.line("Cluster:        %s", painted{s.ClusterName, bold})
	p.line("Config:         %s/%s", s.Namespace, s.Name)
	p.line("Phase:          %s", s.PhaseName())
	if s.Since.IsZero() {
		p.line("State:          %s", paintState(&s.Status))
	} else {
		p.line("State:          %s for %s", paintState(&s.Status), text.Elapsed(s.Since, time.Time{}))
	}
	field := func(label string, values ...string) { p.lines(fmt.Sprintf("%-15s %%s", label+":"), values...) }
	field("Paused for", s.PauseReason)
	field("In Azure", s.Unhealthy)
	field("Azure was", s.Reading.String())
	if s.KubernetesVersion != "" {
		field("Version", s.KubernetesVersion+", with nodes at "+strings.Join(s.NodeVersions, ", "))
		field("Power", string(s.Power))
		field("Stopped pools", strings.Join(s.StoppedPools, ", "))
		field("Pool", collect.Map(s.Pools, describePool)...)
	}
	field("Message", s.Message)
	field("Nodes", collect.Map(s.Rolls, status.DescribeRoll)...)
	field("Failure", s.Failure)
	field("Authors", status.Credits(s.Authors))
	if s.Held != nil {
		field("Held steps", text.Count(len(s.Held.Steps), "step")+", with the hash "+s.Held.Hash)
	}
	if s.NextTry.After(time.Now()) {
		field("Next try", "in "+text.Elapsed(time.Now(), s.NextTry))
	}
	field("Standard", collect.Map(s.Misses, fleet.Miss.String)...)
	field("Drift", s.Drift...)
	field("Note", s.Notes...)
	field("Foreign pools", strings.Join(s.ForeignPools, ", "))
	field("Foreign tags", strings.Join(s.ForeignTags, ", "))
	p.policies(s.Policies)
	p.window("Window:         ", s.Window)
	if s.Run != nil {
		field("Trigger", s.Run.Trigger)
		field("Web UI", s.Run.URL)
		if len(s.Run.Steps) > 0 {
			p.line("")
			p.checklist(s.Run.Steps, true)
		}
	}
	if s.Held != nil && (s.Run == nil || s.Run.Steps == nil) {
		p.line("")
		p.checklist(status.HeldSteps(&s.Held.Held), true)
	}
	if s.Note != "" {
		p.line("\n%s", painted{s.Note, yellow})
	}
}

func describePool(pool status.Pool) string {
	description := fmt.Sprintf("%s: %s, %s × %s, %s", pool.Name, pool.Mode, pool.Nodes(), pool.VMSize, pool.Version)
	if pool.Failed {
		description += ", failed"
	}
	return description
}

// policies prints a line for each source, with the policies that come from it.
func (p *printer) policies(inForce []policy.Choice) {
	label := "Policies:"
	for _, source := range []policy.Source{policy.FromConfig, policy.FromRancher, policy.FromFlag, policy.FromBuiltIn} {
		var settings []string
		for _, c := range inForce {
			if c.Source == source {
				settings = append(settings, strings.TrimPrefix(c.Annotation, api.AnnotationPrefix)+"="+c.Value)
			}
		}
		if settings != nil {
			p.line("%-15s %s (%s)", label, strings.Join(settings, ", "), source)
			label = ""
		}
	}
}

var outcomeColors = map[api.Outcome]color{
	api.OutcomeSettled: green, api.OutcomeRunning: cyan, api.OutcomeWaiting: yellow, status.Queued: yellow,
}

func paintOutcome(outcome api.Outcome) painted {
	if outcome.Failed() {
		return painted{string(outcome), red}
	}
	return painted{string(outcome), outcomeColors[outcome]}
}

func paintState(s *status.Status) painted {
	state := paintOutcome(s.State)
	if s.Paused {
		state.text += ",paused"
	}
	if s.Faulty() {
		state = painted{state.text + ",unhealthy", red}
	} else if s.Reading.Stale() {
		state = painted{state.text + ",stale", yellow}
	}
	return state
}

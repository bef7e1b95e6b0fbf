package cli

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/workflows"
)

// fleetInterval is longer than followInterval, since each look lists every config.
const fleetInterval = 2 * time.Second

type statusCommand struct {
	selection
	format format
	watch  bool
}

func newStatus(g *globals) *cobra.Command {
	s := &statusCommand{selection: selection{globals: g}}
	cmd := s.command(&cobra.Command{
		Use: "status [CLUSTER]", Args: cobra.MaximumNArgs(1),
		Short: "Show every cluster as a table, or one cluster's steps",
		Long: `Shows every cluster as a table, or one cluster with the steps of its last run.
CLUSTER is the name of a config or of its cluster in Azure. Only the steps need
Temporal; the rest is in Kubernetes.

Watching one cluster ends when it has settled (exit code 0) or failed (3).`,
		Example: `  # Find what is stuck, and see why
  aksflow status --failed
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
	s.addSelectorFlag(cmd)
	s.addFailedFlag(cmd)
	s.format.addFlag(cmd)
	cmd.Flags().BoolVarP(&s.watch, "watch", "w", false, "keep showing progress")
	return cmd
}

func (s *statusCommand) showCluster(cmd *cobra.Command, name string) error {
	ctx, p := cmd.Context(), newPrinter(cmd.OutOrStdout())
	config, err := s.find(ctx, name)
	if err != nil {
		return err
	}
	f := &follower{selection: &s.selection, config: config, withSteps: true}
	defer f.close()
	if s.watch {
		last, err := s.watchCluster(ctx, f, p)
		return f.conclude(newPrinter(cmd.ErrOrStderr()), last, err)
	}
	status, err := f.look(ctx, config)
	if err != nil {
		status.Note = "This may be out of date: " + err.Error()
	}
	if s.format != forPeople {
		return encode(p.out, s.format, status)
	}
	p.cluster(status)
	return nil
}

func (s *statusCommand) watchCluster(ctx context.Context, f *follower, p *printer) (*clusterStatus, error) {
	switch {
	case s.format != forPeople:
		var shown clusterStatus
		return f.follow(ctx, func(status *clusterStatus) error {
			if reflect.DeepEqual(*status, shown) {
				return nil
			}
			shown = *status
			return encodeNext(p.out, s.format, status)
		})
	case p.terminal == nil:
		return f.follow(ctx, (&journal{printer: p}).see)
	}
	return f.follow(ctx, (&livePage{screen: screen{printer: p}}).see)
}

// livePage redraws a cluster's page on a terminal.
type livePage struct {
	screen
	link string
}

func (l *livePage) see(status *clusterStatus) error {
	if status.ended() {
		l.erase()
		l.cluster(status)
		return nil
	}
	page, run := *status, runReport{}
	if status.Run != nil {
		// The link stays above the page, whose edge would cut it.
		if run = *status.Run; run.URL != l.link {
			l.erase()
			l.line("%s", painted{run.URL, faint})
		}
		l.link, run.URL, page.Run = run.URL, "", &run
	}
	done := countFunc(run.Steps, func(s step) bool { return s.State == workflows.StepDone })
	l.draw(func(p *printer) { p.cluster(&page) }, done, len(run.Steps), "step")
	return nil
}

func (s *statusCommand) readFleet(ctx context.Context) ([]clusterStatus, error) {
	all, err := s.list(ctx)
	fleet := make([]clusterStatus, len(all))
	for i, object := range all {
		fleet[i] = statusOf(object)
	}
	return fleet, err
}

// showsNamespaces spares the column where Rancher keeps every config in one namespace.
func (s *statusCommand) showsNamespaces(fleet []clusterStatus) bool {
	return s.allNamespaces || slices.ContainsFunc(fleet, func(c clusterStatus) bool { return c.Namespace != fleet[0].Namespace })
}

func (s *statusCommand) showFleet(cmd *cobra.Command) error {
	p := newPrinter(cmd.OutOrStdout())
	fleet, err := s.readFleet(cmd.Context())
	switch {
	case err != nil:
		return err
	case s.watch:
		return s.watchFleet(cmd, p)
	case s.format != forPeople:
		return encode(p.out, s.format, listOf(fleet))
	case len(fleet) == 0:
		s.sayNone(cmd)
	default:
		p.fleet(fleet, s.showsNamespaces(fleet), true)
	}
	return nil
}

func (s *statusCommand) watchFleet(cmd *cobra.Command, p *printer) error {
	live := &screen{printer: p}
	shown := map[clusterName]clusterStatus{}
	var outage bool
	return wait.PollUntilContextCancel(cmd.Context(), fleetInterval, true, func(ctx context.Context) (bool, error) {
		fleet, err := s.readFleet(ctx)
		if ctx.Err() != nil || isDenied(err) {
			return false, cmp.Or(ctx.Err(), err)
		}
		if err != nil && !outage {
			live.erase()
			newPrinter(cmd.ErrOrStderr()).line("Still trying: %s", err)
		}
		if outage = err != nil; outage {
			return false, nil
		}
		if p.terminal != nil && s.format == forPeople {
			s.drawFleet(live, fleet)
			return false, nil
		}
		return false, s.printChanges(p, fleet, shown)
	})
}

// drawFleet puts first what needs a look, since a fleet does not fit on a screen.
func (s *statusCommand) drawFleet(live *screen, fleet []clusterStatus) {
	const failed, busy, settled = 0, 1, 2
	urgency := func(c clusterStatus) int {
		switch {
		case c.State.Failed():
			return failed
		case c.State == api.OutcomeSettled:
			return settled
		}
		return busy
	}
	slices.SortStableFunc(fleet, func(a, b clusterStatus) int { return urgency(a) - urgency(b) })
	done := countFunc(fleet, func(c clusterStatus) bool { return urgency(c) == settled })
	live.draw(func(p *printer) { p.fleet(fleet, s.showsNamespaces(fleet), true) }, done, len(fleet), "cluster")
}

// printChanges prints the clusters that differ from what was last shown, as kubectl get --watch does.
func (s *statusCommand) printChanges(p *printer, fleet []clusterStatus, shown map[clusterName]clusterStatus) error {
	first := len(shown) == 0
	var changed []clusterStatus
	for _, c := range fleet {
		if !reflect.DeepEqual(c, shown[c.clusterName]) {
			changed, shown[c.clusterName] = append(changed, c), c
		}
	}
	if s.format == forPeople {
		if changed != nil {
			p.fleet(changed, s.showsNamespaces(fleet), first)
		}
		return nil
	}
	for _, c := range changed {
		if err := encodeNext(p.out, s.format, c); err != nil {
			return err
		}
	}
	return nil
}

func countFunc[T any](items []T, counts func(T) bool) (n int) {
	for _, item := range items {
		if counts(item) {
			n++
		}
	}
	return n
}

package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/status"
)

// fleetInterval is longer than fleet.FollowInterval, since each look lists every config.
const fleetInterval = 2 * time.Second

func (s *statusCommand) showFleet(cmd *cobra.Command) error {
	all, err := s.readFleet(cmd.Context())
	if err != nil {
		return err
	}
	if s.watch {
		return s.watchFleet(cmd, newPrinter(cmd.OutOrStdout()))
	}
	return report(cmd, &s.reporter, all, s.printFleet)
}

func (s *statusCommand) printFleet(p *printer, all []*fleet.Entry) {
	p.fleet(all, s.showsNamespaces(all), true)
}

func (s *statusCommand) readFleet(ctx context.Context) ([]*fleet.Entry, error) {
	if err := s.connect(); err != nil {
		return nil, err
	}
	return s.Choose(ctx, s.chosen())
}

// showsNamespaces spares the column where Rancher keeps every config in one namespace.
func (s *statusCommand) showsNamespaces(all []*fleet.Entry) bool {
	return s.allNamespaces || slices.ContainsFunc(all, func(c *fleet.Entry) bool {
		return c.Namespace != all[0].Namespace
	})
}

func (s *statusCommand) watchFleet(cmd *cobra.Command, p *printer) error {
	live := &screen{printer: p}
	shown := printed{}
	var outage bool
	return wait.PollUntilContextCancel(cmd.Context(), fleetInterval, true, func(ctx context.Context) (bool, error) {
		all, err := s.readFleet(ctx)
		if ctx.Err() != nil || fleet.IsDenied(err) {
			return false, cmp.Or(ctx.Err(), err)
		}
		if err != nil && !outage {
			live.erase()
			newPrinter(cmd.ErrOrStderr()).line("Still trying: %s", err)
		}
		outage = err != nil
		if outage {
			return false, nil
		}
		if p.terminal != nil && s.format == forPeople {
			s.drawFleet(live, all)
			return false, nil
		}
		return false, s.printChanges(p, all, shown)
	})
}

// drawFleet puts first what needs a look, since a fleet does not fit on a screen.
func (s *statusCommand) drawFleet(live *screen, all []*fleet.Entry) {
	slices.SortStableFunc(all, func(a, b *fleet.Entry) int { return a.Urgency() - b.Urgency() })
	done := len(collect.Filter(all, func(c *fleet.Entry) bool { return c.Group() == status.GroupSettled }))
	live.draw(func(p *printer) { s.printFleet(p, all) }, done, len(all), "cluster")
}

// printChanges prints the clusters that differ from what was last shown, as kubectl get --watch does.
func (s *statusCommand) printChanges(p *printer, all []*fleet.Entry, shown printed) error {
	first := len(shown) == 0
	changed := collect.Filter(all, func(c *fleet.Entry) bool {
		if s.format == forPeople {
			return shown.isNews(c.Names, timelessRow(&c.Status))
		}
		return shown.isNews(c.Names, c)
	})
	if s.format == forPeople {
		if len(changed) > 0 {
			p.fleet(changed, s.showsNamespaces(all), first)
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

// printed has the JSON of what a watch last printed of each cluster. A status also has parts that are never printed.
type printed map[status.Names]string

// isNews reports whether the cluster would be printed otherwise than last time, and takes it as printed.
func (p printed) isNews(cluster status.Names, value any) bool {
	last := p[cluster]
	data, _ := json.Marshal(value) // Printing it reports the error.
	p[cluster] = string(data)
	return p[cluster] != last
}

package cli

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/status"
)

// fleetInterval is longer than fleet.FollowInterval, since each look lists every config.
const fleetInterval = 2 * time.Second

func (s *statusCommand) showFleet(cmd *cobra.Command) error {
	p := newPrinter(cmd.OutOrStdout())
	all, err := s.readFleet(cmd.Context())
	switch {
	case err != nil:
		return err
	case s.watch:
		return s.watchFleet(cmd, p)
	case s.format != forPeople:
		return encode(p.out, s.format, listOf(all))
	case len(all) == 0:
		s.sayNone(cmd)
	default:
		p.fleet(all, s.showsNamespaces(all), true)
	}
	return nil
}

func (s *statusCommand) readFleet(ctx context.Context) ([]status.Status, error) {
	chosen, err := s.list(ctx)
	all := make([]status.Status, len(chosen))
	for i, object := range chosen {
		all[i] = configs.StatusOf(object)
	}
	return all, err
}

// showsNamespaces spares the column where Rancher keeps every config in one namespace.
func (s *statusCommand) showsNamespaces(all []status.Status) bool {
	return s.allNamespaces || slices.ContainsFunc(all, func(c status.Status) bool {
		return c.Namespace != all[0].Namespace
	})
}

func (s *statusCommand) watchFleet(cmd *cobra.Command, p *printer) error {
	live := &screen{printer: p}
	shown := map[status.Names]status.Status{}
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
		if outage = err != nil; outage {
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
func (s *statusCommand) drawFleet(live *screen, all []status.Status) {
	slices.SortStableFunc(all, func(a, b status.Status) int { return a.Urgency() - b.Urgency() })
	done := countFunc(all, func(c status.Status) bool { return c.Group() == status.GroupSettled })
	live.draw(func(p *printer) { p.fleet(all, s.showsNamespaces(all), true) }, done, len(all), "cluster")
}

// printChanges prints the clusters that differ from what was last shown, as kubectl get --watch does.
func (s *statusCommand) printChanges(p *printer, all []status.Status, shown map[status.Names]status.Status) error {
	first := len(shown) == 0
	var changed []status.Status
	for _, c := range all {
		if !reflect.DeepEqual(c, shown[c.Names]) {
			changed, shown[c.Names] = append(changed, c), c
		}
	}
	if s.format == forPeople {
		if changed != nil {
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

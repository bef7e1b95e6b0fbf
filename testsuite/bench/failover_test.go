//go:build bench

package bench

import (
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

// failover ends a worker that waits for many operations, and times the next one's first request for each.
func failover(t *testing.T, r *report) {
	const steps = 50
	f := newFleet(t)
	// A subscription each, so that a new worker's request for a token shows which step it has taken.
	clusters := f.add(steps, steps)
	spawn(t, f.Env, "starter", "Starter started")
	worker := spawn(t, f.Env, "worker", "Worker started")
	var holds []*emulator.Injection
	for _, c := range clusters {
		holds = append(holds, c.Hold(emulator.PutCluster, ""))
	}
	f.raiseVersions(clusters, 0)
	f.await(clusters, "upgrading", func(i int) bool { return holds[i].Hits() > 0 })

	for _, end := range []struct {
		name, target string
		signal       syscall.Signal
	}{{"SIGKILL", "15 s", syscall.SIGKILL}, {"SIGTERM", "3 s", syscall.SIGTERM}} {
		successor := spawn(t, f.Env, "worker", "Worker started")
		signalled := time.Now()
		worker.Stop(end.signal)
		var delays []time.Duration
		f.await(clusters, "taken over", func(i int) bool {
			journal := clusters[i].Sub.Journal()
			login := slices.IndexFunc(journal, func(e emulator.Entry) bool {
				return e.Kind == emulator.Token && e.Time.After(signalled)
			})
			if login >= 0 {
				delays = append(delays, journal[login].Time.Sub(signalled))
			}
			return login >= 0
		})
		r.add(goal{work: fmt.Sprintf("Another worker carries on %d steps after %s", steps, end.name), target: end.target},
			"%s to %s", seconds(slices.Min(delays)), seconds(slices.Max(delays)))
		worker = successor
	}
}

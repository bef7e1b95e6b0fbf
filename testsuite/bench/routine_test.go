//go:build bench

package bench

import (
	"slices"
	"testing"
	"time"

	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func reportChecks(r *report, sub *emulator.Subscription) {
	var shared, own int
	for _, entry := range sub.Journal() {
		if slices.Contains([]emulator.Kind{emulator.ListUsages, emulator.ListSizes, emulator.ListLocks}, entry.Kind) {
			shared++
		} else if entry.Kind == emulator.ListPermissions {
			own++
		}
	}
	r.add(goal{
		work: "  calls for the checks in one subscription", target: "10 shared",
	}, "%d shared, %d about one cluster", shared, own)
}

func versions(t *testing.T, r *report) {
	f := newFleet(t)
	clusters := f.add(200, 1)
	command := rig.Command(t, f.Environ(), "versions")
	began := time.Now()
	rig.Must(t, command.Run())
	requests, throttled := calls(clusters, began)
	r.add(goal{work: "aksflow versions on 200 clusters", target: "20 s"}, "%s, %d calls, %d throttled",
		seconds(time.Since(began)), requests, throttled)
}

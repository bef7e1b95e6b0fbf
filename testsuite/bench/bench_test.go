//go:build bench

package bench

import (
	"testing"
	"time"

	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

const operationTime = 20 * time.Second

func TestMain(m *testing.M) { rig.Main(m, 1) }

func TestBenchmark(t *testing.T) {
	r := &report{}
	defer r.print()
	for _, b := range []struct {
		name    string
		measure func(*testing.T, *report)
	}{
		{"edit", oneEdit},
		{"latency", latency},
		{"beside", besideAnUpgrade},
		{"previous", besidePrevious},
		{"failover", failover},
		{"twenty", upgrade{
			goal:     goal{work: "20 clusters at once", floor: "20 s", predecessor: "316 s", target: "26 s"},
			clusters: 20, subscriptions: 1,
		}.measure},
		{"neighbour", throttledNeighbour},
		{"hundreds", upgrade{
			goal: goal{
				work: "200 clusters at once, one subscription", floor: "20 s and the read limit", target: "45 s, no 429",
			},
			clusters: 200, subscriptions: 1,
		}.measure},
		{"burst", upgrade{
			goal: goal{
				work: "The same, with all edits sent in one instant", floor: "20 s and the read limit", target: "70 s, no 429",
			},
			clusters: 200, subscriptions: 1, instant: true,
		}.measure},
		{"checks", upgrade{
			goal: goal{
				work: "200 clusters at once, each scaled up after the checks", floor: "20 s and the limit on pool reads",
			},
			clusters: 200, subscriptions: 1, scale: true,
		}.measure},
		{"versions", versions},
		{"workers", upgrade{
			goal: goal{
				work: "The same with a starter and 3 workers", floor: "20 s and the read limit", target: "70 s, no 429",
			},
			clusters: 200, subscriptions: 1, workers: 3,
		}.measure},
		{"thousands", upgrade{
			goal:     goal{work: "2,000 clusters in 10 subscriptions", target: "180 s, under 400 MiB"},
			clusters: 2000, subscriptions: 10, spread: time.Minute,
		}.measure},
		{"bystanders", upgrade{
			goal:     goal{work: "200 clusters at once, of 10,000"},
			clusters: 200, subscriptions: 1, bystanders: 9800,
		}.measure},
		{"admission", admission},
		{
			"rollout",
			rollOut{
				goal{work: "A rollout of 200 in three stages, 20 at a time", target: "15% over"}, []int{20, 60, 120}, 20, 1,
			}.measure,
		},
		{"watch", watchAFleet},
		{"standards", judgeStandards},
		{"watched-upgrade", upgradeUnderWatch},
		{"plan", planAFolder},
		{"status", statusAlone},
		{"ten-thousand", tenThousand},
	} {
		t.Run(b.name, func(t *testing.T) { b.measure(t, r) })
	}
}

func slowAzure(s *emulator.Settings) { s.OperationTime, s.Throttle = operationTime, true }

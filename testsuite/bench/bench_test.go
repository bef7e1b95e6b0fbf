// Package bench measures aksflow as a real process, against an emulator that
// throttles as Azure documents and takes 20 s for every operation. It prints a
// table and asserts no speed.
package bench

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

const operationTime = 20 * time.Second

var (
	enabled = flag.Bool("bench.run", false, "run the benchmark, which takes a quarter of an hour")
	workers = flag.Int("bench.workers", 0, "run the fleets with a starter and this many workers, in place of one aksflow run")
)

func TestMain(m *testing.M) { rig.Main(m, 1) }

func TestBenchmark(t *testing.T) {
	if !*enabled {
		t.Skip("run it with make bench")
	}
	r := &report{}
	defer r.print()
	t.Run("edit", func(t *testing.T) { oneEdit(t, r) })
	t.Run("latency", func(t *testing.T) { latency(t, r) })
	t.Run("failover", func(t *testing.T) { failover(t, r) })
	t.Run("twenty", func(t *testing.T) { upgradeFleet(t, r, fleetSize{20, 1, 0, "26 s"}) })
	t.Run("hundreds", func(t *testing.T) { upgradeFleet(t, r, fleetSize{200, 1, 0, "70 s, no 429"}) })
	t.Run("thousands", func(t *testing.T) {
		upgradeFleet(t, r, fleetSize{2000, 10, time.Minute, "10 times 200's; under 400 MiB"})
	})
}

type report struct{ rows [][3]string }

func (r *report) add(work, target, format string, args ...any) {
	r.rows = append(r.rows, [3]string{work, fmt.Sprintf(format, args...), target})
}

func (r *report) print() {
	fmt.Printf("\n%s/%s, %d cores shared with Temporal, kube-apiserver, etcd and the emulator\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range slices.Insert(r.rows, 0, [3]string{"Work", "Measured", "Target"}) {
		fmt.Fprintln(table, strings.Join(row[:], "\t"))
	}
	_ = table.Flush() // It is standard output.
}

func seconds(d time.Duration) string {
	if d < 10*time.Second {
		return fmt.Sprintf("%.2f s", d.Seconds())
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

func median(all []time.Duration) time.Duration { return slices.Sorted(slices.Values(all))[len(all)/2] }

// operator is aksflow's processes.
type operator []*rig.Process

func startOperator(t *testing.T, e *rig.Env) operator {
	t.Helper()
	if *workers == 0 {
		p := rig.Spawn(t, e.Environ(), "run")
		p.WaitOutput("Worker started")
		p.WaitOutput("Starter started")
		return operator{p}
	}
	var o operator
	for range *workers {
		o = append(o, rig.Spawn(t, e.Environ(), "worker"))
		o[len(o)-1].WaitOutput("Worker started")
	}
	// Each must have counted the others before the load comes.
	for _, p := range o[:len(o)-1] {
		p.WaitOutput(fmt.Sprintf(`"workers":%d`, *workers))
	}
	starter := rig.Spawn(t, e.Environ(), "starter")
	starter.WaitOutput("Starter started")
	return append(o, starter)
}

// stop ends the processes and describes what they used between them.
func (o operator) stop() string {
	var cpu time.Duration
	var peak int64
	for _, p := range o {
		p.Stop(syscall.SIGTERM)
		state := p.Cmd.ProcessState
		cpu += state.UserTime() + state.SystemTime()
		peak += state.SysUsage().(*syscall.Rusage).Maxrss
	}
	if runtime.GOOS != "darwin" { // Which alone counts in bytes.
		peak <<= 10
	}
	return fmt.Sprintf("%s of CPU, %d MiB", seconds(cpu), peak>>20)
}

func slowAzure(s *emulator.Settings) { s.OperationTime, s.Throttle = operationTime, true }

// calls counts the requests since a time, and those among them that were throttled.
func calls(sub *emulator.Subscription, since time.Time) (all, throttled int) {
	for _, entry := range sub.Journal() {
		if entry.Time.After(since) {
			all++
			if entry.Status == http.StatusTooManyRequests {
				throttled++
			}
		}
	}
	return all, throttled
}

//go:build bench

package bench

import (
	"fmt"
	"os"
	"runtime"
	"text/tabwriter"
	"time"
)

// goal is some work, and the figures to hold its result against.
type goal struct {
	work, floor string
	// predecessor is aks-operator's commit 3508eeb, against a comparable emulator on 2 cores.
	predecessor string
	target      string
}

var (
	leavingActive = goal{work: "  edit to leaving active, worst", target: "5 s"}
	azureCalls    = goal{work: "  Azure calls per cluster"}
)

type row struct {
	goal
	measured string
}

type report struct {
	rows []row
	// The last measurements of these are kept as numbers, to compare two releases.
	toFirstWrite, cpuPerUpdate time.Duration
	readsPerUpdate             float64
}

func (r *report) add(g goal, format string, args ...any) {
	r.rows = append(r.rows, row{g, fmt.Sprintf(format, args...)})
}

func (r *report) print() {
	fmt.Printf("\n%s/%s, %d cores shared with Temporal, kube-apiserver, etcd and the emulator\n\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Work\tFloor\taks-operator\tTarget\tMeasured")
	for _, row := range r.rows {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", row.work, row.floor, row.predecessor, row.target, row.measured)
	}
	_ = table.Flush() // It is standard output.
}

func seconds(d time.Duration) string {
	if d < 10*time.Second {
		return fmt.Sprintf("%.2f s", d.Seconds())
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

//go:build bench

package bench

import (
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// meter tells what the processes have used since it was started. It reads /proc,
// because the peak memory that wait reports is at least that of the parent.
type meter struct {
	t       *testing.T
	aksflow operator
	before  map[string]time.Duration
}

func startMeter(t *testing.T, aksflow operator) meter { return meter{t, aksflow, cpuByProgram()} }

// cpuByProgram covers the whole machine, on which nothing else should run.
func cpuByProgram() map[string]time.Duration {
	used := map[string]time.Duration{}
	all, _ := procfs.AllProcs() // None but on Linux.
	for _, process := range all {
		if stat, err := process.Stat(); err == nil { // It may have ended.
			used[stat.Comm] += time.Duration(stat.CPUTime() * float64(time.Second))
		}
	}
	return used
}

func (m meter) report(r *report) {
	now := cpuByProgram()
	if len(now) == 0 {
		return
	}
	cpu := func(program string) time.Duration { return now[program] - m.before[program] }
	var peak uint64
	for _, p := range m.aksflow {
		process, err := procfs.NewProc(p.Cmd.Process.Pid)
		rig.Must(m.t, err)
		status, err := process.NewStatus()
		rig.Must(m.t, err)
		peak += status.VmHWM
	}
	r.add(goal{work: "  aksflow's peak memory"}, "%d MiB", peak>>20)
	r.add(goal{work: "  CPU"}, "aksflow %s, Temporal %s, Kubernetes %s", seconds(cpu("aksflow")), seconds(cpu("temporal")), seconds(cpu("kube-apiserver")+cpu("etcd")))
}

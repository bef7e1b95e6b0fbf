//go:build bench

package bench

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// meter tells what the processes have used since it was started. It reads /proc,
// because the peak memory that wait reports is at least that of the parent.
type meter struct {
	t        *testing.T
	aksflow  operator
	before   map[string]time.Duration
	env      *rig.Env
	requests map[string]float64
}

func startMeter(t *testing.T, env *rig.Env, aksflow operator) meter {
	requests := apiRequests(t, env)
	return meter{t, aksflow, cpuByProgram(), env, requests}
}

var requestCount = regexp.MustCompile(`(?m)^apiserver_request_total\{code="(\d+)".*resource="(` +
	`aksclusterconfigs|clusters|configmaps|events|leases|rollouts|secrets)".*verb="(\w+)".*\} (\S+)$`)

// apiRequests returns how often the API server has been asked each thing about aksflow's objects.
func apiRequests(t *testing.T, env *rig.Env) map[string]float64 {
	counts := map[string]float64{}
	for _, m := range requestCount.FindAllStringSubmatch(env.Paste(t, "kubectl get --raw /metrics"), -1) {
		n, err := strconv.ParseFloat(m[4], 64)
		rig.Must(t, err)
		counts[m[3]+" "+m[2]+strings.Replace(" "+m[1], " 200", "", 1)] += n
	}
	return counts
}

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

func (m meter) report(r *report, updates int) {
	now := cpuByProgram()
	if len(now) == 0 {
		return
	}
	cpu := func(program string) time.Duration { return now[program] - m.before[program] }
	r.add(goal{work: "  aksflow's peak memory"}, "%d MiB", m.peakMemory()>>20)
	r.add(goal{work: "  CPU"}, "aksflow %s, Temporal %s, Kubernetes %s",
		seconds(cpu("aksflow")), seconds(cpu("temporal")), seconds(cpu("kube-apiserver")+cpu("etcd")))
	r.cpuPerUpdate = (cpu("aksflow") + cpu("temporal") + cpu("kube-apiserver") + cpu("etcd")) / time.Duration(updates)
	r.add(goal{work: "  CPU for each update"}, "%d ms", r.cpuPerUpdate.Milliseconds())
	r.readsPerUpdate = 0
	requests := apiRequests(m.t, m.env)
	var each []string
	for _, kind := range slices.Sorted(maps.Keys(requests)) {
		n := (requests[kind] - m.requests[kind]) / float64(updates)
		if strings.HasPrefix(kind, "GET") || strings.HasPrefix(kind, "LIST") {
			r.readsPerUpdate += n
		}
		if n >= 0.1 {
			each = append(each, fmt.Sprintf("%.1f %s", n, kind))
		}
	}
	r.add(goal{work: "  requests to Kubernetes for each"}, "%s", strings.Join(each, ", "))
}

func (m meter) peakMemory() (peak uint64) {
	for _, p := range m.aksflow {
		process, err := procfs.NewProc(p.Cmd.Process.Pid)
		rig.Must(m.t, err)
		status, err := process.NewStatus()
		rig.Must(m.t, err)
		peak += status.VmHWM
	}
	return peak
}

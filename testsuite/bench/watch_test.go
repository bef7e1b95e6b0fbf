//go:build bench

package bench

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// period is shorter than the default only to save time. A period's work does not depend on its length.
const period = 40 * time.Second

func poolID(c *rig.Cluster, pool string) string {
	return c.Sub.ClusterID(c.Spec.ResourceGroup, c.Spec.ClusterName) + "/agentPools/" + pool
}

// watchAFleet measures a period in which only autoscalers move, and then one with 100 changes.
func watchAFleet(t *testing.T, r *report) {
	watchPeriod = period
	defer func() { watchPeriod = 0 }()
	f := newFleet(t)
	f.autoscales, f.standalone = true, true
	clusters := f.add(10_000, 50)
	for _, sub := range subscriptionsOf(clusters) {
		sub.Configure(func(s *emulator.Settings) { s.OperationTime = 0 })
	}
	began := time.Now()
	aksflow := startOperator(t, f.Env, 0)
	f.await(clusters, "read", func(i int) bool { return configs.StatusOf(clusters[i].Config()).KubernetesVersion != "" })
	r.add(goal{work: "The watch's first period, which writes each of 10,000 records"}, "%s", seconds(time.Since(began)))
	<-time.After(2 * period) // The next reads the configs that it has written.

	for _, c := range clusters {
		rig.Must(t, c.Sub.SetNodeCount(c.Spec.ResourceGroup, c.Spec.ClusterName, "np2", 5))
	}
	usage, began := startMeter(t, f.Env, aksflow), time.Now()
	<-time.After(period)
	cpu, requests := cpuByProgram()["aksflow"]-usage.before["aksflow"], apiRequests(t, f.Env)
	var writes, leases float64
	for kind, n := range requests {
		switch verb, resource, _ := strings.Cut(kind, " "); {
		case verb == "GET", verb == "LIST", verb == "WATCH":
		case strings.HasPrefix(resource, "leases"):
			leases += n - usage.requests[kind]
		default:
			writes += n - usage.requests[kind]
		}
	}
	pages, others := listCalls(clusters, began)
	r.add(goal{work: "A period of 10,000 in 50 subscriptions, all autoscaled", target: "15 s of CPU"}, "%s", seconds(cpu))
	r.add(goal{work: "  Azure calls", target: "only lists"}, "%d pages, %d others", pages, others)
	r.add(goal{work: "  writes to Kubernetes, with the API server's own Leases", target: "50 Leases"},
		"%.0f Leases, %.0f others, %d runs", leases, writes, aksflow.runsStarted())

	var changed []*rig.Cluster
	began = time.Now()
	for i := range 100 {
		c := clusters[i*97]
		_, err := c.Sub.Outside(http.MethodPut, poolID(c, "np1"), `{"properties":{"count":4}}`)
		rig.Must(t, err)
		changed = append(changed, c)
	}
	f.await(changed, "reported", func(i int) bool { return configs.StatusOf(changed[i].Config()).Drift != nil })
	r.add(goal{work: "  100 outside changes are reported", target: seconds(period + 30*time.Second)},
		"%s", seconds(time.Since(began)))
	r.add(goal{work: "  aksflow's peak memory", target: "500 MiB"}, "%d MiB", usage.peakMemory()>>20)
}

func listCalls(clusters []*rig.Cluster, since time.Time) (pages, others int) {
	for _, sub := range subscriptionsOf(clusters) {
		for _, entry := range sub.Journal() {
			if entry.Time.After(since) && entry.Kind == emulator.ListClusters {
				pages++
			}
		}
	}
	all, _ := calls(clusters, since)
	return pages, all - pages
}

// upgradeUnderWatch has the watch look 30 times as often as by default, or no look would fall in the upgrade.
func upgradeUnderWatch(t *testing.T, r *report) {
	defer func() { watchPeriod = 0 }()
	var took []time.Duration
	for _, watchPeriod = range []time.Duration{0, 10 * time.Second} {
		t.Run(watchPeriod.String(), func(t *testing.T) {
			f := newFleet(t)
			clusters := f.add(200, 1)
			startOperator(t, f.Env, 0)
			<-time.After(5 * idleTime)
			one, _ := f.raiseVersions(clusters, 0).awaitSettled()
			took = append(took, one)
		})
	}
	r.add(goal{work: "200 clusters at once, with the watch on", target: "1.05 times without"},
		"%s, which is %.2f times %s", seconds(took[1]), took[1].Seconds()/took[0].Seconds(), seconds(took[0]))
}

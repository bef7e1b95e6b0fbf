//go:build bench

package bench

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// idleTime is the least time for which a settled fleet is watched after a restart.
const idleTime = 3 * time.Second

// upgrade raises the control plane version of many clusters.
type upgrade struct {
	goal
	clusters, subscriptions int
	// spread is the time over which the edits are made.
	spread time.Duration
	// instant sends every edit at the same moment.
	instant bool
	// scale adds a node to a pool instead.
	scale bool
	// bystanders are further clusters, which stay as they are.
	bystanders int
	// workers is zero for one aksflow run.
	workers int
}

func (u upgrade) measure(t *testing.T, r *report) {
	f := newFleet(t)
	clusters := f.add(u.clusters, u.subscriptions)
	all := slices.Concat(clusters, f.add(u.bystanders, 49))
	restarted := time.Now()
	aksflow := startOperator(t, f.Env, u.workers)
	quiet := idleTime + time.Duration(len(all))*10*time.Millisecond
	<-time.After(quiet)
	idleCalls, _ := calls(all, restarted)
	idleRuns := aksflow.runsStarted()

	if u.instant {
		f.width = u.clusters
	}
	f.scales = u.scale
	usage := startMeter(t, f.Env, aksflow)
	w := f.raiseVersions(clusters, u.spread)
	took, worstLeave := w.awaitSettled()
	requests, throttled := calls(all, w.began)
	r.add(u.goal, "%s, %d throttled; edited in %s", seconds(took), throttled, seconds(w.editing))
	r.add(leavingActive, "%s", seconds(worstLeave))
	r.add(azureCalls, "%.1f", float64(requests)/float64(u.clusters))
	reportChecks(r, clusters[0].Sub)
	usage.report(r, u.clusters)
	r.add(goal{
		work: "  all settled, for " + seconds(quiet) + " after a restart", floor: "0", target: "no call, no run",
	}, "%d Azure calls, %d runs", idleCalls, idleRuns)
}

// throttledNeighbour upgrades 20 clusters while 200 wait for a subscription whose limits something else has used up.
func throttledNeighbour(t *testing.T, r *report) {
	f := newFleet(t)
	starved, free := f.add(200, 1), f.add(20, 1)
	throttling := starved[0].Sub.Inject(emulator.Fault{
		Effect: emulator.Refuse, Status: http.StatusTooManyRequests, Code: "SubscriptionRequestsThrottled",
		RetryAfter: 10 * time.Second,
	})
	startOperator(t, f.Env, 0)
	waiting := f.raiseVersions(starved, 0)
	f.await(starved, "being planned", func(i int) bool { return attemptOf(t, starved[i]).ID != "" })

	took, worstLeave := f.raiseVersions(free, 0).awaitSettled()
	r.add(goal{
		work: "The same, beside 200 in a throttled subscription", floor: "20 s", target: "26 s",
	}, "%s", seconds(took))
	r.add(leavingActive, "%s", seconds(worstLeave))

	lifted := time.Since(waiting.began)
	throttling.Remove()
	took, _ = waiting.awaitSettled()
	r.add(goal{work: "  those 200, once it ends"}, "%s, after %d throttled in %s",
		seconds(took-lifted), throttling.Hits(), seconds(lifted))
}

// wave is one edit of many clusters.
type wave struct {
	*fleet
	clusters []*rig.Cluster
	clocks   []*stopwatch
	began    time.Time
	editing  time.Duration
}

func (f *fleet) raiseVersions(clusters []*rig.Cluster, spread time.Duration) *wave {
	w := &wave{fleet: f, clusters: clusters}
	for _, c := range clusters {
		if f.scales {
			rig.Pool(&c.Spec, "np2").Count = new(int64(3))
		} else {
			c.Spec.KubernetesVersion = "1.30.0"
		}
		w.clocks = append(w.clocks, watch(c))
	}
	w.began = time.Now()
	f.each(len(clusters), func(ctx context.Context, i int) error {
		<-time.After(time.Until(w.began.Add(spread * time.Duration(i) / time.Duration(len(clusters)))))
		spec, err := json.Marshal(clusters[i].Spec)
		if !f.standalone { // People save in Rancher, which passes the spec on.
			management := rancherCluster("management.cattle.io/v3", "", clusters[i].Name)
			err = errors.Join(err, f.Kube.Patch(ctx, management, mergePatch(`{"spec":{"aksConfig":%s}}`, spec)))
		}
		return errors.Join(err, f.Kube.Patch(ctx, configOf(clusters[i]), mergePatch(`{"spec":%s}`, spec)))
	})
	w.editing = time.Since(w.began)
	return w
}

// awaitSettled returns the time from the first edit to the last cluster's return
// to active, and the longest that any stayed active after its edit.
func (w *wave) awaitSettled() (took, worstLeave time.Duration) {
	w.await(w.clusters, "upgraded", func(i int) bool {
		_, _, settled := w.clocks[i].read()
		return !settled.IsZero()
	})
	for i, c := range w.clusters {
		edited, left, settled := w.clocks[i].read()
		took, worstLeave = max(took, settled.Sub(w.began)), max(worstLeave, left.Sub(edited))
		if sandbox.Unmet(c.Spec, c.Sub) != nil {
			w.t.Errorf("%s is active and not upgraded", c.Name)
		}
	}
	return took, worstLeave
}

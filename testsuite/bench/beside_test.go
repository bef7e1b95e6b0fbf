//go:build bench

package bench

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// besideAnUpgrade measures a scale-up during another pool's upgrade, and what counting a pool's nodes costs.
func besideAnUpgrade(t *testing.T, r *report) {
	c := largePool(t, true)
	idle := timeScaleUps(t, c)
	held := c.Hold(emulator.PutPool, "np2")
	c.Edit(func(spec *api.Spec) { rig.Pool(spec, "np2").OrchestratorVersion = "1.30.6" })
	c.WaitHit(held)
	busy := timeScaleUps(t, c)
	held.Remove()
	c.WaitSettled()
	r.add(goal{work: "A scale-up to its write during another pool's upgrade, median of 25", target: "1.2 times idle"},
		"%s, which is %.2f times %s", busy.Round(time.Millisecond), busy.Seconds()/idle.Seconds(),
		idle.Round(time.Millisecond))

	writes, requests := measureRoll(largePool(t, true))
	plainWrites, plainRequests := measureRoll(largePool(t, false))
	r.add(goal{work: "Writes of the config in a roll of 30 nodes", target: "at most 30 more"},
		"%d with progress by node, %d without", writes, plainWrites)
	r.add(goal{work: "  Azure calls", target: "no more"}, "%d with it, %d without", requests, plainRequests)
}

// largePool returns a cluster with 30 nodes in np2, whose control plane is ahead.
func largePool(t *testing.T, keepsNodes bool) *rig.Cluster {
	t.Helper()
	options := rig.Rancher215.Options()
	options.Rancher.KeepsNodes = keepsNodes
	e := rig.Isolated(t, options)
	startOperator(t, e, 0)
	c := e.ActiveCluster(t, rig.Created, func(c *rig.Cluster) { rig.Pool(&c.Spec, "np2").Count = new(int64(30)) })
	c.Edit(func(spec *api.Spec) { spec.KubernetesVersion = "1.30.6" })
	c.WaitSettled()
	return c
}

func measureRoll(c *rig.Cluster) (writes int64, requests int) {
	c.Sub.Configure(slowAzure)
	var versions atomic.Int64
	began := time.Now()
	c.Observe(func(*api.AKSClusterConfig) { versions.Add(1) })
	c.Edit(func(spec *api.Spec) { rig.Pool(spec, "np2").OrchestratorVersion = "1.30.6" })
	c.WaitSettled()
	requests, _ = calls([]*rig.Cluster{c}, began)
	return versions.Load(), requests
}

// timeScaleUps returns the median time from an edit's arrival on the config to its write.
func timeScaleUps(t *testing.T, c *rig.Cluster) time.Duration {
	t.Helper()
	var arrived atomic.Pointer[time.Time]
	var generation int64
	c.Observe(func(config *api.AKSClusterConfig) {
		if config.Generation != generation {
			generation = config.Generation
			arrived.Store(new(time.Now()))
		}
	})
	var times []time.Duration
	for range 25 {
		count := *rig.Pool(&c.Spec, "np1").Count + 1
		c.Edit(func(spec *api.Spec) { rig.Pool(spec, "np1").Count = &count })
		rig.Eventually(t, func() error {
			said := configs.StatusOf(c.Config())
			done := int64(c.AzurePool("np1").Count) == count && said.State != status.Queued &&
				!strings.Contains(said.Message, "[np1]")
			return rig.Unless(done, "the scale-up has not ended: %s", said.Message)
		})
		writes := c.Sub.Writes()
		times = append(times, writes[len(writes)-1].Time.Sub(*arrived.Load()))
		<-time.After(300 * time.Millisecond) // What follows one edit must not count towards the next.
	}
	return median(times)
}

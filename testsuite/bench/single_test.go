package bench

import (
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"go.temporal.io/api/enums/v1"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
	"github.com/aksflow/aksflow/workflows"
)

// stopwatch times a config's last edit, as a watch sees it.
type stopwatch struct {
	mu                    sync.Mutex
	generation            int64
	edited, left, settled time.Time
}

func watch(c *rig.Cluster) *stopwatch {
	s := &stopwatch{generation: c.Config().Generation}
	c.Observe(func(config *api.AKSClusterConfig) {
		s.mu.Lock()
		defer s.mu.Unlock()
		switch active := config.Status.Phase == api.PhaseActive; {
		case config.Generation > s.generation:
			s.generation, s.edited, s.left, s.settled = config.Generation, time.Now(), time.Time{}, time.Time{}
		case !active && s.left.IsZero():
			s.left = time.Now()
		case active && !s.left.IsZero() && s.settled.IsZero():
			s.settled = time.Now()
		}
	})
	return s
}

func (s *stopwatch) read() (edited, left, settled time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.edited, s.left, s.settled
}

func oneEdit(t *testing.T, r *report) {
	e := rig.Private(t, rig.Rancher215.Options())
	aksflow := startOperator(t, e)
	c := e.ActiveCluster(t, func(c *rig.Cluster) { c.Spec.NodePools = append(c.Spec.NodePools, sandbox.Pool("np3", 1)) })
	c.Sub.Configure(slowAzure)
	clock := watch(c)
	c.Edit(func(spec *api.Spec) {
		spec.HTTPApplicationRouting, spec.KubernetesVersion = new(true), "1.30.0"
		spec.NodePools = []api.NodePool{spec.NodePools[0], sandbox.Pool("np4", 1), sandbox.Pool("np5", 1), sandbox.Pool("np6", 1)}
	})
	c.WaitSettled()
	edited, left, settled := clock.read()
	all, _ := calls(c.Sub, edited)
	r.add("One edit: routing, upgrade, add 3 pools, delete 2", "86 s", "%s", seconds(settled.Sub(edited)))
	r.add("  edit to leaving active", "5 s", "%s", seconds(left.Sub(edited)))
	r.add("  cost", "", "%d Azure calls, %s", all, aksflow.stop())
}

func latency(t *testing.T, r *report) {
	e := rig.Private(t, rig.Rancher215.Options())
	startOperator(t, e)
	c := e.ActiveCluster(t)
	clock := watch(c)
	shown := make(chan time.Time, 1)
	var last string
	stop, err := e.Rancher.WatchManagement(c.Name, func(view standin.ManagementView) {
		if view.Message != last && strings.Contains(view.Message, "update node pool") {
			shown <- time.Now()
		}
		last = view.Message
	})
	rig.Must(t, err)
	defer stop()

	var toWrite, toMessage []time.Duration
	var runID string
	for count := range int64(15) {
		// Only the last edit waits for Azure, to show that the history does not grow with that.
		if count == 14 {
			c.Sub.Configure(slowAzure)
		}
		c.Edit(func(spec *api.Spec) { rig.Pool(spec, "np2").Count = new(count + 3) })
		runID = c.WaitSettled().Record.Attempt.RunID
		c.WaitApplied()
		var progress workflows.Progress
		rig.Must(t, c.Query(workflows.QueryProgress, &progress))
		edited, _, _ := clock.read()
		writes := c.Sub.Writes()
		toWrite = append(toWrite, writes[len(writes)-1].Time.Sub(edited))
		toMessage = append(toMessage, (<-shown).Sub(progress.Steps[0].Started))
	}
	r.add("Edit to first Azure write, median of 15", "0.25 s", "%s", seconds(median(toWrite)))
	r.add("A step's start to its message in Rancher, worst of 15", "0.5 s", "%s", seconds(slices.Max(toMessage)))

	var events int
	for history := e.Temporal.Client.GetWorkflowHistory(t.Context(), c.WorkflowID(), runID, true, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); history.HasNext(); events++ {
		_, err := history.Next()
		rig.Must(t, err)
	}
	r.add("Temporal history events, one-step update", "60", "%d", events)
}

// failover times the gap in a step's polls of Azure when its worker goes.
func failover(t *testing.T, r *report) {
	e := rig.Private(t, rig.Plain.Options())
	rig.Spawn(t, e.Environ(), "starter")
	worker := rig.Spawn(t, e.Environ(), "worker")
	c := e.ActiveCluster(t)
	hold := c.Hold(emulator.PutCluster, "")
	c.Edit(func(spec *api.Spec) { spec.KubernetesVersion = "1.30.0" })
	c.WaitHit(hold)
	for _, end := range []struct {
		name, target string
		signal       syscall.Signal
	}{{"SIGKILL", "15 s", syscall.SIGKILL}, {"SIGTERM", "3 s", syscall.SIGTERM}} {
		successor := rig.Spawn(t, e.Environ(), "worker")
		successor.WaitOutput("Worker started")
		signalled := time.Now()
		worker.Stop(end.signal)
		// A new worker's first request is for a token.
		rig.Eventually(t, func() error {
			i := slices.IndexFunc(c.Sub.Journal(), func(e emulator.Entry) bool { return e.Kind == emulator.Token && e.Time.After(signalled) })
			if i >= 0 {
				r.add("Another worker carries on after "+end.name, end.target, "%s", seconds(c.Sub.Journal()[i].Time.Sub(signalled)))
			}
			return rig.Unless(i >= 0, "no worker has taken over")
		})
		worker = successor
	}
}

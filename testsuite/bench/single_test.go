//go:build bench

package bench

import (
	"slices"
	"strings"
	"testing"
	"time"

	"go.temporal.io/api/enums/v1"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func oneEdit(t *testing.T, r *report) {
	e := rig.Isolated(t, rig.Rancher215.Options())
	aksflow := startOperator(t, e, 0)
	c := e.ActiveCluster(t, rig.Created, func(c *rig.Cluster) {
		c.Spec.NodePools = append(c.Spec.NodePools, sandbox.Pool("np3", 1))
	})
	c.Sub.Configure(slowAzure)
	clock, usage := watch(c), startMeter(t, c.Env, aksflow)
	c.Edit(func(spec *api.Spec) {
		spec.HTTPApplicationRouting, spec.KubernetesVersion = new(true), "1.30.0"
		spec.NodePools = []api.NodePool{
			spec.NodePools[0], sandbox.Pool("np4", 1), sandbox.Pool("np5", 1), sandbox.Pool("np6", 1),
		}
	})
	c.WaitSettled()
	edited, left, settled := clock.read()
	all, _ := calls([]*rig.Cluster{c}, edited)
	r.add(goal{
		work: "One edit: routing, upgrade, add 3 pools, delete 2", floor: "80 s", predecessor: "181 s", target: "86 s",
	}, "%s", seconds(settled.Sub(edited)))
	r.add(leavingActive, "%s", seconds(left.Sub(edited)))
	r.add(azureCalls, "%d", all)
	usage.report(r, 1)
}

func latency(t *testing.T, r *report) {
	e := rig.Isolated(t, rig.Rancher215.Options())
	startOperator(t, e, 0)
	c := e.ActiveCluster(t, rig.Created)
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
		var progress run.Progress
		rig.Must(t, c.Query(run.QueryProgress, &progress))
		edited, _, _ := clock.read()
		writes := c.Sub.Writes()
		toWrite = append(toWrite, writes[len(writes)-1].Time.Sub(edited))
		toMessage = append(toMessage, (<-shown).Sub(progress.Steps[0].Started))
	}
	r.toFirstWrite = median(toWrite)
	r.add(goal{
		work: "Edit to first Azure write, median of 15", predecessor: "0.06 s", target: "0.10 s",
	}, "%s", seconds(median(toWrite)))
	r.add(goal{
		work: "A step's start to its message in Rancher, worst of 15", predecessor: "never", target: "0.5 s",
	}, "%s", seconds(slices.Max(toMessage)))

	var events int
	for history := e.Temporal.Client.GetWorkflowHistory(t.Context(), c.WorkflowID(), runID, true,
		enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); history.HasNext(); events++ {
		_, err := history.Next()
		rig.Must(t, err)
	}
	r.add(goal{work: "Temporal history events, one-step update", target: "60"}, "%d", events)
}

func median(all []time.Duration) time.Duration { return slices.Sorted(slices.Values(all))[len(all)/2] }

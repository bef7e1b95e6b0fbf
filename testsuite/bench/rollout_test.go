//go:build bench

package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// rollOut adds an authorized IP range, which is an edit of the spec and one operation, in stages of these sizes.
type rollOut struct {
	goal
	sizes                   []int
	parallel, subscriptions int
}

func (b rollOut) measure(t *testing.T, r *report) {
	f := newFleet(t)
	b.measureOn(f, b.add(f), r)
}

// add returns the members, labelled for their stages.
func (b rollOut) add(f *fleet) (clusters []*rig.Cluster) {
	f.standalone = true
	var stages []string
	for i, size := range b.sizes {
		stages = append(stages, slices.Repeat([]string{stageName(i)}, size)...)
	}
	f.labels = func(i int) map[string]string { return map[string]string{"stage": stages[i]} }
	return f.add(len(stages), b.subscriptions)
}

func stageName(i int) string { return fmt.Sprint("stage-", i) }

func (b rollOut) measureOn(f *fleet, clusters []*rig.Cluster, r *report) {
	t := f.t
	spec := v1alpha1.RolloutSpec{
		Change: &v1alpha1.Change{IPRanges: v1alpha1.IPRangeChange{Add: []string{"192.0.2.0/24"}}},
	}
	var waves int
	for i, size := range b.sizes {
		waves += (size + b.parallel - 1) / b.parallel
		spec.Stages = append(spec.Stages, v1alpha1.Stage{
			Name: stageName(i), Selector: rig.Selecting("stage", stageName(i)), MaxParallel: new(intstr.FromInt(b.parallel)),
		})
	}
	w := &wave{fleet: f, clusters: clusters}
	for _, c := range clusters {
		c.Spec.AuthorizedIPRanges, w.clocks = spec.Change.IPRanges.Add, append(w.clocks, watch(c))
	}
	usage := startMeter(t, f.Env, startOperator(t, f.Env, 0))
	w.began = time.Now()
	f.StartRollout(t, "q1", spec)
	var largest int
	rig.Must(t, wait.PollUntilContextTimeout(t.Context(), time.Duration(max(len(clusters)/2, 500))*time.Millisecond,
		time.Hour, false, func(context.Context) (bool, error) {
			now := f.Rollout(t, "q1")
			object, err := json.Marshal(now)
			largest = max(largest, len(object))
			return now.Status.Phase.Ended(),
				errors.Join(err, rig.Unless(now.Status.Phase != v1alpha1.Halted, "%s", now.Status.Message))
		}))
	took, floor := time.Since(w.began), time.Duration(waves)*operationTime
	requests, throttled := calls(clusters, w.began)
	b.floor = seconds(floor)
	r.add(b.goal, "%s, %.0f%% over; %.1f calls per cluster, %d throttled",
		seconds(took), 100*(took-floor).Seconds()/floor.Seconds(), float64(requests)/float64(len(clusters)), throttled)
	r.add(goal{work: "  the rollout's object at its largest", target: "under 1.5 MiB"}, "%d KiB", largest>>10)
	usage.report(r, len(clusters))
	_, worstLeave := w.awaitSettled()
	r.add(leavingActive, "%s", seconds(worstLeave))
}

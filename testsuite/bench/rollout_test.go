//go:build bench

package bench

import (
	"context"
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// rollOut changes the tier, which is one operation, in stages of these sizes.
type rollOut struct {
	goal
	sizes                   []int
	parallel, subscriptions int
}

func (b rollOut) measure(t *testing.T, r *report) {
	f := newFleet(t)
	f.standalone = true
	spec := v1alpha1.RolloutSpec{Change: &v1alpha1.Change{Settings: &runtime.RawExtension{Raw: []byte(`{"cluster":{"sku":{"tier":"Standard"}}}`)}}}
	var total, waves int
	for _, size := range b.sizes {
		total, waves = total+size, waves+(size+b.parallel-1)/b.parallel
	}
	clusters := f.add(total, b.subscriptions)
	left := clusters
	for i, size := range b.sizes {
		name := fmt.Sprint("stage-", i)
		f.each(size, func(ctx context.Context, i int) error {
			return f.Kube.Patch(ctx, configOf(left[i]), mergePatch(`{"metadata":{"labels":{"stage":%q}}}`, name))
		})
		left = left[size:]
		spec.Stages = append(spec.Stages, v1alpha1.Stage{Name: name, Selector: rig.Selecting("stage", name), MaxParallel: new(intstr.FromInt(b.parallel))})
	}
	usage := startMeter(t, f.Env, startOperator(t, f.Env, 0))
	began := time.Now()
	f.StartRollout(t, "q1", spec)
	rig.Must(t, wait.PollUntilContextTimeout(t.Context(), time.Duration(max(total/2, 500))*time.Millisecond, time.Hour, false, func(context.Context) (bool, error) {
		status := f.Rollout(t, "q1").Status
		return status.Phase.Ended(), rig.Unless(status.Phase != v1alpha1.Halted, "%s", status.Message)
	}))
	took, floor := time.Since(began), time.Duration(waves)*operationTime
	requests, throttled := calls(clusters, began)
	b.floor = seconds(floor)
	r.add(b.goal, "%s, %.0f%% over; %.1f calls per cluster, %d throttled", seconds(took), 100*(took-floor).Seconds()/floor.Seconds(), float64(requests)/float64(total), throttled)
	usage.report(r, total)
}

package metrics_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/metrics"
)

func TestTheFleetsGaugesShowOnlyTheLastCount(t *testing.T) {
	t.Parallel()
	metrics.SetFleet([]metrics.Cluster{
		{Namespace: "ns", Name: "gone", State: api.OutcomeRefused, Since: time.Unix(50, 0)},
	})
	metrics.SetFleet([]metrics.Cluster{
		{Namespace: "ns", Name: "quiet", State: api.OutcomeSettled, Since: time.Unix(60, 0)},
		{Namespace: "ns", Name: "c-1", ClusterName: "busy", State: api.OutcomeRunning, Since: time.Unix(70, 0)},
		{Namespace: "ns", Name: "c-3", ClusterName: "held", State: api.OutcomeWaiting, DeletionHeld: true},
		{Namespace: "ns", Name: "c-2", ClusterName: "new", State: api.OutcomeRunning},
	})

	families, err := metrics.Registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, family := range families {
		if !strings.HasPrefix(family.GetName(), "aksflow_cluster") {
			continue
		}
		for _, series := range family.GetMetric() {
			got = append(got, fmt.Sprintf("%s=%v", series.GetLabel()[0].GetValue(), series.GetGauge().GetValue()))
		}
	}
	want := []string{
		"busy=0", "held=1", "new=0",
		"busy=70", "held=0", "new=0",
		"blocked=0", "refused=0", "running=2", "settled=1", "stopped=0", "waiting=1",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the gauges differ (-want +got):\n%s", diff)
	}
}

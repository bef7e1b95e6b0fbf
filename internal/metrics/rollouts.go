package metrics

import (
	"cmp"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/aksflow/aksflow/api/v1alpha1"
)

var (
	rolloutPhase = prometheus.NewDesc("aksflow_rollout_phase", "1 for the phase that each rollout is in.",
		[]string{"rollout_namespace", "rollout", "phase"}, nil)
	rollouts atomic.Pointer[[]v1alpha1.Rollout]
)

func init() { Registry.MustRegister(prometheus.CollectorFunc(collectRollouts)) }

// SetRollouts replaces the gauges of the rollouts.
func SetRollouts(all []v1alpha1.Rollout) { rollouts.Store(&all) }

func collectRollouts(out chan<- prometheus.Metric) {
	for _, r := range *cmp.Or(rollouts.Load(), &[]v1alpha1.Rollout{}) {
		phase := string(r.Status.Phase)
		out <- prometheus.MustNewConstMetric(rolloutPhase, prometheus.GaugeValue, 1, r.Namespace, r.Name, phase)
	}
}

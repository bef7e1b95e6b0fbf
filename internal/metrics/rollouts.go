package metrics

import (
	"cmp"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
)

var (
	rolloutPhase = prometheus.NewDesc("aksflow_rollout_phase", "1 for the phase that each rollout is in.",
		[]string{"rollout_namespace", "rollout", "phase"}, nil)
	rollouts atomic.Pointer[[]Rollout]
)

func init() { Registry.MustRegister(prometheus.CollectorFunc(collectRollouts)) }

// Rollout is the state of one rollout.
type Rollout struct{ Namespace, Name, Phase string }

// SetRollouts replaces the gauges of the rollouts.
func SetRollouts(all []Rollout) { rollouts.Store(&all) }

func collectRollouts(out chan<- prometheus.Metric) {
	for _, r := range *cmp.Or(rollouts.Load(), &[]Rollout{}) {
		out <- prometheus.MustNewConstMetric(rolloutPhase, prometheus.GaugeValue, 1, r.Namespace, r.Name, r.Phase)
	}
}

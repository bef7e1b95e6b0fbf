package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/aksflow/aksflow/api"
)

var (
	clusters = factory.NewGaugeVec(prometheus.GaugeOpts{
		Name: "aksflow_clusters", Help: "Clusters by the outcome of their last run.",
	}, []string{"state"})
	// Only for unsettled clusters, so that a quiet fleet of any size has few series.
	unsettled = factory.NewGaugeVec(prometheus.GaugeOpts{
		Name: "aksflow_cluster_unsettled_since_seconds", Help: "Unix time at which an unsettled cluster's current step, wait or failure began.",
	}, []string{"config_namespace", "config", "state"})
)

// Cluster is the state of one config.
type Cluster struct {
	Namespace, Name string
	State           api.Outcome
	// Since is zero if the state has no known beginning.
	Since time.Time
}

// SetFleet replaces the gauges of the fleet.
func SetFleet(fleet []Cluster) {
	counts := map[api.Outcome]float64{
		api.OutcomeSettled: 0, api.OutcomeRunning: 0, api.OutcomeWaiting: 0, api.OutcomeBlocked: 0, api.OutcomeRefused: 0, api.OutcomeStopped: 0,
	}
	unsettled.Reset()
	for _, c := range fleet {
		counts[c.State]++
		if c.State != api.OutcomeSettled && !c.Since.IsZero() {
			unsettled.WithLabelValues(c.Namespace, c.Name, string(c.State)).Set(float64(c.Since.Unix()))
		}
	}
	for state, n := range counts {
		clusters.WithLabelValues(string(state)).Set(n)
	}
}

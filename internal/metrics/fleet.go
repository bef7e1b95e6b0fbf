package metrics

import (
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/aksflow/aksflow/api"
)

var (
	clusters = prometheus.NewDesc("aksflow_clusters",
		"Clusters by the outcome of their last run.", []string{"state"}, nil)
	// Only for unsettled clusters, so that a quiet fleet of any size has few series.
	unsettled = prometheus.NewDesc("aksflow_cluster_unsettled_since_seconds",
		"Unix time at which an unsettled cluster's last step, wait or failure began, or 0 if it has had none.",
		[]string{"config_namespace", "config", "cluster_name", "state"}, nil)

	deletionHeld = prometheus.NewDesc("aksflow_cluster_deletion_held",
		"For each cluster that is not settled, 1 if its config was deleted and its deletion waits.",
		[]string{"config_namespace", "config", "cluster_name"}, nil)

	rollOverdue = prometheus.NewDesc("aksflow_roll_overdue_seconds",
		"Unix time at which a pool's roll counts as stuck, unless another node has moved by then.",
		[]string{"config_namespace", "config", "cluster_name", "pool"}, nil)
	finding = prometheus.NewDesc("aksflow_cluster_finding",
		"1 for each kind of thing that is amiss with a cluster in Azure: exposed, gone, failed or drift.",
		[]string{"config_namespace", "config", "cluster_name", "kind"}, nil)
	// fleet is replaced whole: a series that one scrape missed would restart an alert's clock.
	fleet atomic.Pointer[[]Cluster]
)

func init() { Registry.MustRegister(prometheus.CollectorFunc(collectFleet)) }

// Cluster is the state of one config.
type Cluster struct {
	Namespace, Name string
	// ClusterName is the name in Azure.
	ClusterName string
	State       api.Outcome
	// Since is zero if the state has no known beginning.
	Since time.Time
	// DeletionHeld says that its deletion waits for an approval, a window, a freeze or a pause.
	DeletionHeld bool
	// Rolls has each pool whose nodes are being replaced.
	Rolls []api.Roll
	// Findings has each kind of thing that is amiss in Azure.
	Findings []string
}

// SetFleet replaces the gauges of the fleet. A process that never calls it has
// none, which is how an alert can tell that no starter leads.
func SetFleet(all []Cluster) { fleet.Store(&all) }

func collectFleet(out chan<- prometheus.Metric) {
	all := fleet.Load()
	if all == nil {
		return
	}
	counts := map[api.Outcome]float64{
		api.OutcomeSettled: 0, api.OutcomeRunning: 0, api.OutcomeWaiting: 0, api.OutcomeBlocked: 0, api.OutcomeRefused: 0,
		api.OutcomeStopped: 0,
	}
	for _, c := range *all {
		counts[c.State]++
		for _, roll := range c.Rolls {
			if overdue := roll.Overdue(); !overdue.IsZero() {
				out <- prometheus.MustNewConstMetric(rollOverdue, prometheus.GaugeValue, float64(overdue.Unix()),
					c.Namespace, c.Name, c.ClusterName, roll.Pool)
			}
		}

		for _, kind := range c.Findings {
			out <- prometheus.MustNewConstMetric(finding, prometheus.GaugeValue, 1, c.Namespace, c.Name, c.ClusterName, kind)
		}
		if c.State != api.OutcomeSettled {
			out <- prometheus.MustNewConstMetric(unsettled, prometheus.GaugeValue, float64(max(c.Since.Unix(), 0)),
				c.Namespace, c.Name, c.ClusterName, string(c.State))
			out <- prometheus.MustNewConstMetric(deletionHeld, prometheus.GaugeValue,
				map[bool]float64{true: 1}[c.DeletionHeld], c.Namespace, c.Name, c.ClusterName)
		}
	}
	for state, n := range counts {
		out <- prometheus.MustNewConstMetric(clusters, prometheus.GaugeValue, n, string(state))
	}
}

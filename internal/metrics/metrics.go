// Package metrics declares what aksflow reports to Prometheus.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Registry holds the metrics below.
var Registry = prometheus.NewRegistry()

var (
	factory = promauto.With(Registry)
	// azureTimes spans a save that changes nothing to the upgrade of a large pool.
	azureTimes = []float64{1, 5, 15, 60, 180, 600, 1800, 3600, 7200, 21600}
)

// The worker's metrics.
var (
	Runs = factory.NewHistogramVec(prometheus.HistogramOpts{
		Name: "aksflow_run_duration_seconds", Help: "Length of finished runs.", Buckets: azureTimes,
	}, []string{"outcome"})
	Steps = factory.NewHistogramVec(prometheus.HistogramOpts{
		Name: "aksflow_step_duration_seconds", Help: "Length of finished steps.", Buckets: azureTimes,
	}, []string{"kind", "outcome"})
	AzureCalls = factory.NewCounterVec(prometheus.CounterOpts{
		Name: "aksflow_azure_requests_total", Help: "Requests to Azure. Code 429 is throttling, 0 is no answer.",
	}, []string{"subscription", "method", "code"})
	AzureBudgetWait = factory.NewCounterVec(prometheus.CounterOpts{
		Name: "aksflow_azure_budget_wait_seconds_total",
		Help: "Time that requests were held back to stay within Azure's limits.",
	}, []string{"subscription"})
	WatchOverdue = factory.NewGaugeVec(prometheus.GaugeOpts{
		Name: "aksflow_watch_overdue_seconds",
		Help: "Unix time at which the oldest reading of a subscription's clusters counts as out of date.",
	}, []string{"config_namespace", "subscription"})
	Notifications = factory.NewCounterVec(prometheus.CounterOpts{
		Name: "aksflow_notifications_total",
		Help: "Requests to the receivers of notifications. One that failed is sent again, and one that was dropped is not.",
	}, []string{"route", "result"})
)

// LeaveActive is the starter's measure of the 10-second rule.
var LeaveActive = factory.NewHistogram(prometheus.HistogramOpts{
	Name: "aksflow_leave_active_seconds", Help: "Time from seeing an edit to the config leaving the active phase.",
	Buckets: []float64{0.25, 1, 3, 4, 5, 7, 10, 30},
})

// MissedDeadlines also counts what [LeaveActive] cannot time: an edit made while no starter ran.
var MissedDeadlines = factory.NewCounter(prometheus.CounterOpts{
	Name: "aksflow_missed_deadlines_total", Help: "Edits that stayed active for longer than Rancher waits.",
})

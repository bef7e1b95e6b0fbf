package metrics

import (
	"cmp"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
)

var (
	standardClusters = prometheus.NewDesc("aksflow_standard_clusters", "A Standard's clusters by how they stand.",
		[]string{"standard_namespace", "standard", "state"}, nil)
	standardStalled = prometheus.NewDesc("aksflow_standard_stalled", "1 if a Standard needs a person, and otherwise 0.",
		[]string{"standard_namespace", "standard"}, nil)
	clusterSupport = prometheus.NewDesc("aksflow_cluster_support",
		"1 for each cluster whose version has left support (ended), or is the next to leave it (next).",
		[]string{"config_namespace", "config", "cluster_name", "support"}, nil)

	// These are replaced whole, as the fleet's gauges are.
	standards, support atomic.Pointer[[]prometheus.Metric]
)

func init() {
	Registry.MustRegister(prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		for _, stored := range []*[]prometheus.Metric{standards.Load(), support.Load()} {
			for _, metric := range *cmp.Or(stored, &[]prometheus.Metric{}) {
				out <- metric
			}
		}
	}))
}

// SetStandards replaces the gauges of the Standards.
func SetStandards(all []*v1alpha1.Standard) {
	var gauges []prometheus.Metric
	for _, s := range all {
		for state, n := range map[v1alpha1.Standing]int{
			v1alpha1.Met: s.Status.Met, v1alpha1.Unmet: s.Status.Unmet, v1alpha1.Pending: s.Status.Pending,
			v1alpha1.Exempt: s.Status.Exempt, v1alpha1.Unknown: s.Status.Unknown,
		} {
			gauges = append(gauges, prometheus.MustNewConstMetric(standardClusters, prometheus.GaugeValue, float64(n),
				s.Namespace, s.Name, string(state)))
		}
		stalled := map[bool]float64{true: 1}[meta.IsStatusConditionTrue(s.Status.Conditions, api.ConditionStalled)]
		gauges = append(gauges,
			prometheus.MustNewConstMetric(standardStalled, prometheus.GaugeValue, stalled, s.Namespace, s.Name))
	}
	standards.Store(&gauges)
}

// Ageing is a cluster whose version has left support, or is the next to.
type Ageing struct {
	Namespace, Name, ClusterName string
	Ended                        bool
}

// SetAgeing replaces the gauges of those.
func SetAgeing(all []Ageing) {
	var gauges []prometheus.Metric
	for _, c := range all {
		gauges = append(gauges, prometheus.MustNewConstMetric(clusterSupport, prometheus.GaugeValue, 1,
			c.Namespace, c.Name, c.ClusterName, map[bool]string{true: "ended", false: "next"}[c.Ended]))
	}
	support.Store(&gauges)
}

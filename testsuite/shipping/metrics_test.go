package shipping

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aksflow/aksflow/internal/rollout/driver"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

var (
	listening  = regexp.MustCompile(`"listen":"([^"]+)"`)
	metricName = regexp.MustCompile(`\b(?:aksflow|temporal|rest_client|workqueue|controller_runtime)_[a-z_]+[a-z]\b`)
	ourFamily  = regexp.MustCompile(`# TYPE (aksflow_\w+)`)
	alertName  = regexp.MustCompile(`alert: (\w+)`)
)

// fetch gets a page from the address that a process says it listens on.
func fetch(t *testing.T, process *rig.Process, path string) string {
	t.Helper()
	process.WaitOutput(`"listen":`)
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet,
		"http://"+listening.FindStringSubmatch(process.Output())[1]+path, http.NoBody)
	rig.Must(t, err)
	resp, err := http.DefaultClient.Do(req)
	rig.Must(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	rig.Must(t, err)
	if resp.StatusCode != http.StatusOK {
		t.Fatalf("%s answers %s: %s", path, resp.Status, body)
	}
	return string(body)
}

// expectDocumentedMetrics compares the manual and the alerts with processes that are in the middle of an update.
func expectDocumentedMetrics(t *testing.T, starter, worker *rig.Process) {
	t.Helper()
	manual := read(t, root+"docs/monitoring.md")
	named := metricName.FindAllString(manual+read(t, chart+"/files/alerts.yaml"), -1)
	var live string
	rig.Eventually(t, func() error {
		live = fetch(t, starter, "/metrics") + fetch(t, worker, "/metrics")
		missing := slices.DeleteFunc(slices.Clone(named), func(name string) bool {
			return slices.Contains(occasional, name) || strings.Contains(live, "# TYPE "+name+" ") ||
				strings.Contains(live, "\n"+name+" ") ||
				strings.Contains(live, "\n"+name+"{")
		})
		return rig.Unless(len(missing) == 0, "/metrics lacks %q", missing)
	})
	for _, family := range ourFamily.FindAllStringSubmatch(live, -1) {
		if !slices.Contains(named, family[1]) {
			t.Errorf("%s is not documented", family[1])
		}
	}
	// The labels that the alerts select by.
	rig.ExpectText(t, live, `aksflow_leave_active_seconds_bucket{le="10"}`,
		`config_namespace="`+rig.Namespace+`",state="running"}`)
	if strings.Contains(fetch(t, worker, "/metrics"), "aksflow_clusters") {
		t.Error("a worker counts clusters, which would hide that no starter leads")
	}
}

// occasional metrics have series only in a state that other tests bring about.
var occasional = []string{
	"aksflow_roll_overdue_seconds", "aksflow_cluster_finding", "aksflow_watch_overdue_seconds",
	"aksflow_standard_clusters", "aksflow_standard_stalled", "aksflow_cluster_support",
}

func TestEveryAlertIsInThePrometheusRuleAndTheManual(t *testing.T) {
	t.Parallel()
	var rule struct {
		Spec struct {
			Groups []struct {
				Rules []struct {
					Alert string `json:"alert"`
				} `json:"rules"`
			} `json:"groups"`
		} `json:"spec"`
	}
	if !render(t, "--set=monitoring.prometheusRule=true").decode("PrometheusRule", "aksflow-alerts", &rule) {
		t.Fatal("there is no PrometheusRule")
	}
	rules := rule.Spec.Groups[0].Rules
	if want := alertName.FindAllString(read(t, chart+"/files/alerts.yaml"), -1); len(rules) != len(want) {
		t.Errorf("the rules are %q, want %q", rules, want)
	}
	for _, r := range rules {
		rig.ExpectText(t, read(t, root+"docs/monitoring.md"), "`"+r.Alert+"`")
	}
}

func TestOnlyARouteThatTakesNothingRaisesAnAlert(t *testing.T) {
	t.Parallel()
	var scrapes atomic.Int64
	address := rig.StartPrometheus(t, func() string {
		return fmt.Sprintf(`aksflow_notifications_total{route="dead",result="failed"} %[1]d
aksflow_notifications_total{route="dead",result="sent"} 7
aksflow_notifications_total{route="refusing",result="dropped"} %[1]d
aksflow_notifications_total{route="flaky",result="failed"} %[1]d
aksflow_notifications_total{route="flaky",result="sent"} %[1]d
`, scrapes.Add(1))
	})
	_, rule, _ := strings.Cut(read(t, chart+"/files/alerts.yaml"), "alert: AksflowRouteDead\n")
	rule, _, _ = strings.Cut(rule, "for:")
	_, expression, _ := strings.Cut(rule, "|-")
	rig.Eventually(t, func() error {
		return driver.Prometheus{Address: address}.Healthy(t.Context(),
			fmt.Sprintf(`count(%s) + 10 * count((%[1]s) and on (route) {route=~"dead|refusing"}) == 22`, expression))
	})
}

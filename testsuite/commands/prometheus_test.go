package commands

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/aksflow/aksflow/internal/rollout/driver"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestAHealthQueryMeansWhatItSaysToARealPrometheus(t *testing.T) {
	t.Parallel()
	prometheus := driver.Prometheus{Address: rig.StartPrometheus(t, func() string {
		return `error_ratio{cluster="perfect"} 0
error_ratio{cluster="well"} 0.001
error_ratio{cluster="sick <"} 0.5
`
	})}
	rig.Eventually(t, func() error { return prometheus.Healthy(t.Context(), "count(error_ratio)") })
	const healthy, sick = "<nil>", `cluster="sick <"`
	for query, want := range map[string]string{
		`error_ratio < 0.01`:                                           sick,
		`(0.01 >= error_ratio)`:                                        sick,
		`error_ratio < bool 0.01`:                                      sick,
		`error_ratio{cluster="perfect"} < 0.01`:                        healthy,
		`error_ratio{cluster!="sick <"}<0.01 # or > 1`:                 healthy,
		`max(error_ratio) < 0.01`:                                      "does not hold",
		`max_over_time(error_ratio[5m]) <= on(cluster) error_ratio`:    healthy,
		`count(error_ratio < 0.01) == count(error_ratio)`:              "does not hold",
		`absent(error_ratio > 0.9)`:                                    healthy,
		`scalar(max(error_ratio)) < 1`:                                 healthy,
		`error_ratio`:                                                  `gives 0 for error_ratio{cluster="perfect"`,
		`eror_ratio < 0.01`:                                            "gives no value",
		`vector(0) / 0`:                                                "gives NaN",
		`error_ratio{`:                                                 "is wrong",
		`error_ratio < 0.01 and up == 1`:                               "(A < bool 1) * (B > bool 2)",
		`error_ratio < 0.01 or vector(1)`:                              "drops",
		`avg(error_ratio < 0.01)`:                                      "drops",
		`(error_ratio < bool 1) * on(job) group_left() (up == bool 1)`: healthy,
	} {
		if got := fmt.Sprint(prometheus.Healthy(t.Context(), query)); !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", query, got, want)
		}
	}
}

func TestARolloutWhoseHealthQueryCannotWorkEditsNothing(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	start := []string{"rollout", "start", c.Name, "-l", label(t, c), "--tag", "team=shop", "--stage", "rest:", "--yes"}
	sh.run(1, append(start, "--health-query", "min(error_ratio < 0.01)")...).has("stage rest", "drops")
	sh.run(0, append(start, "--health-query", "error_ratio < 0.01")...)
	sh.run(3, "rollout", "status", c.Name, "--watch").has("cannot start", "--prometheus")
	c.ExpectWrites()
}

func TestAWorkerLogsInToPrometheus(t *testing.T) {
	t.Parallel()
	e := rig.Private(t, rig.Plain.Options())
	stop := e.Operate(t, rig.Operator{})
	c := e.ActiveCluster(t)
	stop()
	var authorization atomic.Value
	prometheus := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		authorization.Store(r.Header.Get("Authorization"))
		fmt.Fprint(w, `{"status":"success","data":{"resultType":"scalar","result":[1,"1"]}}`)
	}))
	defer prometheus.Close()
	file := filepath.Join(t.TempDir(), "token")
	rig.Must(t, os.WriteFile(file, []byte("t0ken\n"), 0o600))
	for name, flag := range map[string]string{
		"file": "--prometheus-token-file=" + file, "azure": "--prometheus-credential=" + c.Spec.AzureCredentialSecret,
	} {
		operator := rig.Spawn(t, e.Environ(), "run", "--prometheus", prometheus.URL, flag)
		sh := shellIn(t, e)
		sh.run(0, "rollout", "start", name, "--tag", "by="+name, "--stage", "rest:", "--health-query", "up", "--yes")
		sh.run(0, "rollout", "status", name, "--watch")
		operator.Stop(syscall.SIGTERM)
		token := strings.TrimPrefix(fmt.Sprint(authorization.Load()), "Bearer ")
		forPrometheus := func(e emulator.Entry) bool {
			return strings.HasPrefix(e.Scope, "https://prometheus.monitor.azure.com/")
		}
		if name == "file" && token != "t0ken" ||
			name == "azure" && (!slices.Contains(c.Sub.Secrets(), token) ||
				!slices.ContainsFunc(c.Sub.Journal(), forPrometheus)) {
			t.Errorf("with %s, Prometheus got %v", flag, authorization.Load())
		}
	}
}

package driver_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/internal/rollout/driver"
)

// What a real Prometheus makes of queries is tested in testsuite/commands. These are about what stands in front of one.

func answering(t *testing.T, handle http.HandlerFunc) driver.Prometheus {
	t.Helper()
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return driver.Prometheus{Address: server.URL}
}

const one = `"status":"success","data":{"resultType":"vector","result":[{"metric":{},"value":[1,"1"]}]}`

func TestOnlyAWholeAnswerSaysAnythingOfAStage(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		status     int
		body, want string
		unanswered bool
	}{
		{http.StatusOK, "{" + one + "}", "<nil>", false},
		{http.StatusOK, "{" + one + `,"warnings":["PromQL info: metric might not be a counter"]}`, "<nil>", false},
		{http.StatusOK, "{" + one + `,"warnings":["store eu is unreachable"]}`, "store eu is unreachable", true},
		{http.StatusOK, "<html>", "got no answer", true},
		{http.StatusServiceUnavailable, "", "got no answer", true},
		{http.StatusUnauthorized, "", "401", true},
		{http.StatusBadRequest, `{"status":"error","errorType":"bad_data","error":"parse error"}`, "is wrong", false},
	} {
		err := answering(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}).Healthy(t.Context(), "up")
		if !strings.Contains(fmt.Sprint(err), c.want) || errors.Is(err, driver.ErrNoAnswer) != c.unanswered {
			t.Errorf("%d %s gives %v, want %s", c.status, c.body, err, c.want)
		}
	}
	if err := (driver.Prometheus{}).Healthy(t.Context(), "up"); !strings.Contains(fmt.Sprint(err), "--prometheus") {
		t.Errorf("without an address: %v", err)
	}
}

func TestAQueryCarriesTheToken(t *testing.T) {
	t.Parallel()
	prometheus := answering(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer t0ken" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, "{"+one+"}")
	})
	prometheus.Token = func(context.Context) (string, error) { return "t0ken", nil }
	if err := prometheus.Healthy(t.Context(), "up"); err != nil {
		t.Error(err)
	}
}

func TestOnlyBoolIsAddedToAQueryWhateverItsFunctions(t *testing.T) {
	t.Parallel()
	var got string
	prometheus := answering(t, func(w http.ResponseWriter, r *http.Request) {
		got = r.FormValue("query")
		fmt.Fprint(w, "{"+one+"}")
	})
	err := prometheus.Healthy(t.Context(), `sum by (a) (histogram_count(rate(x{b!="<"}[5m]))) >1`)
	if want := `sum by (a) (histogram_count(rate(x{b!="<"}[5m]))) > bool 1`; err != nil || got != want {
		t.Errorf("Prometheus got %s, want %s (%v)", got, want, err)
	}
}

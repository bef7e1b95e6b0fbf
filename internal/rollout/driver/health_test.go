package driver_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/internal/rollout/driver"
)

func TestOnlyAnAnswerWithValuesAndNoZeroIsHealthy(t *testing.T) {
	t.Parallel()
	// The query is the answer's data.
	prometheus := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"status":"success","data":%s}`, r.FormValue("query"))
	}))
	defer prometheus.Close()
	for query, want := range map[string]string{
		`{"resultType":"vector","result":[{"metric":{},"value":[1,"1"]}]}`:                                        "<nil>",
		`{"resultType":"scalar","result":[1,"0.5"]}`:                                                              "<nil>",
		`{"resultType":"vector","result":[{"metric":{},"value":[1,"1"]},{"metric":{"job":"a"},"value":[1,"0"]}]}`: `gives 0 for {job="a"}`,
		`{"resultType":"scalar","result":[1,"NaN"]}`:                                                              "gives NaN",
		`{"resultType":"vector","result":[]}`:                                                                     "gives no value",
		`<html>`:                                                                                                  "got no answer",
	} {
		if got := fmt.Sprint(driver.Healthy(t.Context(), prometheus.URL, query)); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", query, got, want)
		}
	}
	if err := driver.Healthy(t.Context(), "", "up"); err == nil || !strings.Contains(err.Error(), "--prometheus") {
		t.Errorf("without an address: %v", err)
	}
}

func TestOnlyAWrongQueryIsTheStagesFault(t *testing.T) {
	t.Parallel()
	for status, unanswered := range map[int]bool{http.StatusServiceUnavailable: true, http.StatusBadRequest: false} {
		prometheus := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"status":"error","errorType":"bad_data","error":"parse error"}`, status)
		}))

		err := driver.Healthy(t.Context(), prometheus.URL, "up{")

		prometheus.Close()
		if err == nil || errors.Is(err, driver.ErrNoAnswer) != unanswered {
			t.Errorf("the status %d gives %v", status, err)
		}
	}
}

package emulator_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

func TestThrottlingFollowsTheDocumentedBuckets(t *testing.T) {
	t.Parallel()
	for what, test := range map[string]struct {
		method, path     string
		burst, perSecond float64
		want             string
	}{
		"cluster PUTs":    {http.MethodPut, "", 20, 1.0 / 60, "PutManagedClusterHandler.PUT"},
		"pool PUTs":       {http.MethodPut, "/agentPools/work", 20, 1.0 / 60, "PutAgentPoolHandler.PUT"},
		"cluster GETs":    {http.MethodGet, "", 60, 1, `"code":"Throttled"`},
		"everything else": {http.MethodGet, "/agentPools/work", 60, 1, `"code":"Throttled"`},
		"gateway reads":   {http.MethodGet, "/locations", 250, 25, `{"error":{"code":"SubscriptionRequestsThrottled"`},
	} {
		t.Run(what, func(t *testing.T) {
			t.Parallel()
			a := seeded(t, emulator.Settings{Throttle: true})
			path := a.path() + test.path
			if test.path == "/locations" {
				path = "/subscriptions/" + a.ID + test.path
			}
			var got answer
			passed, started := -1.0, time.Now()
			eventually(t, func() bool {
				got, passed = a.send(test.method, path, properties("")), passed+1
				return got.StatusCode != http.StatusOK
			})
			most := test.burst + test.perSecond*time.Since(started).Seconds()
			if got.StatusCode != http.StatusTooManyRequests || passed < test.burst || passed > most ||
				got.Header.Get("Retry-After") == "" {
				t.Errorf("after %v requests: %s %v", passed, got.Status, got.Header)
			}
			contains(t, got.body, test.want)
			succeeds(t, seeded(t, emulator.Settings{Throttle: true}).read())
			a.Configure(func(s *emulator.Settings) { s.Throttle = false })
			equal(t, a.send(test.method, path, properties("")).StatusCode, http.StatusOK)
		})
	}
}

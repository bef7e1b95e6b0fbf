package emulator_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

func (a *azure) control(method, path, body string, status int) string {
	a.t.Helper()
	recorder := httptest.NewRecorder()
	a.Control().ServeHTTP(recorder, httptest.NewRequestWithContext(a.t.Context(), method, path, strings.NewReader(body)))
	if recorder.Code != status {
		a.t.Errorf("%s %s %s: want %d, got %d %s", method, path, body, status, recorder.Code, recorder.Body)
	}
	return recorder.Body.String()
}

func TestControlChangesOnlyTheSettingsThatAreNamed(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{NodeQuota: 9})
	a.control(http.MethodPost, "/settings", `{"operationTime":"1h","asyncTags":true}`, http.StatusOK)
	contains(t, a.control(http.MethodGet, "/settings", "", http.StatusOK), `"operationTime": "1h0m0s"`,
		`"asyncTags": true`, `"nodeQuota": 9`)
	must(a.beginPool("work", ""))
	equal(t, a.cluster().Busy, true)
}

func TestControlAddsListsAndClearsFaults(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{})
	a.control(http.MethodPost, "/faults", `{"effect":"Refuse","kind":"GetCluster","status":429,"retryAfter":"3s"}`, http.StatusOK)
	a.control(http.MethodPost, "/faults", `{"effect":"FailOperation","code":"UpgradeFailed"}`, http.StatusOK)
	equal(t, a.send(http.MethodGet, a.path(), "").Header.Get("Retry-After"), "3")
	contains(t, a.control(http.MethodGet, "/faults", "", http.StatusOK), `"id": 1`, `"hits": 1`, `"retryAfter": "3s"`)

	a.control(http.MethodDelete, "/faults/1", "", http.StatusOK)
	a.control(http.MethodDelete, "/faults/1", "", http.StatusNotFound)
	succeeds(t, a.read())
	refused(t, a.putPool("work", ""), http.StatusOK, "UpgradeFailed")
	equal(t, a.control(http.MethodDelete, "/faults", "", http.StatusOK), "[]\n")
	succeeds(t, a.putPool("work", ""))

	contains(t, a.control(http.MethodGet, "/journal", "", http.StatusOK), `"kind": "GetCluster"`, `"code": "Throttled"`)
	equal(t, len(parse[[]emulator.Entry](a.control(http.MethodGet, "/writes", "", http.StatusOK))), 2)
}

func TestControlNamesWhatIsWrongAndChangesNothing(t *testing.T) {
	t.Parallel()
	a := empty(t, emulator.Settings{})
	before := a.control(http.MethodGet, "/settings", "", http.StatusOK)
	for _, test := range []struct{ path, body, want string }{
		{"/settings", `{"throttle":true,"operationTme":"1s"}`, `unknown field "operationTme"`},
		{"/settings", `{"operationTime":20}`, `20 is not a duration`},
		{"/settings", `{"throttle":"yes"}`, `throttle`},
		{"/settings", `{"nodeQuota":-1}`, `nodeQuota`},
		{"/settings", `{"versions":[{"minor":"1.33","patches":["1.34.0"]}]}`, `"1.34.0"`},
		{"/settings", `{"versions":[{"minr":"1.33"}]}`, `unknown field "minr"`},
		{"/settings", `{} {}`, `more than one`},
		{"/faults", `{"effect":"Refuse","pol":"work"}`, `unknown field "pol"`},
		{"/faults", `{"effect":"Explode"}`, `HoldOperation`},
		{"/faults", `{"effect":"Drop","kind":"PutPol"}`, `"PutPol"`},
		{"/faults", `{"effect":"Refuse","status":200}`, `status 200`},
		{"/faults", `{"effect":"Drop","probability":20}`, `probability`},
		{"/faults", ``, `JSON body`},
	} {
		contains(t, a.control(http.MethodPost, test.path, test.body, http.StatusBadRequest), test.want)
	}
	equal(t, a.control(http.MethodGet, "/settings", "", http.StatusOK), before)
	equal(t, a.control(http.MethodGet, "/faults", "", http.StatusOK), "[]\n")
}

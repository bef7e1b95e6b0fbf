package web

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestOnlyThePagesOwnBrowserTabGetsIn(t *testing.T) {
	t.Parallel()
	page := guard("/SECRET", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL.Path) }))
	for name, c := range map[string]struct {
		method, url, header, value string
		want                       int
	}{
		"the printed address":    {"GET", "http://127.0.0.1:8234/SECRET/rollouts", "", "", http.StatusOK},
		"through a tunnel":       {"GET", "http://localhost:9000/SECRET/rollouts", "", "", http.StatusOK},
		"without its last slash": {"GET", "http://127.0.0.1:8234/SECRET", "", "", http.StatusSeeOther},
		"the page's own form": {
			"POST", "http://127.0.0.1:8234/SECRET/rollouts", "Origin", "http://127.0.0.1:8234", http.StatusOK,
		},
		"no secret":               {"GET", "http://127.0.0.1:8234/", "", "", http.StatusForbidden},
		"a part of the secret":    {"GET", "http://127.0.0.1:8234/SECRE", "", "", http.StatusForbidden},
		"another secret":          {"GET", "http://127.0.0.1:8234/SECRES/rollouts", "", "", http.StatusForbidden},
		"a name that points here": {"GET", "http://rebound.test:8234/SECRET/rollouts", "", "", http.StatusForbidden},
		"a form on another local port": {
			"POST", "http://127.0.0.1:8234/SECRET/rollouts", "Origin", "http://127.0.0.1:3000", http.StatusForbidden,
		},
		"a form on another site": {
			"POST", "http://127.0.0.1:8234/SECRET/rollouts", "Sec-Fetch-Site", "cross-site", http.StatusForbidden,
		},
	} {
		r, w := httptest.NewRequestWithContext(t.Context(), c.method, c.url, nil), httptest.NewRecorder()
		r.Header.Set(cmp.Or(c.header, "Accept"), c.value)
		page.ServeHTTP(w, r)
		if w.Code != c.want || (w.Body.String() == "/rollouts") != (c.want == http.StatusOK) ||
			!strings.Contains(w.Header().Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s: got %d %q with %v", name, w.Code, w.Body, w.Header())
		}
	}
}

func TestTheTemplatesParse(t *testing.T) {
	t.Parallel()
	var s site
	s.parseTemplates()
	if s.templates["fleet"].Lookup("fleet.html") == nil {
		t.Error("the fleet's page lacks its own template")
	}
}

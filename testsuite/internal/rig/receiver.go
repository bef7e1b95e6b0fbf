package rig

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// Receiver takes notifications on loopback.
type Receiver struct {
	*httptest.Server
	// Down makes it answer 503.
	Down atomic.Bool

	mu      sync.Mutex
	bodies  map[string][]string
	refused int
}

// NewReceiver starts one for the test.
func NewReceiver(t testing.TB) *Receiver {
	r := &Receiver{bodies: map[string][]string{}}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, err := io.ReadAll(req.Body)
		r.mu.Lock()
		defer r.mu.Unlock()
		if err != nil || r.Down.Load() {
			r.refused++
			http.Error(w, "http://"+req.Host+req.URL.Path, http.StatusServiceUnavailable)
			return
		}
		r.bodies[req.URL.Path] = append(r.bodies[req.URL.Path], string(body))
	}))
	t.Cleanup(r.Close)
	return r
}

// Refused counts the requests that came while it was down.
func (r *Receiver) Refused() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.refused
}

// Got returns the bodies that were sent to a path and have every fragment.
func (r *Receiver) Got(path string, fragments ...string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.bodies[path]), func(body string) bool {
		return slices.ContainsFunc(fragments, func(fragment string) bool { return !strings.Contains(body, fragment) })
	})
}

// Wait waits for such a body, and returns it.
func (r *Receiver) Wait(t testing.TB, path string, fragments ...string) string {
	t.Helper()
	Eventually(t, func() error {
		return Unless(len(r.Got(path, fragments...)) > 0, "%s has nothing with %q in %q", path, fragments, r.Got(path))
	})
	return r.Got(path, fragments...)[0]
}

package rig

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/aksflow/aksflow/internal/devserver"
)

// StartPrometheus starts a real one on loopback, which scrapes those metrics. It returns its address.
func StartPrometheus(t *testing.T, metrics func() string) string {
	t.Helper()
	NeedServers(t)
	program, err := devserver.Find(t.Context(), "prometheus", os.Stderr)
	Must(t, err)
	target := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		fmt.Fprint(w, metrics())
	}))
	t.Cleanup(target.Close)
	folder := t.TempDir()
	config := filepath.Join(folder, "prometheus.yaml")
	Must(t, os.WriteFile(config, fmt.Appendf(nil,
		"scrape_configs: [{job_name: fleet, scrape_interval: 200ms, static_configs: [{targets: [%q]}]}]",
		target.Listener.Addr()), 0o600))
	address, err := devserver.Reserve(t.Context(), 0)
	Must(t, err)
	server := exec.CommandContext(t.Context(), program, "--config.file="+config, "--storage.tsdb.path="+folder,
		"--web.listen-address="+address.String())
	Must(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // The test's end has killed it.
	return "http://" + address.String()
}

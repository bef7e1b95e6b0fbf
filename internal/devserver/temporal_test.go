package devserver

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
)

func TestTemporalKeepsItsDatabaseAcrossARestart(t *testing.T) {
	needServers(t)
	ctx := t.Context()
	start := func(opts TemporalOptions) *Temporal {
		server, err := StartTemporal(ctx, opts)
		must(t, err)
		t.Cleanup(func() { must(t, server.Stop()) })
		return server
	}
	file := filepath.Join(t.TempDir(), "temporal.db")
	first := start(TemporalOptions{DatabaseFile: file, Retention: 72 * time.Hour, Progress: t.Output()})
	run, err := first.Client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{TaskQueue: "idle"}, "Anything")
	must(t, err)
	must(t, first.Stop())

	second := start(TemporalOptions{DatabaseFile: file, Port: first.Port})
	if second.Address != first.Address {
		t.Errorf("address = %s, want %s again", second.Address, first.Address)
	}
	_, err = second.Client.DescribeWorkflow(ctx, run.GetID(), run.GetRunID())
	must(t, err)
	namespace, err := second.Client.WorkflowService().DescribeNamespace(ctx,
		&workflowservice.DescribeNamespaceRequest{Namespace: client.DefaultNamespace})
	must(t, err)
	if got := namespace.GetConfig().GetWorkflowExecutionRetentionTtl().AsDuration(); got != 72*time.Hour {
		t.Errorf("retention = %s, want 72h", got)
	}

	req, err := http.NewRequestWithContext(ctx, http.MethodGet,
		second.UIURL+"/api/v1/namespaces/default/workflows/"+run.GetID(), http.NoBody)
	must(t, err)
	eventually(t, "the web UI shows the workflow", func() bool {
		resp, err := http.DefaultClient.Do(req)
		must(t, err)
		defer resp.Body.Close()
		page, err := io.ReadAll(resp.Body)
		must(t, err)
		return resp.StatusCode == http.StatusOK && strings.Contains(string(page), run.GetRunID())
	})
}

func TestTemporalRefusesABusyPort(t *testing.T) {
	needServers(t)
	other := httptest.NewServer(http.NotFoundHandler())
	defer other.Close()
	port := other.Listener.Addr().(*net.TCPAddr).Port
	for _, opts := range []TemporalOptions{{Port: port}, {UIPort: port}} {
		_, err := StartTemporal(t.Context(), opts)
		wantError(t, err, "address already in use")
	}
}

func TestTemporalSaysWhyItExited(t *testing.T) {
	needServers(t)
	file := filepath.Join(t.TempDir(), "temporal.db")
	must(t, os.WriteFile(file, []byte("a shopping list"), 0o600))
	_, err := StartTemporal(t.Context(), TemporalOptions{DatabaseFile: file})
	wantError(t, err, "temporal exited")
	wantError(t, err, "not a database")
}

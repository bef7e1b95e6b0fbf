package devserver

import (
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"go.temporal.io/sdk/client"
)

func TestALastingTemporalComesBackWithItsRunsAfterItIsKilled(t *testing.T) {
	needServers(t)
	ctx, file := t.Context(), filepath.Join(t.TempDir(), "temporal.db")
	reports := make(chan error, 100)
	server, err := StartLastingTemporal(ctx, TemporalOptions{DatabaseFile: file}, func(err error) { reports <- err })
	must(t, err)
	t.Cleanup(func() { must(t, server.Stop()) })
	temporal, err := client.DialContext(ctx, client.Options{HostPort: server.Address, Logger: silent})
	must(t, err)
	defer temporal.Close()
	run, err := temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{TaskQueue: "idle"}, "Anything")
	must(t, err)

	// The launcher has the same name and arguments, so a person would kill both.
	serving := func() (pids []int) {
		for pid, p := range processes(t) {
			if n, _ := strconv.Atoi(pid); strings.Contains(p.command, file) {
				pids = append(pids, n)
			}
		}
		return pids
	}
	for _, pid := range serving() {
		_ = syscall.Kill(pid, syscall.SIGKILL) // The launcher may have ended with the server.
	}
	eventually(t, "the death is reported", func() bool { return len(reports) > 0 })
	wantError(t, <-reports, "temporal exited")
	eventually(t, "the run is there again", func() bool {
		_, err := temporal.DescribeWorkflow(ctx, run.GetID(), run.GetRunID())
		return err == nil
	})

	must(t, server.Stop())
	eventually(t, "no server is left", func() bool { return serving() == nil })
}

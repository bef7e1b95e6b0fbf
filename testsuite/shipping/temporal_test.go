package shipping

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/aksflow/aksflow/internal/devserver"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestTheEmbeddedTemporalStartsAndItsProbeRaisesRetention(t *testing.T) {
	t.Parallel()
	container := render(t, "--set=temporal.namespace=fleet").pod("temporal").Spec.Containers[0]
	temporal := newTool(t, "temporal", os.DevNull)
	port := freePort(t)
	// The later of two flags wins.
	server := temporal.command(append(container.Args,
		"--ip=127.0.0.1", "--port="+port, "--ui-port="+freePort(t),
		"--db-filename="+filepath.Join(t.TempDir(), "temporal.db"))...)
	server.Stderr = t.Output()
	rig.Must(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // The end of the test kills it.

	address, probe := "--address=127.0.0.1:"+port, slices.Clip(container.StartupProbe.Exec.Command[1:])
	rig.Eventually(t, func() error {
		_, err := temporal.try("", append(probe, address)...)
		return err
	})
	temporal.run(append(probe, address)...) // As after a restart, when it has nothing to change.
	rig.ExpectText(t, temporal.run("operator", "namespace", "describe", "--namespace=fleet", address), "720h0m0s")
}

func freePort(t *testing.T) string {
	t.Helper()
	address, err := devserver.Reserve(t.Context(), 0)
	rig.Must(t, err)
	return strconv.Itoa(address.Port)
}
